"""The types that editors see, beside the modules that run on a board."""

import ast
import os
import re

import pytest

from lionpy.module_folders import module_files
from tests.support.harness import ROOT, Run

# Both kernels have the same modules.
pytestmark = pytest.mark.only_kernel("hosted")

STUBS = {path.stem: path for path in ROOT.glob("modules/*/*.pyi")}
# A checker takes a module's stub before its source, so that comes later here.
LIONS = {
    ".".join(name.with_suffix("").parts).removesuffix(".__init__"): path
    for pattern in ("lions/**/*.py", "lions/**/*.pyi")
    for name, path in module_files(pattern).items()
}
Function = ast.FunctionDef | ast.AsyncFunctionDef

# One of each class that has no name on the board.
SAMPLES = """
import select, socket, _lions_fs, _lions_http

volume = _lions_fs.locate("/sample")[0]
job = volume.start_open("/sample", "wb")
listener, client = socket.socket(), socket.socket()
listener.bind(("127.0.0.1", 81))
listener.listen(1)
server = _lions_http.Server(1024, 1, 1, 0, (60, 60, 60, 60), None)
server.listen(listener, False, False)
client.connect(("127.0.0.1", 81))
client.send(b"GET / HTTP/1.0\\r\\n\\r\\n")
poller = select.poll()
poller.register(server, select.POLLIN)
while not (exchange := server.next()):
    poller.poll()
samples = {
    "_lions_fs": {"Volume": volume, "Job": job, "File": job.result()},
    "_lions_http": {"Exchange": exchange, "Log": server.start_log()},
}
"""


@pytest.fixture(scope="module")
def inspector(kernel):
    buses = ["--adc=mcp3008", "--uart=1=loopback", "--can=1", "--pwm=2"]
    with Run("repl", *kernel, *buses, env=os.environ | {"LIONPY_REPL_SQLITE": "1"}) as run:
        run.enter_raw_repl().execute(
            (ROOT / "tests/interpreter/board/describe.py").read_text() + SAMPLES
        )
        yield run


def declared(body):
    """Each name that the statements bind, and the node that does. Imports map to None."""
    names = {}
    for node in body:
        if isinstance(node, Function | ast.ClassDef):
            names[node.name] = node
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names |= {(each.asname or each.name).split(".")[0]: None for each in node.names}
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = ast.walk(node.target if isinstance(node, ast.AnnAssign) else node.targets[0])
            names |= {each.id: node for each in targets if isinstance(each, ast.Name)}
    return names


def members(definition, beside):
    """With those that it inherits from a class that is only in the stub."""
    bases = [beside.get(ast.unparse(base)) for base in definition.bases]
    inherited = [members(base, beside) for base in bases if is_marked(base, "type_check_only")]
    return {
        name: node
        for each in [*inherited, declared(definition.body)]
        for name, node in each.items()
    }


def is_marked(node, decorator):
    return decorator in map(ast.unparse, getattr(node, "decorator_list", []))


def positional(function):
    return len(function.args.posonlyargs + function.args.args)


def arity_agrees(function, arity):
    least, most, takes_keywords = arity
    required = positional(function) - len(function.args.defaults)
    if takes_keywords:  # Its table of arguments is a local variable, out of sight.
        return least <= required
    named = [each for each in function.args.args + function.args.kwonlyargs if each.arg != "self"]
    return not named and (required, positional(function)) == (least, most)


def differences(place, typed, running, beside):
    """`typed` is from declared(), and `running` from the board's describe()."""
    for name in sorted({*typed, *running}):
        node, (kind, details) = typed.get(name), running.get(name, (None, None))
        is_import = name in typed and node is None
        if is_import or (is_marked(node, "type_check_only") and not kind):
            continue
        if not kind or not node:
            # Each object's own attributes are not in its class.
            is_attribute = typed is not beside and name.islower()
            is_attribute &= isinstance(node, ast.AnnAssign) or is_marked(node, "property")
            is_submodule = kind == "module"
            if not (name.startswith("_") or is_attribute or is_submodule):
                yield f"{place}.{name} is only {'on the board' if kind else 'in the types'}"
        elif isinstance(node, ast.ClassDef):
            if kind != "class":
                yield f"{place}.{name} is no class on the board"
            else:
                yield from differences(f"{place}.{name}", members(node, beside), details, beside)
        elif isinstance(node, Function) and not node.decorator_list:
            agrees = kind == "function" and (not details or arity_agrees(node, details))
            if not agrees:
                yield f"{place}.{name}({ast.unparse(node.args)}) is {kind} {details} on the board"


