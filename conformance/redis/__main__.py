"""Runs Redis's own test suite on the host, against Debian's Redis on seL4 as an outside server."""

import argparse
import contextlib
import fnmatch
import json
import os
import re
import shutil
import subprocess
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from conformance.suites import LIONPY
from lionpy.build.sources import pinned_folder, unpacked
from lionpy.places import anchor_environment, cache, scratch

PLAN = tomllib.loads(Path(__file__).with_name("left_out.toml").read_text())
SILENCE_S_MAX = 3600  # On a busy host, one test can take over ten minutes.
FORWARDED = r"forwarding tcp [\d.]+:(\d+) "

SYSTEM = """
[apps.redis]
language = "linux"
packages = ["redis-server"]
command = {command}
heap = "768MiB"
ramdisk = "128MiB"
network = {{ forward = ["0:6379"], memory = "16MiB" }}
"""
SERVER = ["redis-server", "--save", "", "--protected-mode", "no"]
SERVER += ["--enable-protected-configs", "yes", "--enable-debug-command", "yes"]
APPEND_ONLY = ["--appendonly", "yes", "--auto-aof-rewrite-percentage", "0"]

# The first that matches a line of the suite's report counts. A block holds any number of tests.
OUTCOMES = {
    "passed": r"\[ok\]: ",
    "FAILED": r"\[(err|exception|TIMEOUT)\]: ",
    "tests left out here": r"\[skip\]: |\[ignore\]: .+: Tag: \S+ denied",
    "blocks left out here": r"\[ignore\]: Tag: \S+ denied",
    "blocks left out by the suite": r"\[ignore\]: [^:]+$",
    "tests left out by the suite": r"\[ignore\]: ",
}


def left_out(kind: str) -> list[str]:
    return [name for entry in PLAN["left_out"] for name in entry.get(kind, [])]


@contextlib.contextmanager
def server(project: Path, appends: bool, log: Path) -> Iterator[str]:
    """Yield the host's port that leads to it."""
    command = json.dumps(SERVER + APPEND_ONLY * appends)
    (project / "system.toml").write_text(SYSTEM.format(command=command))
    run = [*LIONPY, "run", str(project), "--kernel", "sel4"]
    with (
        log.open("w") as output,
        subprocess.Popen(run, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as board,
    ):
        try:
            while not (port := re.search(FORWARDED, log.read_text(errors="replace"))):
                if board.poll() is not None:
                    raise SystemExit(log.read_text(errors="replace"))
                time.sleep(0.1)
            yield port[1]
        finally:
            board.terminate()


def run_file(suite: Path, name: str, tags: list[str], port: str, log: Path) -> Counter[str]:
    command = ["./runtest", "--host", "127.0.0.1", "--port", port, "--single", name, "--durable"]
    # Its limits on latency are for real processors.
    command += ["--no-latency", "--timeout", str(SILENCE_S_MAX)]
    command += [word for tag in tags for word in ("--tags", f"-{tag}")]
    command += [word for test in left_out("tests") for word in ("--skiptest", test)]
    with log.open("w") as output:
        plain = os.environ | {"TERM": "dumb"}
        done = subprocess.run(command, cwd=suite, env=plain, stdout=output, stderr=output)
    counts: Counter[str] = Counter()
    for line in log.read_text(errors="replace").splitlines():
        matching = [outcome for outcome, pattern in OUTCOMES.items() if re.match(pattern, line)]
        counts.update(matching[:1])
        if "FAILED" in matching:
            print(line, flush=True)
    counts["FAILED"] = max(counts["FAILED"], done.returncode != 0)
    return counts


def run_files(suite: Path, names: list[str], tags: list[str], logs: Path) -> Counter[str]:
    """Files share a server, as they do upstream, but none gets one that a failure has left."""
    totals: Counter[str] = Counter()
    with scratch() as project, contextlib.ExitStack() as running:
        appends: bool | None = None
        for name in names:
            stem = name.replace("/", "-")
            wanted = name in PLAN["with_append_only_file"]
            if wanted or wanted != appends:
                running.close()
                port = running.enter_context(server(project, wanted, logs / f"{stem}.board"))
            counts = run_file(suite, name, tags, port, logs / f"{stem}.txt")
            appends = None if counts["FAILED"] else wanted
            print(f"{name}: {counts['passed']} passed, {counts['FAILED']} FAILED", flush=True)
            totals += counts
    return totals


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=["*"], help="such as 'unit/type/*'")
    parser.add_argument("--quick", action="store_true", help="leave out what is tagged as slow")
    options = parser.parse_args()
    patterns, tags = options.files, left_out("tags") + ["slow"] * options.quick
    anchor_environment()
    with scratch() as work:
        suite = shutil.copytree(unpacked("redis") / pinned_folder("redis"), work / "suite")
        listed = subprocess.check_output(["./runtest", "--list-tests"], cwd=suite, text=True)
        names = [name for each in patterns for name in fnmatch.filter(listed.split(), each)]
        names = [name for name in dict.fromkeys(names) if name not in left_out("files")]
        if not names:
            parser.error(f"no file of the suite matches {' '.join(patterns)}")
        logs = cache("conformance", "redis")
        totals = run_files(suite, names, tags, logs)
    print(f"Redis, in {len(names)} files:", ", ".join(f"{totals[n]} {n}" for n in OUTCOMES))
    print(f"What the suite and the board printed is in {logs}")
    return totals["FAILED"] > 0


if __name__ == "__main__":
    raise SystemExit(main())
