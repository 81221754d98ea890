"""Runs a command inside the test's process, which saves the time that Python takes to start."""

import contextlib
import io
import pkgutil

from lionpy.cli import parse_arguments


def lionpy_here(*arguments):
    """Return its standard output. A refusal is raised, as UserError."""
    options = parse_arguments(list(map(str, arguments)))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert pkgutil.resolve_name(options.function)(options) == 0
    return output.getvalue()
