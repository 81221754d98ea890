"""Follows the guide to production, in a network of its own so that its ports are free."""

import contextlib
import re
import shlex
import subprocess
import time

import pytest

from tests.support.harness import PATIENCE_S, Run, Stream, write_files
from tests.support.manual import examples, exchanges, readers_environment

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

ONLY_LOOK = ("curl", "lionpy status", "lionpy logs")  # so a reader repeats them until all is done


class Reader:
    def __init__(self, folder, namespace, running):
        self.namespace, self.running = namespace, running
        self.place = {"cwd": folder, "env": readers_environment(folder)}

    def console(self, example):
        for command, shown in exchanges(example.text, r"\$"):
            parts = (re.escape(part.strip()) for part in re.split(r"\.\.\.|\n", shown))
            pattern = re.compile(".*".join(parts), re.DOTALL)
            deadline = time.monotonic() + PATIENCE_S
            while True:
                done = subprocess.run(
                    [*self.namespace, "sh", "-c", command],
                    capture_output=True,
                    text=True,
                    timeout=10 * PATIENCE_S,  # It may have to compile.
                    **self.place,
                )
                if done.returncode == 0 and pattern.search(done.stdout):
                    break
                assert command.startswith(ONLY_LOOK) and time.monotonic() < deadline, done

    def sh(self, example):
        program, *arguments = shlex.split(example.text)
        if program == "lionpy":
            board = self.running.enter_context(Run(*arguments, prefix=self.namespace, **self.place))
            assert board.port() == 8080
            return
        command = [*self.namespace, program, *arguments]
        server = subprocess.Popen(command, stderr=subprocess.PIPE, **self.place)
        self.running.enter_context(server)
        self.running.callback(server.kill)
        Stream(server.stderr.fileno()).expect("getrlimit")  # It listens by then.

    def save(self, example):
        if example.name:
            write_files(self.place["cwd"], {example.name: example.text})
        else:
            with (self.place["cwd"] / "shop/system.toml").open("a") as file:
                file.write(f"\n{example.text}")

    toml = python = nginx = save


def test_the_guide_to_production(kernel, namespace, tmp_path):
    with contextlib.ExitStack() as running:
        reader = Reader(tmp_path, namespace, running)
        for example in examples("docs/guides/production.md"):
            getattr(reader, example.language)(example)
