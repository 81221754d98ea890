"""The JSON Schema of system.toml, and a shell's completion."""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from pydantic import ValidationError

from lionpy.system.grants import file_table
from tests.support.harness import LIONPY, ROOT, Stream, lionpy, write_all

FULL = f"""
[apps.a]
source = "."
dependencies = [{{ url = "http://a/b" }}]
network = {{}}
disk = {{}}
nfs = {{ url = "nfs://host/a", mount = "/a" }}
i2c = {{ addresses = [] }}
spi = {{ selects = [0] }}
can = {{ receive = [] }}
uart = {{}}
adc = {{ chip = "mcp3008" }}
gpio = {{ pins = [] }}
pwm = {{ pins = [] }}
display = {{}}
cpu = {{}}
[shared.a]
source = "."
[channels.a]
from = "a"
to = "b"
[services.a]
[drivers.a]
source = "."
[transmit]
[card]
[operator]
keys.a = "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE{"A" * 86}=="
[journal]
disk = {{}}
syslog = {{ server = "udp://a" }}
[updates]
system = "a"
key = "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE{"A" * 86}=="
disk = {{}}
pull = {{ url = "https://a/" }}
"""
VALUES = [True, -1, 0, 2, 0x48, 300, 2**20, 2**45, 1.5, {}, {"x": 1}, {"a": "/a"}]
VALUES += ["", "a b", "name", "/data", "1MiB", "1MB", "20%", "10ms", "10Mbit", "dhcp", "auto"]
VALUES += ["whole", "always", "fat", "stack", "10.0.2.9", "10.0.2.300", "8080:80", "tmp105@0x48"]
VALUES += ["02:00:00:00:00:01", "01:00:00:00:00:01", "nfs://host/a", "GPIO1_IO05", "a==1"]
VALUES += [[value] for value in VALUES]
# What only a parser can tell: the schema lets these through.
PARSER_ONLY = "out of range|not a pin|not a path inside|where it comes from|not a chip|not an http"


@pytest.fixture(scope="module")
def schema():
    schema = json.loads(lionpy("schema").stdout)
    Draft7Validator.check_schema(schema)
    return schema


def test_the_schema_accepts_every_system_file(schema):
    paths = list(ROOT.glob("[a-z]*/**/system.toml"))
    assert len(paths) > 10
    for path in paths:
        has_own_boards = (path.parent / "boards").is_dir()
        own = json.loads(lionpy("schema", path.parent).stdout) if has_own_boards else schema
        Draft7Validator(own).validate(tomllib.loads(path.read_text()))


def test_each_key_is_described(schema):
    """If not, write a docstring below it."""
    tables = {"SystemFile": schema, **schema["$defs"]}
    forms = {f"{n}.{key}": form for n, t in tables.items() for key, form in t["properties"].items()}
    assert [key for key, form in forms.items() if not form.get("description")] == []


def tables_in(model, data):
    """Each table of the file, with its class."""
    yield type(model), data
    for name, field in type(model).model_fields.items():
        value, given = getattr(model, name), data.get(field.alias or name)
        if isinstance(value, list) and value:
            value, given = value[0], given[0] if isinstance(given, list) else given
        elif isinstance(value, dict) and given:
            value, given = value["a"], given["a"]
        if isinstance(given, dict):
            yield from tables_in(value, given)


def agree(kind, validator, table):
    try:
        parsed = kind.model_validate(table)
    except ValidationError as error:
        return re.search(PARSER_ONLY, str(error)) or not validator.is_valid(table)
    return validator.is_valid(table) or "'True'" in repr(parsed)  # No editor need offer that name.


def test_the_schema_agrees_with_the_model(schema):
    """Each key gets each value in turn. For a new parser, see FORMS in json_schema.py."""
    data = tomllib.loads(FULL)
    tables = list(tables_in(file_table().model_validate(data), data))
    assert {kind.__name__ for kind, _ in tables} == {"SystemFile", *schema["$defs"]}
    disagreements = []
    for kind, table in tables:
        form = schema["$defs"].get(kind.__name__, schema)
        validator = Draft7Validator(form | {"$defs": schema["$defs"]})
        keys = {*form["properties"], "unknown"} - {"board"}  # That is looked up later.
        keys -= {"boards"} if kind.__name__ == "App" else set()  # That is merged in earlier.
        trials = {f"{key} = {value}": table | {key: value} for key in keys for value in VALUES}
        trials |= {f"no {key}": {k: table[k] for k in table.keys() - {key}} for key in table}
        if kind.__name__ == "App":  # Whether it needs a source is decided later.
            assert not validator.is_valid(trials.pop("no source"))
            assert validator.is_valid({"language": "linux", "command": ["a"], "packages": ["b"]})
        wrong = [what for what, trial in trials.items() if not agree(kind, validator, trial)]
        disagreements += [f"{kind.__name__}: {what}" for what in wrong]
    assert disagreements == []
    assert not Draft7Validator(schema).is_valid(data | {"board": "qemu"})


def test_completion_in_bash(tmp_path):
    (tmp_path / "my café.py").touch()
    ours, theirs = os.openpty()
    env = {"PATH": f"{Path(LIONPY).parent}:/usr/bin:/bin", "LC_ALL": "C.UTF-8", "TERM": "dumb"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = ["setsid", "--ctty", "bash", "--norc", "+o", "history"]
    with subprocess.Popen(command, cwd=tmp_path, env=env | {"PS1": "ready> "}, **streams) as bash:
        try:
            screen = Stream(ours)
            screen.expect("ready> ")
            write_all(ours, 'eval "$(lionpy completion bash)"\n')
            screen.expect("ready> ")
            # Ctrl-A goes to the start of the line, to print it and not run it.
            write_all(ours, "lionpy ru\tmy\t--ker\tho\t\x01printf '<%s>' \n")
            screen.expect("<lionpy><run><my café.py><--kernel><hosted>ready> ")
        finally:
            bash.kill()
            os.close(ours)
            os.close(theirs)