def compare(inspector, module, text):
    typed = declared(ast.parse(text).body)
    found = f"__import__({module!r}, None, None, ('',))"
    _, running = inspector.value(f"describe({found})")
    # A C module's parts in Python are not in its __dict__.
    unlisted = [name for name, node in typed.items() if node and name not in running]
    running |= inspector.value(
        f"{{name: describe(getattr({found}, name), 1) for name in {unlisted} "
        f"if hasattr({found}, name)}}"
    )
    unnamed = f"{{name: describe(type(o), 1) for name, o in samples.get({module!r}, {{}}).items()}}"
    return list(differences(module, typed, running | inspector.value(unnamed), typed))


def test_the_types_have_the_boards_names_and_signatures(inspector):
    files = STUBS | LIONS
    found = [compare(inspector, module, path.read_text()) for module, path in files.items()]
    assert [difference for each in found for difference in each] == []


def test_a_wrong_stub_is_noticed(inspector):
    text = STUBS["_lions_channel"].read_text().replace("names()", "titles()")
    assert compare(inspector, "_lions_channel", text.replace("take(self)", "take(self, n, /)")) == [
        "_lions_channel.End.take(self, n, /) is function (1, 1, False) on the board",
        "_lions_channel.names is only on the board",
        "_lions_channel.titles is only in the types",
    ]


def test_python_functions_and_native_classes_take_as_many_arguments(inspector):
    """Given far too many, each says how many it takes, and does not run."""
    expected = {}
    for module, path in (LIONS | {k: v for k, v in STUBS.items() if k[0] == "_"}).items():
        for name, node in declared(ast.parse(path.read_text()).body).items():
            inside = declared(node.body) if isinstance(node, ast.ClassDef) else {}
            if module in LIONS:
                for tail, each in [("", node), *((f".{k}", v) for k, v in inside.items())]:
                    if isinstance(each, Function) and not (each.args.vararg or each.decorator_list):
                        # MicroPython passes the class too, to a method that calls super().
                        hidden = "super()" in ast.unparse(each)
                        expected[module, name + tail] = positional(each) + hidden
            elif "__init__" in inside:
                expected[module, name] = positional(inside["__init__"]) - 1
    complaints = inspector.value(f"[complaint(*each) for each in {list(expected)}]")
    taken = [int(re.search(r"(?:takes|at most) (\d+)", each)[1]) for each in complaints]
    assert dict(zip(expected, taken, strict=True)) == expected


def test_every_module_of_ours_has_types(inspector):
    listed = inspector.execute("help('modules')").split()
    public = {name for name in LIONS if "._" not in name}
    assert {name for name in listed if name.split(".")[0] == "lions"} == public
    sources = [*ROOT.glob("modules/*/*.c"), *ROOT.glob("micropython-port/**/*.c")]
    code = "".join(path.read_text() for path in sources)
    native = set(re.findall(r"MP_REGISTER_MODULE\(MP_QSTR_(_lions\w+)", code))
    assert native and native <= set(STUBS)


def test_what_the_stub_of_asyncio_names_is_there(inspector):
    """That module is upstream's, and its other names are its internals."""
    names = []
    for name, node in declared(
        ast.parse((ROOT / "modules/asyncio/asyncio/__init__.pyi").read_text()).body
    ).items():
        inside = declared(node.body) if isinstance(node, ast.ClassDef) else {}
        names += [name, *(f"{name}.{each}" for each in inside)] if node else []
    inspector.execute("import asyncio")
    # A task's methods are not in its class.
    public = [name for name in names if "_" not in (name[0], name[-1]) and "Task." not in name]
    assert inspector.value(f"len([{', '.join(f'asyncio.{name}' for name in public)}])") > 30
