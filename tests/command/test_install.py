"""The package, as a user gets it: with no checkout, no privileges and an awkward home folder."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from lionpy.build.micropython import mpy_cross
from lionpy.build.sdk import find_sdk
from lionpy.build.variant import choose_variant, compiler
from lionpy.places import cache
from lionpy.system.board_file import load_board
from lionpy.system.schema import DEFAULT_BOARD
from tests.support.harness import ROOT, curl, write_files
from tests.support.kernels import options_for

pytestmark = pytest.mark.long  # It makes a virtual environment, and compiles.

INSTALL, CHECK_TYPES, RENEW_SCHEMA = re.findall(
    r"```sh\n(.*?)```", (ROOT / "docs/getting-started/install.md").read_text(), re.DOTALL
)
NOT_CARRIED = (
    r"apps/(?!disk-helper/|journal-|operator-agent/|update-receiver/)"
    r"|(bench|conformance|docs|models|tests|systems/webserver|\.ci)/|(tools/)?[^/]*(?<!lock)$"
)
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}

# A first compile takes minutes. So this stands in for the compiler, and answers with the checkout's
# objects for the interpreter and its libraries. LIONPY_TEST_COLD=1 does without it.
LENDER = """#!/bin/sh
for word; do [ "$last" = -o ] && output=$word; last=$word; done
lent="$HOME/lent/$(basename "${{PWD%-*}}")/$output"
[ -f "$lent" ] && exec cp "$lent" "$output"
PATH=/usr/bin:/bin exec {compiler} "$@"  # A wrapper such as ccache must not find this again.
"""
SOURCE_TREE = r"/(?:sources|patched/\w+)/([\w-]+)/"
NEVER_LENT = shutil.ignore_patterns("drivers", "services", "lib", "hosted", "frozen", "*.elf")


class User:
    def __init__(self, home):
        self.home = home
        ours = ("PYTEST_", "PYTHON", "LIONPY_CACHE", "XDG_", "MICROKIT_SDK", "VIRTUAL_ENV")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        self.env |= {"HOME": str(home), "PATH": f"{home}/venv/bin:{home}/bin:/usr/bin:/bin"}
        # Python then compiles only those modules that are used.
        self.env |= {"PIP_COMPILE": "false", "PYTHONPYCACHEPREFIX": str(home / "bytecode")}

    def start(self, line, **options):
        command = ["sh", "-ec", line]
        return subprocess.Popen(command, cwd=self.home, env=self.env, **NOBODY, **options)

    def run(self, line):
        with self.start(line, stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
        assert process.returncode == 0, output
        return output

    def take(self):
        """Make what has been put in the home folder the user's own."""
        if NOBODY:
            subprocess.run(["chown", "-R", "65534:65534", self.home], check=True)

    def serve(self, command, options):
        """Return the front page, and what lionpy said."""
        line = f"exec {command} run my-site --forward 0:80 {shlex.join(options)}"
        with self.start(line, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            try:
                said = ""
                while not (served := re.search(r"serving (\S+)\n", said)):
                    more = process.stderr.readline()
                    assert more, said
                    said += more.decode()
                return curl(served[1]).decode(), said
            finally:
                process.terminate()


def git(repository, *arguments):
    command = ["git", f"--git-dir={repository}/.git", f"--work-tree={ROOT}", *arguments]
    return subprocess.check_output(command, cwd=ROOT, text=True)


@pytest.fixture(scope="session")  # In a module's scope it would be made again for each kernel.
def user():
    """The wheel is in venv/, and the same from git in from-git/. Neither can be written."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        Path(folder).chmod(0o755)
        user = User(Path(folder, "Zoë Müller"))
        repository = user.home / "repository"
        subprocess.run(["git", "init", "-q", repository], check=True)
        git(repository, "add", "--all")
        git(repository, "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "all")
        user.tracked = git(repository, "ls-files", "-z").split("\0")[:-1]
        wheel = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
        subprocess.run([*wheel, "--wheel-dir", user.home, ROOT], check=True)
        user.take()
        user.run(INSTALL)
        user.run(f"pip install --no-deps --target from-git git+{repository.as_uri()}")
        user.run("rm -rf repository && chmod -R a-w venv from-git")
        yield user


def lend(user, kernel, *other_boards):
    """Give the user this checkout's downloads, and its objects."""
    variant = choose_variant(load_board(DEFAULT_BOARD), kernel[1], sanitize="--sanitize" in kernel)
    theirs = user.home / ".cache/lionpy"
    plan = (variant.folder / "build.ninja").read_text()
    sources = [f"sources/{name}" for name in re.findall(SOURCE_TREE, plan)]
    for name in {*sources, mpy_cross().relative_to(cache())}:
        if (cache() / name).is_file():
            (theirs / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(cache() / name, theirs / name)
        elif not (theirs / name).exists():
            unused = shutil.ignore_patterns("test", "docs", "ports", "examples", "programs")
            shutil.copytree(cache() / name, theirs / name, symlinks=True, ignore=unused)
    if variant.sdk:
        for part in ("bin", *(f"board/{each}/release" for each in (DEFAULT_BOARD, *other_boards))):
            shutil.copytree(find_sdk() / part, user.home / "sdk" / part, dirs_exist_ok=True)
        shutil.copy(find_sdk() / "VERSION", user.home / "sdk")
        user.env["MICROKIT_SDK"] = str(user.home / "sdk")
    if not os.environ.get("LIONPY_TEST_COLD"):
        lent = user.home / "lent" / variant.name
        shutil.copytree(variant.folder, lent, ignore=NEVER_LENT, dirs_exist_ok=True)
        write_files(user.home, {"bin/clang-19": LENDER.format(compiler=compiler())})
        (user.home / "bin/clang-19").chmod(0o755)
    user.take()


@pytest.mark.timeout(1800)
def test_both_installs_serve_a_page_and_compile_once_between_them(user, kernel):
    if "--board" in kernel:
        pytest.skip("installing is the same for every board")
    lend(user, kernel)
    page, said = user.serve("lionpy", kernel)
    assert "<h1>my-site</h1>" in page
    assert re.search(r"^lionpy: compiling for \S+: step \d+ of \d{3,}$", said, re.MULTILINE)

    page, said = user.serve("env PYTHONPATH=from-git python from-git/bin/lionpy", kernel)
    assert "<h1>my-site</h1>" in page
    assert "compiling" not in said


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_an_installed_lionpy_runs_a_projects_own_board_and_class(user, kernel):
    options = options_for(kernel, load_board("zcu102", ROOT / "apps/own-hardware"))
    shutil.copytree(ROOT / "apps/own-hardware", user.home / "own-hardware", dirs_exist_ok=True)
    lend(user, kernel, "zcu102")
    assert "fuses now read 0b111" in user.run(f"lionpy run own-hardware {shlex.join(options)}")


def test_another_version_has_another_build_folder(user):
    code = "from lionpy.build.variant import *; print(hosted_variant(sanitize=False).folder)"
    folder = f"PYTHONPATH=next python -c '{code}'"
    user.run("cp -a from-git next && chmod -R u+w next")
    same = user.run(folder)
    assert same == user.run(f"python -c '{code}'")
    # Neither its size nor its date shows the change.
    user.run("cd next/lionpy/carried && sed -i s/include/inclued/ lib/pd.c && touch -d @0 lib/pd.c")
    assert user.run(folder) != same


def test_the_wheel_has_every_file(user):
    with zipfile.ZipFile(*user.home.glob("*.whl")) as wheel:
        packed = {name for name in wheel.namelist() if name.startswith("lionpy/")}
    needed = [name for name in user.tracked if not re.match(NOT_CARRIED, name)]
    assert packed == {
        re.sub("^(?!lionpy/)", "lionpy/carried/", n.removeprefix("tools/")) for n in needed
    }
    assert re.fullmatch(r"lionpy \d+\.\d+\.\d+\n", user.run("lionpy --version"))
    assert "apps" in user.run(f"{RENEW_SCHEMA}cat my-site/.system.schema.json")


def test_mypy_finds_the_types(user, tmp_path):
    code = """
        import lions.http, machine
        from lions import display, fs, timer
        from microdot import Microdot
        lions.http.serve(Microdot())
        reveal_type(timer.Period(1).period_ns)
        reveal_type(machine.I2C(1).scan())
        display.Display().fill("red")
    """
    write_files(tmp_path, {"app.py": code})
    mypy = [sys.executable, "-m", "mypy", "--python-executable", user.home / "venv/bin/python"]
    found = subprocess.run(
        [*mypy, "app.py"], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ).stdout
    assert re.findall(r'Revealed type is "(.*)"', found.replace("builtins.", "")) == [
        "int",
        "list[int]",
    ]
    assert re.findall(r"app.py:(\d+): error.*\[(.*)\]$", found, re.MULTILINE) == [("8", "arg-type")]

    write_files(tmp_path, {"my-site/app/main.py": "import mqtt, time\ntime.sleep_ms(1)"})
    write_files(tmp_path, {"mypy.ini": f"[mypy]\npython_executable = {user.home}/venv/bin/python"})
    path = f"{user.home}/venv/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run(CHECK_TYPES, shell=True, cwd=tmp_path, env=environment, check=True)
