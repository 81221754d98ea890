"""Posts the hourly means to a web service, which knows the board by its certificate or token."""

import time

import aiohttp
import credentials
import history
import jwt
import settings

HOURS = 24  # so that a report which is lost leaves no gap
TOKEN_LIFE_S = 300


async def send() -> None:
    now_s = int(time.time())
    claims: dict[str, object] = {"sub": settings.TOPIC, "exp": now_s + TOKEN_LIFE_S}
    token = jwt.encode(claims, credentials.private_key(), "ES256")
    means = await history.means(now_s, HOURS)
    connector = aiohttp.TCPConnector(ssl=credentials.context() or True)
    headers = {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession(connector=connector, headers=headers) as session:
        reply = await session.post(settings.REPORT_URL, json=means)
        reply.raise_for_status()
