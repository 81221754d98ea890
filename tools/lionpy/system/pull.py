"""The keys of [updates.pull], which has a board poll a server for its updates."""

import re
from typing import Annotated
from urllib.parse import quote

from pydantic import Field, PlainValidator

from lionpy.headers import Header
from lionpy.system.roots import parse_roots
from lionpy.system.table import Table

RECEIVER_HEADER = Header("apps/update-receiver/config.h")
URL_BYTES_MAX = RECEIVER_HEADER.number("PULL_URL_BYTES") - 1
HOST_BYTES_MAX = 253


def _parse_url(text: object) -> str:
    """To the form that goes into a request: ASCII, with a slash at its end."""
    fix = 'write the folder\'s, as "https://HOST[:PORT]/FOLDER/", with no password or query'
    match = re.fullmatch(r"https://([\w.-]+)(?::([0-9]{1,5}))?(/[^?#]*)?", str(text))
    if not match:
        raise ValueError("is not an https URL of a folder", fix)
    try:
        host = match[1].encode("idna").decode()
    except UnicodeError:
        host = ""
    if not 0 < len(host) <= HOST_BYTES_MAX or not 0 < int(match[2] or 1) <= 0xFFFF:
        raise ValueError("has a host or a port that is out of range", fix)
    port = f":{match[2]}" if match[2] else ""
    path = quote((match[3] or "").removesuffix("/"), safe="/%:@!$&'()*+,;=")
    if len(url := f"https://{host}{port}{path}/") > URL_BYTES_MAX:
        raise ValueError("has a length that is out of range", f"keep to {URL_BYTES_MAX} bytes")
    return url


class Pull(Table):
    url: Annotated[str, PlainValidator(_parse_url)]
    """Where the folder that `lionpy publish` writes is served, as "https://HOST/FOLDER/"."""
    roots: Annotated[bool | str, PlainValidator(parse_roots)] = True
    """The certificates that vouch for the server: a file, or by default this machine's."""
    interval: Annotated[int, Field(ge=1, le=30 * 86400)] = 3600
    """Seconds between polls."""
    timeout: Annotated[int, Field(ge=1, le=3600)] = 30
    """Seconds for which the server may be silent, before the board tries again."""
