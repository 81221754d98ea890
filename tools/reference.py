"""Writes docs/reference/lions.md from the sources of `lions`.

A test fails if that page is out of date.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from lionpy.module_folders import module_files
from lionpy.places import ROOT

PAGE = ROOT / "docs/reference/lions.md"
SOURCES = module_files("lions/**/*.py")
SIGNATURE_CHARACTERS_MAX = 130

HEAD = """\
# The `lions` package

<!-- `make fmt` writes this page from the docstrings in modules/*/lions. -->
"""
INTRODUCTION = """\
This page lists every public name in the package. A module is loaded when you first use it as an
attribute of `lions`, or when you import it. Your editor can show you
[the types](../getting-started/install.md#editors).

```python delay.py
import asyncio

from lions import timer

start_ns = timer.time_ns()
asyncio.run(timer.sleep_ns(500_000))
print(timer.time_ns() - start_ns >= 500_000)
```

```console tested
$ lionpy run delay.py
True
```
"""

# Where each module, or package of modules, is explained.
TOPICS = {
    "lions.addresses": "[Kept addresses](../guides/identity.md#keeping-addresses)",
    "lions.block": "[Raw blocks](../guides/storage.md#raw-blocks-and-mounting-by-hand)",
    "lions.channel": "[Channels](../guides/many-apps.md#channels)",
    "lions.display": "[The display](../guides/devices.md#the-display)",
    "lions.drivers": "[Drivers for chips](../guides/devices.md#drivers-for-chips)",
    "lions.drivers.ads1115": "[Analogue inputs](adc.md)",
    "lions.drivers.mcp3008": "[Analogue inputs](adc.md)",
    "lions.entropy": "[Entropy](../guides/hardware.md#entropy)",
    "lions.fs": "[Storing files](../guides/storage.md#files-under-asyncio)",
    "lions.http": "[Serving the web](../guides/web.md)",
    "lions.identity": "[One image, many boards](../guides/identity.md)",
    "lions.journal": "[The journal](../guides/journal.md)",
    "lions.net": "[Counters](sockets.md#counters-and-raw-frames)",
    "lions.ntp": "[Keeping the clock in step](time.md#keeping-the-clock-in-step)",
    "lions.settings": "[Settings and secrets](../guides/identity.md#settings-and-secrets)",
    "lions.system": "[Several apps](../guides/many-apps.md#watching-and-controlling-the-system)",
    "lions.update": "[Updating boards](../guides/deploy.md)",
}

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef


def _parsed(path: Path) -> ast.Module:
    return ast.parse(SOURCES[path].read_text())


def _prose(text: str) -> str:
    return " ".join(text.split())


def _parameters(function: Function) -> str:
    arguments = function.args
    arguments.args = [each for each in arguments.args if each.arg != "self"]
    for each in ast.walk(arguments):
        if isinstance(each, ast.arg):
            each.annotation = None
    text = ast.unparse(arguments).replace("'", '"')
    text = re.sub(r"(?<=address=)\d+", lambda number: hex(int(number[0])), text)
    if len(text) > SIGNATURE_CHARACTERS_MAX:
        return text.partition("*")[0] + "**options"
    return text


def _call(owner: str, function: Function) -> str:
    returns = ast.unparse(function.returns).strip("'") if function.returns else "None"
    text = f"{owner}{function.name}({_parameters(function)})"
    text += "" if returns == "None" else f" -> {returns}"
    return f"await {text}" if isinstance(function, ast.AsyncFunctionDef) else text


def _meaning(definition: Definition, beside: list[str]) -> str:
    text = _prose(ast.get_docstring(definition) or "")
    name = definition.name
    if isinstance(definition, ast.AsyncFunctionDef) and name[0] == "a" and name[1:] in beside:
        return f"As `{name[1:]}`. {text}".strip()
    if not text:
        raise ValueError(f"{name}, at line {definition.lineno}, needs a docstring")
    return text


def _attributes(constructor: Function) -> list[str]:
    assigned = [
        node.attr
        for node in ast.walk(constructor)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    ]
    return sorted({name for name in assigned if not name.startswith("_")})


def _class_rows(definition: ast.ClassDef) -> Iterator[tuple[str, str]]:
    methods = {each.name: each for each in definition.body if isinstance(each, Function)}
    meaning, parameters = _meaning(definition, []), ""
    if constructor := methods.get("__init__"):
        parameters = _parameters(constructor)
        if attributes := _attributes(constructor):
            meaning += f" Attributes: {', '.join(f'`{name}`' for name in attributes)}."
    yield f"{definition.name}({parameters})", meaning
    for name, method in methods.items():
        if not name.startswith("_"):
            yield _call(".", method), _meaning(method, list(methods))


def _rows(module: ast.Module) -> Iterator[tuple[str, str]]:
    classes = {each.name: each for each in module.body if isinstance(each, ast.ClassDef)}
    for node in module.body:
        match node:
            case ast.ImportFrom(module=str(source), names=names):
                for name in (each.name for each in names if each.asname == each.name):
                    body = ast.parse(
                        SOURCES[Path(f"{source.replace('.', '/')}.py")].read_text()
                    ).body
                    found = [each for each in body if getattr(each, "name", "") == name]
                    yield from _rows(ast.Module(found, []))
            case ast.ClassDef(name=name) if not name.startswith("_"):
                yield from _class_rows(node)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) if name[0] != "_":
                yield _call("", node), _meaning(node, [])
            case ast.Assign([ast.Name(name)], value) if name[0] != "_" and name != "TYPE_CHECKING":
                maker = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
                if maker in classes:
                    yield name, _meaning(classes[maker], [])
                else:
                    yield name, "`" + ast.unparse(value).replace("'", '"') + "`"


def _section(path: Path) -> str:
    name = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
    module = _parsed(path)
    summary = _prose((ast.get_docstring(module) or "").partition("\n\n")[0])
    try:
        rows = [f"| `{call}` | {meaning} |" for call, meaning in _escaped(_rows(module))]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if name == "lions":
        return f"{summary}\n{INTRODUCTION}"
    if not rows:
        return ""
    topic = TOPICS.get(name) or TOPICS.get(".".join(name.split(".")[:2]))
    lines = ["", f"## `{name}`", "", summary + (f" See {topic}." if topic else ""), ""]
    return "\n".join([*lines, "| name | meaning |", "| --- | --- |", *rows, ""])


def _escaped(rows: Iterator[tuple[str, str]]) -> list[list[str]]:
    return [[cell.replace("|", "\\|") for cell in row] for row in rows]


def _is_public(path: Path) -> bool:
    names = path.with_suffix("").parts
    return all(name == "__init__" or not name.startswith("_") for name in names)


def reference() -> str:
    public = filter(_is_public, SOURCES)
    return HEAD + "".join(map(_section, public))


if __name__ == "__main__":
    PAGE.write_text(reference())
