import os

import pytest

from tests.conftest import chosen_board
from tests.support.harness import Run
from tests.support.kernels import prepare_sqlite


@pytest.fixture(scope="session")
def kernel(kernel, request):
    prepare_sqlite(kernel[1], chosen_board(request.config).name)
    return kernel


@pytest.fixture(scope="session")
def repl(kernel):
    """Boots the bare prompt as a user has it, with SQLite."""
    environment = {name: text for name, text in os.environ.items() if name != "LIONPY_REPL_SQLITE"}
    return lambda *options: Run("repl", *kernel, *options, env=environment)


@pytest.fixture(scope="module")
def shared_board(repl):
    with repl() as run:
        yield run.enter_raw_repl()
