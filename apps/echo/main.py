"""Sends back whatever comes to TCP port 7. Try it with `nc 127.0.0.1 7007`."""

import asyncio


async def echo(reader: asyncio.Stream, writer: asyncio.Stream) -> None:
    try:
        while data := await reader.read(16384):
            writer.write(data)
            await writer.drain()
    except OSError:
        pass  # The client has gone.
    finally:
        await writer.wait_closed()


async def main() -> None:
    server = await asyncio.start_server(echo, "0.0.0.0", 7)
    await server.wait_closed()


asyncio.run(main())
