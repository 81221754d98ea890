"""The pages of the example apps, in Chromium at a phone's size, and their routes for programs."""

import csv
import json
import re
import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.support.devices import EVK, Bench
from tests.support.harness import ROOT, Run, curl
from tests.support.images import MIB, blank, make_image
from tests.support.web import PHONE, ask, assert_fits_a_phone, chromium_page

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def browser():
    with chromium_page() as page:
        yield page.context.browser


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context(**PHONE) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert errors == []


def test_the_pair_crashes_once_for_each_request_and_recovers(kernel, page):
    with Run("run", ROOT / "apps/pair", *kernel, "--forward", "0:80") as run:
        site = f"http://127.0.0.1:{run.port()}"
        page.goto(f"{site}/crash")  # A visit crashes nothing.
        expect(page.get_by_role("status")).to_have_text("Both apps are running.")
        ticks = page.locator("#ticks")
        expect(ticks).not_to_have_text(ticks.inner_text())
        assert_fits_a_phone(page)

        page.get_by_role("button", name="Crash").dblclick()
        expect(page.get_by_role("status")).to_contain_text("restarted. The control loop went on")
        expect(page.locator("#web-restarts")).to_have_text("1")

        # This is the old route, through a client that repeats a request which gets no answer.
        assert page.evaluate("fetch('crash').then(reply => reply.status)") == 202
        expect(page.locator("#web-restarts")).to_have_text("2")
        expect(ticks).not_to_have_text(ticks.inner_text())
        restarts = json.loads(curl(site))["restarts"]
        assert (restarts["web"], restarts["sensor"]) == (2, 0)


def test_the_datalogger_links_to_its_files(kernel, page, tmp_path):
    options = ["--disk", blank(tmp_path / "log.img", 4 * MIB), "--forward", "0:80"]
    with Run("run", ROOT / "apps/datalogger", *kernel, *options) as run:
        site = f"http://127.0.0.1:{run.port()}"
        while b"\n" not in curl(f"{site}/log-000001.csv").partition(b"heap_free\n")[2]:
            pass
        assert json.loads(curl(site)) == ["log-000001.csv"]
        page.goto(site)
        expect(page.get_by_role("row", name="uptime_ms")).to_contain_text(re.compile(r"\d"))
        assert_fits_a_phone(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="log-000001.csv").click()
        assert download.value.path().read_text().startswith("time,uptime_ms,heap_free\n")


OLD_DAY = [(981158400 + 10 * n, n % 2) for n in range(400)]  # several of a download's pieces


@pytest.fixture(scope="module")
def thermostat(kernel, tmp_path_factory):
    """It has a prompt beside it, and its card has an old day and a minute of ten minutes ago."""
    folder = tmp_path_factory.mktemp("thermostat")
    app = shutil.copytree(ROOT / "apps/thermostat", folder / "app")
    with (app / "settings.py").open("a") as file:
        file.write("PERIOD_MS = 200\nREADINGS_PER_RECORD = 50\n")
        file.write("import aiorepl, asyncio\nasyncio.create_task(aiorepl.task())\n")
    with (app / "system.toml").open("a") as file:
        file.write("console = true\n")
    earlier = int(datetime.now(UTC).timestamp()) - 600
    days = {
        "2001-02-03.csv": OLD_DAY,
        f"{datetime.fromtimestamp(earlier, UTC):%F}.csv": [
            (earlier + seconds, 1) for seconds in (0, 10, 20, 300, 310, 320)
        ],
    }
    files = {
        name: "time,celsius,heating\n" + "".join(f"{at},17.50,{on}\n" for at, on in records)
        for name, records in days.items()
    }
    options = ["--disk", make_image(folder / "card.img", "fat16", files), "--forward", "0:80"]
    with Bench("run", app, *kernel, *EVK, *options) as run:
        run.site = f"http://127.0.0.1:{run.port()}"
        yield run


def at_prompt(run, command):
    run.type(f"{command}; print('do' + 'ne')\r")
    run.console.expect("done\r?\n")


