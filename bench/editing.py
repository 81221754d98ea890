"""How long a saved file takes to show in a page under `--watch`, by the host's clock.

Run it as `python -m bench.editing`.
"""

import argparse
import contextlib
import re
import statistics
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from lionpy.places import scratch

SAVES = 20
PATIENCE_S = 30
SITES = {"no other file": 0, "1,000 files of 10 kB": 1000}
PROGRAM = """
import lions.http
from microdot import Microdot

app = Microdot()
app.get("/")(lambda request: "version {}")
lions.http.serve(app, port=80)
"""


def _wait_for_page(url: str, text: str) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError), opener.open(url, timeout=PATIENCE_S) as reply:
            if reply.read().decode() == text:
                return
        time.sleep(0.01)
    raise SystemExit(f"{url} never said {text}")


def measure(folder: Path, kernel: str) -> list[float]:
    main = folder / "main.py"
    main.write_text(PROGRAM.format(0))
    command = [sys.executable, "-m", "lionpy", "run", str(folder), "--watch", "--kernel", kernel]
    with subprocess.Popen(
        [*command, "--forward", "0:80"], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as board:
        try:
            url = next(m[0] for line in board.stderr or [] if (m := re.search(r"http://\S+", line)))
            _wait_for_page(url, "version 0")
            times = []
            for number in range(1, SAVES + 1):
                started = time.monotonic()
                main.write_text(PROGRAM.format(number))
                _wait_for_page(url, f"version {number}")
                times.append(time.monotonic() - started)
            return times
        finally:
            board.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", choices=["sel4", "hosted"], default="sel4")
    kernel = parser.parse_args().kernel
    for name, count in SITES.items():
        with scratch() as folder:
            for number in range(count):
                (folder / f"{number}.txt").write_bytes(bytes(10_000))
            times = measure(folder, kernel)
        print(f"{name}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s")


main()
