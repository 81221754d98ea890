"""The smallest web app. Run `lionpy run apps/hello`, and open the address that it prints."""

import time

from microdot import Microdot, Request

app = Microdot()


@app.get("/")
def index(_: Request) -> str:
    return "Hello from lionpy\n"


@app.get("/time")
def now(_: Request) -> dict[str, int]:
    return {"seconds": time.time()}


app.run(port=80)
