"""The built-in modules as a whole. Each has tests of its own elsewhere."""

from lionpy.build.micropython import frozen_modules
from tests.support.snippets import assert_programs_as_cpython, programs_in


def test_everyday_jobs_fit_in_the_default_heap_together(script):
    assert_programs_as_cpython(script, programs_in("standard_library"))


def test_every_frozen_module_imports_and_none_is_loaded_before(script):
    paths = (path.removesuffix(".py").removesuffix("/__init__") for path in frozen_modules())
    names = sorted(path.replace("/", ".") for path in paths)
    done = script(f"""
import sys
print(list(sys.modules))
import sqlite3  # Only a script that names it has SQLite.
for name in {names}:
    sys.modules.clear()
    __import__(name)
print("imported")
""")
    assert done.stdout.decode().split() == ["[]", "imported"], done.stdout.decode() + done.stderr
