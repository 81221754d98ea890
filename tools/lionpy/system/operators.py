"""The keys of [operator], which turns `lionpy status`, `logs` and `shell` on."""

from typing import Annotated

from pydantic import PlainValidator

from lionpy.headers import Header
from lionpy.system import values
from lionpy.system.table import Table
from lionpy.system.updates import Name, UpdateDisk, parse_public_key

AGENT = "operator_agent"
AGENT_HEADER = Header("apps/operator-agent/config.h")
PORT = AGENT_HEADER.number("OPERATOR_PORT")


def _parse_key(text: object) -> bytes:
    try:
        return parse_public_key(text)
    except ValueError:
        fix = "remove it, and have its owner run `lionpy keygen FOLDER --operator`"
        raise ValueError("is not a public key", fix) from None


def _parse_shell(value: object) -> bool | list[str]:
    if isinstance(value, bool):
        return value
    if not isinstance(value, list):
        raise ValueError("is not a list of apps", 'write ["NAME"], or true for all in Python')
    return [values.parse_name(name) for name in value]


class OperatorSettings(Table):
    keys: dict[Name, Annotated[bytes, PlainValidator(_parse_key)]]
    """The public key of each operator, by the name that the journal gives them."""
    status: bool = False
    """Allows `lionpy status`."""
    logs: bool = False
    """Allows `lionpy logs`."""
    shell: Annotated[bool | list[str], PlainValidator(_parse_shell)] = False
    """The apps on which `lionpy shell` is allowed, or true for every app in Python."""
    disk: UpdateDisk | None = None
    """Where the board keeps its own key. Without it, the board has a new key at each boot."""
