"""The HTTP/1.1 server, for Microdot apps and static sites.

lions.http.serve(app, port=80)
lions.http.serve(static="site")
"""

import asyncio

from lions.http._server import Server as Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Sequence
    from typing import Any

    from microdot import Microdot


class _ClosedError(Exception):
    """Ends gather(), which would otherwise wait for every task."""


async def _until_closed(server: Server) -> None:
    await server.wait_closed()
    raise _ClosedError


async def _serve_beside(server: Server, tasks: "Sequence[Awaitable[Any]]") -> None:
    try:
        await asyncio.gather(_until_closed(server), *tasks)
    except _ClosedError:
        pass


def serve(
    app: "Microdot | None" = None, *, tasks: "Sequence[Awaitable[Any]]" = (), **options: "Any"
) -> None:
    """Serve until app.shutdown() or Ctrl-C. Tasks that were created before run beside it.

    So do the coroutines in `tasks`, and if one of those raises an exception, this call raises it.
    """
    server = Server(app, **options)
    try:
        asyncio.run(_serve_beside(server, tasks) if tasks else server.wait_closed())
    finally:
        server.abort()
