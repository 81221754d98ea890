"""The lint that keeps includes and imports pointing down."""

import pytest

from tests.support.harness import write_files
from tools.layers import faults

SOUND = {
    "lib/queue.h": "",
    "drivers/led/led.c": '#include "lib/queue.h"\n',
    "runtime/events.h": '#include "lib/queue.h"\n#include <stdio.h>\n',
    "runtime/net/socket.h": '#include "runtime/events.h"\n',
    "posix/files.h": '#include "runtime/net/socket.h"\n',
    "micropython-port/heap.h": '#include "py/gc.h"\n#include "runtime/events.h"\n',
    "modules/a/a.h": '#include "micropython-port/heap.h"\n',
    "modules/a/a.py": "import b\n",
    "modules/b/b.py": "",
    "tools/lionpy/system/model.py": "",
    "tools/lionpy/wiring/graph.py": "from lionpy.system import model\n",
    "tools/lionpy/build/plan.py": "import lionpy.wiring.graph\n",
    "tools/lionpy/run/boot.py": "from lionpy.watch.slots import Slots\n",
    "tools/lionpy/run/panel.py": "",
    "tools/lionpy/watch/slots.py": "",
}


def found_with(tmp_path, name, text):
    return "\n".join(faults(write_files(tmp_path, SOUND | {name: text})))


def test_arrows_that_point_down_pass(tmp_path):
    assert list(faults(write_files(tmp_path, SOUND))) == []


@pytest.mark.parametrize(
    ("name", "include", "refused"),
    [
        ("lib/new.h", '"runtime/events.h"', "runtime"),
        ("drivers/led/new.c", '"runtime/events.h"', "runtime"),
        ("services/log/new.c", '"drivers/led/led.c"', "drivers"),
        ("runtime/new.c", '"micropython-port/heap.h"', "micropython-port"),
        ("runtime/new.c", '"py/obj.h"', "micropython-port"),
        ("runtime/new.c", "<extmod/vfs.h>", "micropython-port"),
        ("runtime/new.c", '"../posix/files.h"', "posix"),
        ("posix/new.c", '"py/obj.h"', "micropython-port"),
        ("micropython-port/new.c", '"modules/a/a.h"', "modules"),
    ],
)
def test_an_include_that_points_up_is_named(tmp_path, name, include, refused):
    found = found_with(tmp_path, name, f"\n#include {include}\n")
    assert f"{name}:2: " in found and f"may not include {refused}/" in found


@pytest.mark.parametrize(
    "code",
    [
        "import lionpy.build.plan",
        "from lionpy.build import plan",
        "from lionpy.build.plan import name",
        "from ..build.plan import name",
        "def late(): from lionpy.build import plan",
    ],
)
def test_an_import_that_points_up_is_named(tmp_path, code):
    found = found_with(tmp_path, "tools/lionpy/system/new.py", code)
    assert "system/new.py:1: tools/lionpy/build/plan.py: system may not import build" in found


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("runtime/new.c", '#include "runtime/net/socket.h"'),
        ("modules/b/new.c", '#include "modules/a/a.h"'),
        ("modules/b/b.py", "import a"),
        ("tools/lionpy/watch/new.py", "from lionpy.run import panel"),
    ],
)
def test_a_cycle_between_folders_is_named(tmp_path, name, text):
    found = found_with(tmp_path, name, text)
    assert "a cycle" in found and f"{name}:1: " in found


def test_a_classs_file_may_import_run_while_only_its_emulation_reaches_it(tmp_path):
    led = {
        "drivers/led/device_class.py": "",
        "drivers/led/emulation.py": "from . import cable",
        "drivers/led/cable.py": "from . import plug",
        "drivers/led/plug.py": "from lionpy.run import panel",
    }
    assert list(faults(write_files(tmp_path, SOUND | led))) == []
    found = found_with(tmp_path, "drivers/led/device_class.py", "from . import cable")
    assert "plug.py:1: tools/lionpy/run/panel.py: wiring may not import run" in found


def test_a_new_package_must_be_given_a_layer(tmp_path):
    assert "give a layer to extra" in found_with(tmp_path, "tools/lionpy/extra/new.py", "")
