"""From `lionpy deploy` to a healthy new version. Run it as `python -m bench.deploy`."""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from lionpy.places import ROOT, scratch

LIONPY = [sys.executable, "-m", "lionpy"]
ROUNDS = 7
MAIN = """
from microdot import Microdot

app = Microdot()

@app.get("/")
async def index(request):
    return "version {}"

app.run(port=80)
"""


def time_deploys(app: Path, address: str, key: Path, data_bytes: int) -> list[float]:
    times_s = []
    (app / "data").write_bytes(random.Random(1).randbytes(data_bytes))
    for number in range(ROUNDS):
        (app / "main.py").write_text(MAIN.format(number))
        started = time.monotonic()
        command: list[str | Path] = [*LIONPY, "deploy", app, address, "--key", key]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        times_s.append(time.monotonic() - started)
        assert "healthy, and kept" in done.stdout, done.stdout
    return times_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="sel4")
    kernel = parser.parse_args().kernel
    with scratch() as work:
        (app := work / "app").mkdir()
        (app / "main.py").write_text(MAIN.format("of the image"))
        (app / "system.toml").write_text('[apps.web]\nsource = "."\nnetwork = true\n')
        subprocess.run([*LIONPY, "keygen", app, "--key", work / "key"], check=True)
        with (app / "system.toml").open("a") as file:
            file.write("settle = 0\n")
        command: list[str | Path] = [*LIONPY, "run", app, "--kernel", kernel, "--forward", "0:7100"]
        command += ["--disk", work / "disk.img"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            command, cwd=ROOT, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, text=True
        ) as board:
            try:
                lines = (re.search(r"tcp (\S+) to port 7100", line) for line in board.stderr or [])
                address = next(filter(None, lines))[1]
                for size in (0, 1_000_000, 4_000_000):
                    times_s = time_deploys(app, address, work / "key", size)
                    figures = f"{statistics.median(times_s):.2f} s, at best {min(times_s):.2f} s"
                    print(f"main.py and {size:9,} bytes: median {figures}", flush=True)
            finally:
                board.terminate()
    print(f"load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
