"""aiohttp's names. Here each is an OSError too, which is what MicroPython's programs catch."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ClientError(OSError):
    pass


class ClientConnectionError(ClientError):
    pass


class ClientOSError(ClientConnectionError):
    pass


class ClientConnectorError(ClientOSError):
    pass


class ClientSSLError(ClientConnectorError):
    pass


class ClientConnectorCertificateError(ClientSSLError):
    pass


class ServerDisconnectedError(ClientConnectionError):
    pass


class ClientPayloadError(ClientError):
    pass


class ClientResponseError(ClientError):
    status = 0
    message = ""
    headers: "Any" = None


class TooManyRedirects(ClientResponseError):
    pass
