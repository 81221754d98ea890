"""The JSON Schema of system.toml, for editors. pydantic derives it from the model.

Added here is what pydantic cannot see: the forms that each of our parsers takes. A class of device
gives those of its own with WithJsonSchema. Where a form cannot be exact, it is the more lenient.
"""

import ast
import functools
import inspect
import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from lionpy.system import per_board
from lionpy.system.board_file import board_names
from lionpy.system.forms import NATURAL, SWITCH, Form, either, text, whole
from lionpy.system.grants import file_table, find_grants
from lionpy.system.table import Table

_BYTE = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = rf"(?:{_BYTE}\.){{3}}{_BYTE}"
_NAME = either(text("[A-Za-z0-9][A-Za-z0-9_-]{0,31}"), NATURAL)

# By the name of a parser's function, and of its module.
FORMS: dict[str, Form] = {
    "values.parse_name": _NAME,
    "values.parse_address": text(_IPV4),
    "values.parse_interface": text(f"dhcp|{_IPV4}(?:/[0-9.]+)?"),
    "values.parse_mac": text("[0-9a-fA-F][02468aceACE](?::[0-9a-fA-F]{2}){5}"),
    "values.parse_forward": text(f"(?:{_IPV4}:)?[0-9]{{1,9}}:[0-9]{{1,9}}(?:/tcp|/udp)?"),
    "values.parse_mount_point": {"type": "string", "pattern": "^/"},
    "values.parse_partition": either({"enum": ["auto", "whole"]}, whole(1, 128)),
    "values.parse_nfs_url": {"type": "string", "pattern": "^nfs://[A-Za-z0-9.:-]+/"},
    "timezones.parse_timezones": either(SWITCH, {"type": "array", "items": {"type": "string"}}),
    "roots.parse_roots": either(SWITCH, {"type": "string", "minLength": 1}),
    "updates.parse_public_key": text("[A-Za-z0-9+/]{122}=="),
    "operators._parse_key": text("[A-Za-z0-9+/]{122}=="),
    "operators._parse_shell": either(SWITCH, {"type": "array", "items": _NAME}),
    "updates._parse_partition": either({"const": "whole"}, whole(1, 128)),
    "card._parse_boot_key": text("[A-Za-z0-9+/]{563}="),
    "card._parse_number": text("[0-9]{1,3}"),
    "journal._parse_server": text("(?:udp|tcp|tls)://[A-Za-z0-9.-]+(?::[0-9]{1,5})?/?"),
    "pull._parse_url": {"type": "string", "pattern": "^https://"},
    "keys._parse_requirement": text("[A-Za-z0-9][A-Za-z0-9._-]* *== *[0-9][A-Za-z0-9.!+_-]*"),
    "keys._parse_url": {"type": "string", "pattern": "^https?://"},
    "keys._parse_sha256": text("[0-9a-fA-F]{64}"),
    "supervision.parse_rate": text("[1-9][0-9]{0,3} ?[kMG]bit(?:/s)?"),
    "supervision._parse_share": text("(?:100|[1-9][0-9]?) ?%"),
    "supervision._parse_period": text("[0-9]{1,4} ?(?:ms|s)"),
}

# What else a key may be, given the schema of its full form.
SHORTHANDS: dict[str, Callable[[Form], Form]] = {
    "table.table_or_switch": lambda table: either(table, SWITCH),
    "keys.from_text": lambda table: either({"type": "string"}, table),
    "table.tables": lambda tables: either(tables["items"], tables),
    "table.tables_or_switch": lambda tables: either(tables["items"], tables, SWITCH),
}


def _name(function: Callable[..., object]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


@functools.cache
def _docstrings(source: str) -> dict[tuple[str, str], str]:
    """By class and field. pydantic could read them too, but only at the start of every command."""
    found = {}
    for table in ast.parse(Path(source).read_bytes()).body:
        for statements in itertools.pairwise(table.body if isinstance(table, ast.ClassDef) else []):
            match (table, *statements):
                case ast.ClassDef(name), ast.AnnAssign(ast.Name(key)), ast.Expr(
                    ast.Constant(words)
                ):
                    found[name, key] = " ".join(str(words).split())
    return found


def _describe(form: Form, table: type[Table]) -> Form:
    for base in (each for each in table.__mro__ if issubclass(each, Table)):
        for name, field in base.model_fields.items():
            if words := _docstrings(inspect.getfile(base)).get((base.__name__, name)):
                form["properties"][field.alias or name].setdefault("description", words)
    return form


class _Generator(GenerateJsonSchema):
    """A parser that is not known here is let through, and a test then asks for it."""

    schema_dialect = "http://json-schema.org/draft-07/schema#"  # the last that every editor reads

    def model_schema(self, schema: Any) -> Form:
        return _describe(super().model_schema(schema), schema["cls"])

    def function_plain_schema(self, schema: Any) -> Form:
        parse = schema["function"]["function"]
        if isinstance(parse, functools.partial) and _name(parse.func) == "values.parse_size":
            return either(text("[0-9]{1,12} ?(?:[KMG]iB|B)"), whole(**parse.keywords))
        return dict(FORMS.get(_name(getattr(parse, "func", parse)), {}))

    def function_before_schema(self, schema: Any) -> Form:
        shorthand = SHORTHANDS.get(_name(schema["function"]["function"]))
        return shorthand(self.generate_inner(schema["schema"])) if shorthand else {}

    def function_after_schema(self, schema: Any) -> Form:
        narrower = FORMS.get(_name(schema["function"]["function"]), {})
        return self.generate_inner(schema["schema"]) | narrower

    def nullable_schema(self, schema: Any) -> Form:
        """TOML has no null."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Form:
        """The model's defaults are parsed values, so only those of plain keys can be shown."""
        form = self.generate_inner(schema["schema"])
        is_plain = schema["schema"]["type"] in ("bool", "int", "str", "literal")
        return form | {"default": schema["default"]} if is_plain else form

    def dict_schema(self, schema: Any) -> Form:
        names, values = (self.generate_inner(schema[f"{s}_schema"]) for s in ("keys", "values"))
        return {"type": "object", "propertyNames": names, "additionalProperties": values}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _add_board_tables(app: Form, boards: list[str]) -> None:
    keys = {"type": "object", "properties": dict(app["properties"]), "additionalProperties": False}
    app["properties"][per_board.KEY] = {
        "type": "object",
        "description": per_board.DESCRIPTION,
        "propertyNames": {"enum": boards},
        "additionalProperties": keys,
    }


def system_schema(project: Path | None = None) -> Form:
    """With the boards and classes of device of `project` too."""
    schema = file_table(project).model_json_schema(schema_generator=_Generator)
    app = schema["properties"]["apps"]["additionalProperties"]["$ref"].rpartition("/")[2]
    for grant in find_grants(project).values():
        _describe(schema["$defs"][app], grant)
    for table in (schema, *schema["$defs"].values()):
        for form in table.get("properties", {}).values():
            if "$ref" in form:  # Draft 7 ignores whatever stands beside one.
                form["allOf"] = [{"$ref": form.pop("$ref")}]
    schema["properties"]["board"]["enum"] = board_names(project)
    _add_board_tables(schema["$defs"][app], board_names(project))
    schema["$defs"][app] |= {
        "if": {"properties": {"language": {"const": "linux"}}, "required": ["language"]},
        "then": {"required": ["command"]},
        "else": {"required": ["source"]},
    }
    return {"$schema": _Generator.schema_dialect, **schema, "title": "lionpy's system.toml"}


def schema_text(project: Path | None = None) -> str:
    return json.dumps(system_schema(project), indent=2) + "\n"
