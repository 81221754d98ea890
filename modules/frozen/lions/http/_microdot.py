"""Puts a request to a Microdot app, and sends what it answers."""

import os
import sys

from microdot.microdot import HTTPException, NoCaseDict, Request, Response

from lions.http._stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FILE_PIECE_BYTES = 16384
_VERSIONS = ("1.0", "1.1")
_DATA = (bytes, bytearray, memoryview)


def prepare(body_max: int | None) -> None:
    """Microdot spills a form's large files into the current folder, which /rom cannot take."""
    forms = sys.modules.get("microdot.multipart")
    if forms and f"{os.getcwd()}/".startswith("/rom/"):
        forms.FileUpload.max_memory_size = (body_max or Request.max_content_length) + 1


def has_route(app: "Any", path: str) -> bool:
    return any(route[1].match(path) is not None for route in app.url_map)


async def _read_body(request: "Any", stream: Stream, length: int | None) -> None:
    """As Microdot does, keep a small body in memory, and leave a large one to be streamed."""
    stream.bytes_left = request.max_content_length
    if length is None:
        stream.fills_reads = (request.content_type or "").startswith("multipart/")
        body = await stream.read_up_to(Request.max_body_length + 1)
        request.content_length = len(body)
        if len(body) > Request.max_body_length:
            stream.unread(body)
            return
    elif length <= min(Request.max_body_length, request.max_content_length):
        body = await stream.read_up_to(length)
    else:
        return
    request._body, request._stream = body, None


async def _error_response(app: "Any", request: "Any", error: "Any") -> "Any":
    answer = await app.error_response(request, error.status_code, error.reason)
    if isinstance(answer, Response):
        return answer
    return Response(*answer) if isinstance(answer, tuple) else Response(answer)


async def _settled(result: "Any") -> "Any":
    return await result if hasattr(result, "throw") else result


async def _stream_body(stream: Stream, response: "Any") -> None:
    body = response.body
    if hasattr(body, "read"):
        while piece := await _settled(body.read(_FILE_PIECE_BYTES)):
            await stream.send(piece)
    elif hasattr(body, "__anext__"):
        async for piece in body:
            await stream.send(piece)
    elif hasattr(body, "__next__"):
        for piece in body:
            await stream.send(piece)
    elif body:
        await stream.send(body)
    await stream.finish()


async def _send_in_pieces(stream: Stream, response: "Any") -> None:
    try:
        if stream.exchange.respond(response.status_code, response.reason, response.headers, None):
            stream.is_streaming = True
            await _stream_body(stream, response)
    finally:
        stream.is_streaming = False
        if close := getattr(response.body, "aclose", None) or getattr(response.body, "close", None):
            await _settled(close())


async def answer(
    app: "Any", stream: Stream, asked: tuple[str, str, str, int | None, bool], body_max: int | None
) -> None:
    method, path, query, length, secure = asked
    exchange = stream.exchange
    request: Any = None
    fields: Any = NoCaseDict()
    try:
        minor, stream.peer = exchange.fields(fields, fields.keymap)
        request = Request(
            app,
            stream.peer,
            method,
            path + query,
            _VERSIONS[minor],
            fields,
            b"",
            stream,
            (stream, stream),
            scheme="https" if secure else None,
        )
    except ValueError:  # for text that is not UTF-8, or a bad escape
        pass  # With no request, the app says 400.
    try:
        if request:
            if body_max is not None:
                request.max_content_length = body_max
            if length != 0:
                await _read_body(request, stream, length)
        response = await app.dispatch_request(request)
    except HTTPException as error:
        response = await _error_response(app, request, error)

    if response is Response.already_handled or stream.is_raw:
        await stream.wait_closed()
        return
    response.complete()
    if isinstance(response.body, _DATA):
        exchange.respond(response.status_code, response.reason, response.headers, response.body)
    else:
        await _send_in_pieces(stream, response)
