"""The demonstration site, as `make run` boots it."""

import json

from harness import ROOT, Run, curl
from playwright.sync_api import expect
from web import ask, chromium_page


def test_the_page_shows_the_board_live_and_the_prompt_runs_beside_it(kernel):
    with Run("run", ROOT / "systems/webserver", "--forward", "0:80", *kernel) as run:
        site = f"http://127.0.0.1:{run.port()}"
        with chromium_page() as page:
            page.goto(f"{site}/status")
            expect(page.locator("#kernel")).to_contain_text(kernel[1], ignore_case=True)
            expect(page.locator("#apps .running b")).to_have_text("web")
            expect(page.locator("#drivers")).to_contain_text("network_driver")
            assert curl(f"{site}/logo.svg?[1-600]").count(b"<svg") == 600
            page.wait_for_function("parseInt(requests.textContent) > 600")
        assert "Content-Encoding" in ask(run.port(), "/style.css", "Accept-Encoding: gzip").headers

        run.type("app.requests_served > 600\rapp.requests_served = -2\r")
        run.console.expect("True.*= -2.*--> ")
        assert -2 <= json.loads(curl(f"{site}/status.json"))["requests"] < 0

        run.type("\x03")
        run.console.expect(">>> ")
        run.type("\x04")
        run.console.expect("Serving.*--> ")
        assert curl(f"{site}/healthz") == b"ok\n"
