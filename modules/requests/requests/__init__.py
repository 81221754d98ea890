"""A blocking HTTP/1.1 client.

reply = requests.post("http://10.0.2.2:8000/readings", json={"celsius": 21.5}, timeout=5)
print(reply.status_code, reply.json())
"""

from requests._blocking import exchange
from requests._errors import HTTPError, RequestException, TooManyRedirects
from requests._request import REDIRECTS_MAX, Request, is_redirect
from requests._response import Response

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "HTTPError", "RequestException", "Response", "TooManyRedirects",
    "delete", "get", "head", "options", "patch", "post", "put", "request",
]  # fmt: skip


def request(
    method: str,
    url: str,
    data: object = None,
    json: object = None,
    headers: object = None,
    stream: bool = False,
    auth: tuple[object, object] | None = None,
    timeout: float | tuple[float, float] | None = None,
    *,
    params: object = None,
    allow_redirects: bool = True,
    verify: bool | str = True,
    cert: str | tuple[str, str] | None = None,
) -> Response:
    """Send a request. The reply is read whole and closed, unless `stream` is true."""
    asked = Request(method, url, params, headers, auth, data, json)
    for _ in range(REDIRECTS_MAX + 1):
        reply = exchange(asked, timeout, verify, cert)
        if not (allow_redirects and is_redirect(reply)):
            response = Response(reply, str(asked.url))
            if not stream:
                response._load()
            return response
        reply.close()
        asked.follow(reply)
    raise TooManyRedirects(f"more than {REDIRECTS_MAX} redirects")


def get(url: str, params: object = None, **settings: "Any") -> Response:
    return request("GET", url, params=params, **settings)


def head(url: str, *, allow_redirects: bool = False, **settings: "Any") -> Response:
    return request("HEAD", url, allow_redirects=allow_redirects, **settings)


def post(url: str, data: object = None, **settings: "Any") -> Response:
    return request("POST", url, data, **settings)


def put(url: str, data: object = None, **settings: "Any") -> Response:
    return request("PUT", url, data, **settings)


def patch(url: str, data: object = None, **settings: "Any") -> Response:
    return request("PATCH", url, data, **settings)


def delete(url: str, **settings: "Any") -> Response:
    return request("DELETE", url, **settings)


def options(url: str, **settings: "Any") -> Response:
    return request("OPTIONS", url, **settings)
