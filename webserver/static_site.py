"""A folder as a web site, on Microdot.

app = Site("site")  # Routes added to it come before the files.
app.run(port=80)
"""

import asyncio
import errno
import time

from lions import fs
from microdot import Microdot, Request, Response

HEADERS_TIMEOUT_MS = 10_000
CHUNK_BYTES = 32 * 1024

_FOLDER_MODE = 0o40000
_INDEX_NAMES = ("index.html", "index.htm", "index.xhtml", "index")
_PAGE_ENDINGS = ("", ".html", ".htm", ".xhtml")
_TEXT_TYPES = {
    "css": "text/css",
    "csv": "text/csv",
    "htm": "text/html",
    "html": "text/html",
    "js": "text/javascript",
    "md": "text/markdown",
    "mjs": "text/javascript",
    "txt": "text/plain",
}
_OTHER_TYPES = {
    "avif": "image/avif",
    "gif": "image/gif",
    "ico": "image/x-icon",
    "jpeg": "image/jpeg",
    "jpg": "image/jpeg",
    "json": "application/json",
    "mp3": "audio/mpeg",
    "mp4": "video/mp4",
    "otf": "font/otf",
    "pdf": "application/pdf",
    "png": "image/png",
    "svg": "image/svg+xml",
    "ttf": "font/ttf",
    "wasm": "application/wasm",
    "webm": "video/webm",
    "webmanifest": "application/manifest+json",
    "webp": "image/webp",
    "woff": "font/woff",
    "woff2": "font/woff2",
    "xhtml": "application/xhtml+xml",
    "xml": "application/xml",
    "zip": "application/zip",
}
_DAYS = "Mon Tue Wed Thu Fri Sat Sun".split()
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_HEX_DIGITS = b"0123456789abcdefABCDEF"


def _media_type(path: str) -> str:
    ending = path.rsplit(".", 1)[-1].lower()
    if ending in _TEXT_TYPES:
        return _TEXT_TYPES[ending] + "; charset=utf-8"
    return _OTHER_TYPES.get(ending, "application/octet-stream")


def _http_date(seconds: int) -> str:
    year, month, day, hour, minute, second, weekday, _ = time.gmtime(seconds)
    clock = f"{hour:02}:{minute:02}:{second:02}"
    return f"{_DAYS[weekday]}, {day:02} {_MONTHS[month - 1]} {year} {clock} GMT"


def _percent_decode(path: str) -> str:
    """Unlike Microdot's own, it leaves "+" alone. Raises ValueError."""
    plain, *escaped = path.encode().split(b"%")
    for part in escaped:
        if len(part) < 2 or part[0] not in _HEX_DIGITS or part[1] not in _HEX_DIGITS:
            raise ValueError("bad escape")
        plain += bytes([int(part[:2], 16)]) + part[2:]
    return plain.decode()


def _is_public(path: str) -> bool:
    hidden = any(name.startswith(".") and name != ".well-known" for name in path.split("/"))
    return path.startswith("/") and not hidden and "\0" not in path


async def _stat(path: str) -> tuple[int, ...] | None:
    try:
        return await fs.stat(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EINVAL, errno.ENAMETOOLONG):
            return None
        raise


async def _send(request: Request, path: str, size: int, modified_s: int) -> Response:
    # Browsers keep the file, but ask each time whether it has changed.
    headers = {
        "Content-Type": _media_type(path),
        "Last-Modified": _http_date(modified_s),
        "Cache-Control": "no-cache",
    }
    if request.headers.get("If-Modified-Since") == headers["Last-Modified"]:
        return Response(b"", 304, headers, "Not Modified")
    headers["Content-Length"] = str(size)
    if request.method == "HEAD":
        return Response(b"", 200, headers)
    response = Response(await fs.open(path, "rb"), 200, headers)  # type: ignore[arg-type]
    response.send_file_buffer_size = CHUNK_BYTES
    return response


class Site(Microdot):
    def __init__(self, root: str) -> None:
        super().__init__()
        self.root = root
        self.requests_served = 0
        self._awaiting_headers: dict[asyncio.Task, int] = {}  # with each one's deadline
        self._watching = False
        self.errorhandler(404)(self._serve_file)

    async def _serve_file(self, request: Request) -> Response:
        try:
            return await self._find_file(request)
        except OSError as error:
            if error.errno == errno.EACCES:
                return Response("Forbidden\n", 403, reason="Forbidden")
            return Response("The site's storage has failed\n", 503, reason="Service Unavailable")

    async def _find_file(self, request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            return Response("Method not allowed\n", 405, {"Allow": "GET, HEAD"}, "Not Allowed")
        try:
            path = _percent_decode(request.path)
        except ValueError:
            return Response("The address is not valid\n", 400, reason="Bad Request")
        if _is_public(path):
            path = self.root + path
            for ending in _INDEX_NAMES if path.endswith("/") else _PAGE_ENDINGS:
                if (status := await _stat(path + ending)) and not status[0] & _FOLDER_MODE:
                    return await _send(request, path + ending, status[6], status[8])
            if not path.endswith("/") and await _stat(path):
                # With two slashes in front, or a backslash, it would name another host.
                target = "/" + request.path.lstrip("/").replace("\\", "%5C") + "/"
                target += f"?{request.query_string}" if request.query_string else ""
                return Response(b"", 301, {"Location": target}, "Moved Permanently")
        return Response("Not found\n", 404, reason="Not Found")

    async def handle_request(self, reader: asyncio.Stream, writer: asyncio.Stream) -> None:
        """Microdot alone would wait for a silent client for ever, and leak a failed one."""
        task = asyncio.current_task()
        self._awaiting_headers[task] = time.ticks_add(time.ticks_ms(), HEADERS_TIMEOUT_MS)
        if not self._watching:
            self._watching = True
            asyncio.create_task(self._drop_silent_clients())
        try:
            await super().handle_request(reader, writer)
        except OSError:
            pass  # The client has gone.
        finally:
            self._awaiting_headers.pop(task, None)
            await writer.wait_closed()

    async def dispatch_request(self, request: Request) -> object:
        self._awaiting_headers.pop(asyncio.current_task(), None)
        self.requests_served += 1
        return await super().dispatch_request(request)

    async def _drop_silent_clients(self) -> None:
        while self._awaiting_headers:
            now = time.ticks_ms()
            wait_ms = HEADERS_TIMEOUT_MS
            for task, deadline in list(self._awaiting_headers.items()):
                if (left_ms := time.ticks_diff(deadline, now)) > 0:
                    wait_ms = min(wait_ms, left_ms)
                else:
                    del self._awaiting_headers[task]
                    task.cancel()
            await asyncio.sleep_ms(wait_ms)
        self._watching = False
