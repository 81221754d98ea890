"""An HTTP/1.1 client for asyncio, by aiohttp's names. It speaks through the code of `requests`.

async with aiohttp.ClientSession() as session:
    async with session.post("http://10.0.2.2:8000/readings", json={"celsius": 21.5}) as reply:
        print(reply.status, await reply.json())
"""

from aiohttp._connector import TCPConnector
from aiohttp._errors import (
    ClientConnectionError,
    ClientConnectorCertificateError,
    ClientConnectorError,
    ClientError,
    ClientOSError,
    ClientPayloadError,
    ClientResponseError,
    ClientSSLError,
    ServerDisconnectedError,
    TooManyRedirects,
)
from aiohttp._response import ClientResponse, StreamReader
from aiohttp._session import BasicAuth, ClientSession, ClientTimeout, Pending

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "BasicAuth", "ClientConnectionError", "ClientConnectorCertificateError", "ClientConnectorError",
    "ClientError", "ClientOSError", "ClientPayloadError", "ClientResponse", "ClientResponseError",
    "ClientSSLError", "ClientSession", "ClientTimeout", "HttpVersion10", "HttpVersion11",
    "ServerDisconnectedError", "StreamReader", "TCPConnector", "TooManyRedirects", "request",
]  # fmt: skip

HttpVersion10, HttpVersion11 = "HTTP/1.0", "HTTP/1.1"


def request(method: str, url: str, **settings: "Any") -> Pending:
    """One request, on a connection that ends with its reply."""
    return ClientSession(connector=TCPConnector(force_close=True)).request(method, url, **settings)
