"""Boards that run Debian's programs. Each system gets a new lock file, as old ones go stale."""

import subprocess

from tests.support.harness import PATIENCE_S, Run, write_files

# An app that has the keyboard, and kills the app whose name is typed.
KILLER_TABLE = '[apps.killer]\nsource = "killer"\nconsole = true\nsystem = "control"\n'
KILLER_FILES = {"killer/main.py": "import lions.system\nwhile True: lions.system.restart(input())"}


def project(folder, *tables, files=None):
    return write_files(folder, {"system.toml": "".join(tables)} | (files or {}))


def boot(folder, kernel, *options, ports=(), **keywords):
    forwards = [word for port in ports for word in ("--forward", f"0:{port}")]
    return Run("run", folder, *kernel, *forwards, *options, **keywords)


def output_of(*command, typed=b"", **options):
    """Of a client on the host, which must succeed."""
    words = list(map(str, command))
    return subprocess.check_output(words, input=typed, timeout=3 * PATIENCE_S, **options)
