"""`os`, `os.path`, `pathlib`, `shutil`, `glob` and `tempfile`."""

import pytest

from tests.support.harness import lionpy, write_files
from tests.support.oracle import assert_as_cpython


def test_a_stat_result_is_still_a_tuple(board):
    board.execute("""
import json, os, sys, vfs
with open("/m.py", "w") as file: file.write("x = 1")
status = os.stat("/m.py")
plain = tuple(status)
class Mirror:
    def mount(self, *_): pass
    def stat(self, path): return os.stat(path)
    def open(self, path, mode): return open(path, mode)
vfs.mount(Mirror(), "/mirror")
sys.path[:] = ["/mirror"]
import m
os.remove("/m.py")
""")
    assert board.value("m.x, status.st_size, status[6:7], status.index(5)") == (1, 5, (5,), 6)
    same = "status == plain, plain == status, isinstance(status, tuple), status + () == () + status"
    same += ", repr(status) == repr(plain), json.dumps(status) == json.dumps(plain)"
    same += ", hash(status) == hash(plain), '%d' * 10 % status == '%d' * 10 % plain"
    assert board.value(same) == (True,) * 8


def test_a_file_can_be_written_in_the_home_folder(board):
    board.execute("import os, pathlib; (pathlib.Path.home() / 'note.txt').write_text('kept')")
    assert board.value("open(os.path.expanduser('~/note.txt')).read()") == "kept"
    board.execute("os.remove('/note.txt')")


@pytest.mark.long
def test_the_home_folder_is_on_the_disk_if_there_is_one(script, tmp_path_factory):
    card = tmp_path_factory.mktemp("card") / "card.img"
    lionpy("disk", "create", card)
    assert script("import os; print(os.getenv('HOME'))", "--disk", card).stdout == b"/disk\n"


@pytest.mark.long
def test_the_system_file_sets_the_environment(kernel, tmp_path):
    system = "[apps.a]\nsource = 'a'\nenv = { BROKER = 'a=b é', EMPTY = '', HOME = '/a' }\n"
    main = """
        import os
        os.putenv("MORE", "1")
        print(os.getenv("BROKER"), os.getenv("NONE"), os.getenv("NONE", default=2), os.listdir())
        print(sorted(os.environ), os.path.expanduser("~"))
    """
    write_files(tmp_path, {"system.toml": system, "a/main.py": main})
    assert lionpy("run", tmp_path, *kernel).stdout.decode().splitlines() == [
        "a=b é None 2 ['main.py']",
        "['BROKER', 'EMPTY', 'HOME', 'MORE'] /a",
    ]
    write_files(tmp_path, {"system.toml": system.replace("BROKER", "'A=B'")})
    assert "system.toml:3" in lionpy("run", tmp_path, *kernel).stderr


LIBRARIES = """
import glob, os, os.path, shutil, tempfile
from pathlib import Path

def tree(top):
    return sorted((folder, sorted(names), sorted(files)) for folder, names, files in os.walk(top))

def names(paths):
    return sorted(map(str, paths))

def temporary_file():
    with tempfile.NamedTemporaryFile("w+", suffix=".txt") as file:
        print("é", file=file)
        file.seek(0)
        seen = list(file), os.path.exists(file.name), file.name[-4:]
    return seen, os.path.exists(file.name)

def replaced():
    with tempfile.NamedTemporaryFile(dir="top", delete=False) as file:
        file.write(b"new")
    os.replace(file.name, "top/a.txt")
    return Path("top/a.txt").read_bytes()

def temporary_folder():
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "a").write_text("a")
        seen = os.listdir(folder)
    return seen, os.path.exists(folder)

def spooled(mode, piece):
    with tempfile.SpooledTemporaryFile(5, mode) as file:
        file.writelines([piece] * 4)
        file.seek(0)
        return file.read()

def compute(expression):
    return eval(expression)
"""

STEPS = """
os.makedirs("top/b/c")
os.makedirs("top/b/c")
os.makedirs(Path("top/b/c/"), exist_ok=True)
os.makedirs("")
Path("top/a.txt").write_text("é")
os.makedirs("top/a.txt", exist_ok=True)
Path("top/b/d.csv").touch()
Path("top/b/d.csv").touch(exist_ok=False)
Path("top/e/f").mkdir(parents=True)
tree("top")
[each[0] for each in os.walk("top/b", topdown=False)]
sorted((each.path, each.is_dir()) for each in os.scandir("top"))
[os.path.exists(each) for each in ("", "top/", "top/a.txt", "top/a.txt/", "top/\\0")]
os.path.isdir(""), os.path.getsize(Path("top/a.txt")), os.path.ismount("/"), os.path.ismount("top")
os.path.samefile("top/a.txt", "top/./a.txt"), os.path.samefile("top/b", "top/e")
(Path("top") / "b/new").resolve().is_relative_to(Path("top").resolve())
(Path("top") / "../new").resolve().is_relative_to(Path("top").resolve())
isinstance(Path(), os.PathLike), isinstance("", os.PathLike), os.fspath(Path("a//b"))
os.stat(None)
open("top/a\\0b", "w")
names(Path("top").rglob("*")), names(Path("top").glob("*/*.csv")), names(Path("top").iterdir())
names(Path("top").glob("b/d.csv"))
sorted(glob.glob("top/**/*.*", recursive=True))
shutil.copy("top/a.txt", "top/b")
shutil.copy("top/a.txt", "top/a.txt")
shutil.copy("top/a.txt", "top/absent/")
shutil.copytree("top", "twin", ignore=shutil.ignore_patterns("*.csv")), tree("twin")
shutil.move("twin/b", "twin/e"), Path("twin/e/b/a.txt").read_text()
shutil.rmtree("twin"), os.path.exists("twin")
shutil.rmtree("twin")
shutil.disk_usage(".").free > 0
os.removedirs("top/e/f"), tree("top")
temporary_file()
replaced()
temporary_folder()
spooled("w+b", b"ab"), spooled("w+", "é\\n")
""".strip().splitlines()


def test_the_libraries_act_as_cpythons(script, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("host"))
    assert_as_cpython(script, LIBRARIES, [(step,) for step in STEPS])


@pytest.mark.long
def test_a_copy_onto_another_spelling_of_its_name_is_refused_on_fat(script, tmp_path_factory):
    card = tmp_path_factory.mktemp("card") / "card.img"
    lionpy("disk", "create", card)
    code = """
        import shutil
        for folder in "", "/disk":
            open(f"{folder}/a.txt", "w").close()
            try:
                for _ in range(2):
                    shutil.copy(f"{folder}/a.txt", f"{folder}/A.txt")
                print(shutil.move(f"{folder}/A.txt", "/disk/moved"))
            except shutil.SameFileError:
                print("same")
    """
    assert script(code, "--disk", card).stdout == b"/disk/moved\nsame\n"
