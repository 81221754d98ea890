"""What the tables of system.toml have in common."""

from functools import partial

from pydantic import BaseModel, ConfigDict, PlainValidator

from lionpy.system import values


def size(least: int, most: int) -> PlainValidator:
    return PlainValidator(partial(values.parse_size, least=least, most=most))


def table_or_switch(value: object) -> object:
    return ({} if value else None) if isinstance(value, bool) else value


def tables(value: object) -> object:
    """One table stands for a list of one. What is neither is refused as not being a table."""
    return value if value is None or isinstance(value, list) else [value]


def tables_or_switch(value: object) -> object:
    return ([] if value else None) if isinstance(value, bool) else tables(value)


class Table(BaseModel):
    # The docstring below a key is what an editor shows for it: see json_schema.py.
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)