def test_the_thermostat_shows_the_target_that_is_in_force(thermostat, page):
    field, saving = page.get_by_label("target"), page.locator("#saving")

    def enter(celsius):
        field.fill(celsius)
        field.press("Enter")

    def expect_in_force(celsius, status):
        expect(field).to_have_value(celsius)
        expect(saving).to_contain_text(status)
        expect(page.locator("#in-force")).to_have_text(f"{float(celsius):.1f} °C")
        assert json.loads(curl(f"{thermostat.site}/state"))["target"] == float(celsius)

    page.goto(thermostat.site)
    expect(page.locator("#celsius")).to_contain_text("°C")
    field.focus()
    assert ask(thermostat.port(), "/target", method="PUT", body=b"23").status == 204
    expect_in_force("23", "Saved")

    page.context.set_offline(True)
    enter("30")
    expect_in_force("23", "Not saved: the thermostat did not answer")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.context.set_offline(False)
    enter("99")
    expect_in_force("23", "Not saved: the target is a number from 5 to 35")
    page.get_by_role("button", name="cooler").click()
    expect_in_force("22.5", "Saved")

    for _ in range(15):
        field.press("ArrowUp")
    expect_in_force("30", "Saved")

    at_prompt(thermostat, "import os; os.mkdir('/card/target.new')")
    enter("12")
    expect_in_force("12", "not saved on the card")
    at_prompt(thermostat, "os.rmdir('/card/target.new')")
    enter("35")
    expect_in_force("35", "Saved")


def test_saves_at_the_same_time_are_no_card_error(thermostat):
    start = len(thermostat.console.data)
    puts = [["-X", "PUT", "-d", n, f"{thermostat.site}/target", "--next"] for n in range(10, 30)]
    words = [word for put in puts for word in ("--noproxy", "*", *put)]
    curl("--parallel", "--parallel-immediate", *words[:-1], "--no-progress-meter")
    at_prompt(thermostat, "print('on the card:', open('/card/target.txt').read())")
    printed = thermostat.console.data[start:].decode()
    target = json.loads(curl(f"{thermostat.site}/state"))["target"]
    assert f"on the card: {target}" in printed
    assert "\ncard: " not in printed and "> card: " not in printed


# For each of the given ages in seconds: whether the chart is shaded there.
IS_SHADED = """([ages, span]) => {
    const { x, width } = goal.getBBox();
    return ages.map(age => heat.isPointInFill(new DOMPoint(x + width * (1 - age / span), 100)));
}"""


def test_the_chart_has_gaps_a_legend_and_labels_that_can_be_read(thermostat, page):
    page.goto(thermostat.site)
    expect(page.locator("#celsius")).to_contain_text("°C")
    assert_fits_a_phone(page)
    expect(page.locator("figcaption")).to_contain_text(re.compile("Room.*Target.*Heating", re.S))
    state = json.loads(curl(f"{thermostat.site}/state"))
    span = state["time"] - min(at for at, _, _ in state["records"] if at > OLD_DAY[-1][0])
    ages = [span - seconds for seconds in (8, 150, 308, 450)]
    assert page.evaluate(IS_SHADED, [ages, span]) == [True, False, True, False]

    # A failure of the sensor breaks the line too, though it is shorter than a record's period.
    pieces = page.get_attribute("#line", "d").count("M")
    at_prompt(thermostat, "working = TMP105")
    at_prompt(thermostat, "TMP105 = lambda bus: working(bus, 0x49); thermostat._sensor = None")
    expect(page.get_by_role("alert")).to_contain_text("The sensor has failed")
    expect(page.locator("#heater")).to_have_text("idle")
    at_prompt(thermostat, "await asyncio.sleep(1); TMP105 = working")
    expect(page.locator("#celsius")).to_contain_text("°C")
    assert page.get_attribute("#line", "d").count("M") == pieces + 1


def test_a_days_file_has_dates(thermostat, page):
    page.goto(thermostat.site)
    with page.expect_download() as download:
        page.get_by_role("link", name="2001-02-03").click()
    assert list(csv.reader(download.value.path().read_text().splitlines())) == [
        ["time", "celsius", "heating", "date_utc"],
        *(
            [str(at), "17.50", str(on), f"{datetime.fromtimestamp(at, UTC):%F %T}"]
            for at, on in OLD_DAY
        ),
    ]
