"""A trial of the sensor starter, and `tasks=` of lions.http.serve, on which it relies."""

import pytest

from lionpy.commands.deploy.answers import Outcome
from tests.support.harness import ROOT
from tests.support.updates import Board, Project

pytestmark = pytest.mark.long

APP = """
[apps.web]
source = "web"
network = true
i2c = { addresses = [0x68], emulate = ["ds3231@0x68"] }
"""
ENDS_IN_GOOD_ORDER = """
import asyncio, lions.http, lions.update
from microdot import Microdot
app = Microdot()
async def brief():
    print("one task has ended")
async def closing():
    await asyncio.sleep_ms(50)
    print("the server closes")
    app.shutdown()
    await asyncio.Event().wait()
lions.http.serve(app, tasks=[brief(), closing()])
lions.update.confirm()
"""


def test_a_version_whose_task_dies_is_rolled_back(kernel, tmp_path):
    starter = (ROOT / "starters/sensor/app/main.py").read_text()
    project = Project.make(tmp_path, APP, "timeout = 600", {"web/main.py": starter})
    with Board(project, *kernel) as board:
        board.console.expect(r"21\.0 C")
        answer = board.deploy(starter.replace("sensor.temperature()", "sensor.temprature()"))
        assert answer.outcome == Outcome.ROLLED_BACK and "AttributeError" in answer.text
        board.console.expect(r"temprature.*21\.0 C")
        assert board.deploy(ENDS_IN_GOOD_ORDER).outcome == Outcome.KEPT
        board.console.expect("one task has ended.*the server closes")
