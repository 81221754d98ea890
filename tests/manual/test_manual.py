"""The manual's examples and links. Some pages' examples are run beside their subject's tests."""

import ast
import re
import shlex
import tomllib

import pytest

from lionpy.cli import parse_arguments
from lionpy.system.board_file import board_names
from lionpy.system.grants import file_table
from tests.support.harness import ROOT, Run, curl, lionpy, write_files
from tests.support.manual import FENCED, PAGES, examples, exchanges, files_of


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def transcript(page):
    """The commands of the page's `console tested` examples, each with what it prints."""
    text = "".join(each.text for each in examples(page) if each.name == "tested")
    return exchanges(text, r"\$")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


@each_of(PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub("`[^`]*`", "", FENCED.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def validate_system_file(file):
    """A board's own table may stand alone, as an addition to a file that is not shown."""
    table = file_table(ROOT / "apps/own-hardware")
    by_app = {name: app.pop("boards", {}) for name, app in file["apps"].items()}
    apps = {name: app or {"source": "."} for name, app in file["apps"].items()}
    table.model_validate(file | {"apps": apps})
    for name, by_board in by_app.items():
        for board, keys in by_board.items():
            assert board in board_names()
            table.model_validate(file | {"apps": apps | {name: apps[name] | keys}})


@each_of(PAGES)
def test_examples_are_valid(page):
    for language, name, text in examples(page):
        if name.endswith(".lock"):
            tomllib.loads(text)
        elif language == "python":
            compile(text, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        elif language == "toml" and "apps" in (file := tomllib.loads(text)):
            validate_system_file(file)
        elif language in ("sh", "console"):
            lines = text.replace("\\\n", "")
            for command in re.findall(r"^(?:\$ )?lionpy ([^&|>\n]*)", lines, re.MULTILINE):
                parse_arguments(shlex.split(command, comments=True))


@each_of(list(filter(transcript, PAGES)))
def test_scripts_print_what_is_shown(kernel, page, tmp_path):
    write_files(tmp_path, files_of(page))
    for command, shown in transcript(page):
        arguments = shlex.split(command)[1:]
        done = lionpy(*arguments, *(kernel if arguments[0] == "run" else []), cwd=tmp_path)
        assert (done.returncode, done.stdout.decode()) == (0, shown), done


def test_the_readmes_web_app(kernel, tmp_path):
    folder = write_files(tmp_path, files_of("README.md"))
    with Run("run", folder / "web.py", "--forward", "0:80", *kernel) as run:
        assert curl(f"http://127.0.0.1:{run.port()}/") == b"Hello from seL4"


def test_the_system_files_example(kernel, tmp_path):
    text = next(
        each.text for each in examples("docs/reference/system-file.md") if each.language == "toml"
    )
    write_files(tmp_path, {"system.toml": text, "web/main.py": files_of("README.md")["web.py"]})
    with Run("run", tmp_path, "--forward", "0:80", *kernel) as run:
        assert curl(f"http://127.0.0.1:{run.port()}/") == b"Hello from seL4"


@pytest.mark.long
def test_the_commands_examples(kernel, tmp_path):
    write_files(tmp_path, files_of("docs/reference/command.md"))
    [text] = [
        each.text for each in examples("docs/reference/command.md") if each.name == "examples"
    ]
    for command, status in re.findall(r"^lionpy (.*?) +#.*status (\d+)$", text, re.MULTILINE):
        arguments = shlex.split(command)
        options = kernel if arguments[0] in ("run", "build") else []
        assert lionpy(*arguments, *options, cwd=tmp_path).returncode == int(status), command
    assert (tmp_path / "copy/note.txt").read_text() == "kept"


def test_a_program_for_upstream_runs_unchanged(kernel, tmp_path):
    folder = write_files(tmp_path, files_of("docs/getting-started/upstream.md"))
    with Run("run", folder, "--forward", "0:80", *kernel) as run:
        assert curl(f"http://127.0.0.1:{run.port()}/") == b"<h1>Moved house</h1>\n"
    assert lionpy("run", folder / "differences.py", *kernel).returncode == 0
