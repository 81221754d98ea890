"""Follows the tutorial to the letter, in a network of its own so that its ports are free."""

import contextlib
import re
import shlex
import subprocess

import pytest

from tests.support.harness import PATIENCE_S, Run, write_files
from tests.support.manual import examples, exchanges, readers_environment

pytestmark = pytest.mark.long

LISTENS_AGAIN_WITHIN = 3000  # tries


class Reader:
    def __init__(self, folder, kernel, namespace):
        self.folder, self.kernel, self.namespace = folder, kernel, namespace
        self.boards = contextlib.ExitStack()
        options = shlex.quote(f"--lionpy-options={shlex.join(kernel)}")
        self.environment = readers_environment(folder) | {"PYTEST_ADDOPTS": options}

    def shell(self, command):
        if command.startswith("lionpy deploy") and "--board" in self.kernel:
            command += f" --board {self.kernel[-1]}"
        return subprocess.run(
            [*self.namespace, "sh", "-c", command],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )

    def console(self, example):
        for command, shown in exchanges(example.text, r"\$"):
            if command.startswith("cd "):
                self.folder /= command.removeprefix("cd ")
                continue
            for _ in range(LISTENS_AGAIN_WITHIN if command.startswith("curl") else 1):
                if (done := self.shell(command)).returncode == 0:
                    break
            assert re.search(".*".join(map(re.escape, shown.strip().split("..."))), done.stdout), (
                done
            )
            assert done.returncode == ("rolled back" in shown), done

    def sh(self, example):
        self.boards.close()
        arguments = [*shlex.split(example.text)[1:], *self.kernel]
        run = Run(*arguments, prefix=self.namespace, cwd=self.folder, env=self.environment)
        self.board = self.boards.enter_context(run)
        assert self.board.port() == 8080
        if "--disk" in arguments:
            self.board.port(7100)

    def python(self, example):
        write_files(self.folder, {example.name: example.text})
        if example.name.startswith("app/"):
            self.board.messages.expect("reloaded sensor: main.py")

    def pycon(self, example):
        self.board.type("\x03")
        for line, shown in exchanges(example.text, ">>>"):
            self.board.console.expect(">>> ")
            self.board.type(line + "\r")
            self.board.console.expect(r"\n" + re.escape(shown.strip()) + r"\r?\n")


def test_the_tutorial(kernel, namespace, tmp_path):
    reader = Reader(tmp_path, kernel, namespace)
    with reader.boards:
        for example in examples("docs/getting-started/tutorial.md"):
            getattr(reader, example.language)(example)
