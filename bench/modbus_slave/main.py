"""The board's side of bench/modbus.py: a Modbus slave and a web server, in one interpreter."""

import _thread
import random
import select

from machine import UART
from microdot import Microdot, Request
from umodbus.serial import ModbusRTU

from lions import http, system

DRIVER = "uart1_driver"
BAUD = 115_200
REGISTERS = 8
KILL_DELAY_US_MAX = 10_000  # about as long as a request takes, so a kill can meet any part of one
PAGES_THAT_SHOW_LOAD = 20

port = UART(1, BAUD)
slave = ModbusRTU(1, BAUD, pins=(None, None), uart_id=1)
app = Microdot()
answered = pages = 0
kill_after: set[int] = set()


def next_values(reg_type: str, address: int, val: list[int]) -> None:
    global answered
    answered += 1
    further = [(answered * 40503 + index * 257) % 65536 for index in range(1, REGISTERS)]
    slave.set_hreg(0, [answered, *further])
    if answered in kill_after:
        system.restart(DRIVER, after_us=random.randrange(KILL_DELAY_US_MAX))


def serve_modbus() -> None:
    """The library would spin while the line is quiet."""
    poll = select.poll()
    poll.register(port, select.POLLIN)  # type: ignore[arg-type]
    while True:
        poll.poll()
        slave.process()


@app.get("/page")
def page(_: Request) -> str:
    global pages
    pages += 1
    if pages == PAGES_THAT_SHOW_LOAD:
        print("under load")
    return "p" * 1024


@app.post("/kills/<int:count>/every/<int:requests>")
def order_kills(_: Request, count: int, requests: int) -> str:
    kill_after.update(requests * (index + 1) for index in range(count))
    return ""


@app.get("/kills")
def count_kills(_: Request) -> object:
    return {"restarts": next(each.restarts for each in system.domains() if each.name == DRIVER)}


slave.add_hreg(0, [0] * REGISTERS, on_get_cb=next_values)
_thread.start_new_thread(serve_modbus, ())
http.serve(app, port=80)
