"""Routes for whoever installs the board. They need the password whose hash is on its card."""

import asyncio
import base64
import hashlib
import hmac

import credentials
import machine
import settings
from microdot import Microdot, Request

from lions import addresses

ITERATIONS = 10_000

routes = Microdot()


def _has_password(request: Request) -> bool:
    if not settings.INSTALLER_PASSWORD:
        return False
    salt, _, expected = settings.INSTALLER_PASSWORD.partition(":")
    encoded = request.headers.get("Authorization", "").removeprefix("Basic ")
    password = base64.b64decode(encoded).partition(b":")[2]
    found = hashlib.pbkdf2_hmac("sha256", password, salt.encode(), ITERATIONS)
    return hmac.compare_digest(found.hex(), expected)


async def _restart_after_replying() -> None:
    await asyncio.sleep(1)
    machine.reset()


@routes.before_request
def check(request: Request) -> object:
    if _has_password(request):
        return None
    return "This needs the installer's password.\n", 401, {"WWW-Authenticate": "Basic"}


@routes.errorhandler(ValueError)
def refuse(_: Request, error: Exception) -> object:
    return f"{error}\n", 400


@routes.get("/request")
def certificate_request(_: Request) -> object:
    return credentials.request()


@routes.put("/certificate")
def certificate(request: Request) -> None:
    credentials.install(request.body or b"")
    asyncio.create_task(_restart_after_replying())  # The broker's client has the old one.


@routes.put("/address")
def address(request: Request) -> None:
    asked = request.args
    addresses.set(asked.get("ip", "dhcp"), gateway=asked.get("gateway"), dns=asked.get("dns"))
