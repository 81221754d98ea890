"""Our patches to lwIP, in a program of its own on the host."""

import subprocess

import pytest

from lionpy.build.third_party import dependencies
from lionpy.build.variant import compiler
from tests.support.harness import ROOT, write_files

# Our options, less what leads into the port.
OPTIONS = """
    #include "third_party/lwip/lwipopts.h"
    #undef MEMCPY
    #undef MEM_CUSTOM_ALLOCATOR
    #undef MEM_CUSTOM_MALLOC
    #undef MEM_CUSTOM_CALLOC
    #undef MEM_CUSTOM_FREE
    #undef LWIP_HOOK_FILENAME
    #define MEM_LIBC_MALLOC 1
    #define LWIP_HOOK_ICMP_INPUT(message)
    #define LWIP_HOOK_ICMP6_INPUT(message)
"""
PLATFORM = "#include <stdlib.h>\n#define LWIP_RAND() rand()\n"
CLOCK = "unsigned sys_now(void) { return 0; }"


@pytest.fixture(scope="module")
def lwip(compile_c, tmp_path_factory):
    files = {"lwipopts.h": OPTIONS, "arch/cc.h": PLATFORM, "clock.c": CLOCK}
    folder = write_files(tmp_path_factory.mktemp("lwip"), files)
    library = dependencies()["lwip"]
    flags = ["-fsanitize=address", "-D_GNU_SOURCE", f"-I{folder}", *library.flags]
    sources = [path for path in library.sources() if path.parent.name != "mdns"]
    command = [compiler(), "-c", "-w", f"-I{ROOT}", f"-I{ROOT}/hosted/include", *flags]
    subprocess.run([*command, "clock.c", *sources], cwd=folder, check=True)
    return compile_c("network/lwip.c", *flags, *folder.glob("*.o"))


@pytest.mark.long
def test_tcp_options_are_never_read_past_their_end(lwip):
    """Linux also answers a SYN whose last option is cut short."""
    assert int(subprocess.check_output([lwip])) == 256


def test_no_timer_is_quicker_than_two_a_second(lwip):
    assert int(subprocess.check_output([lwip, "timers"])) == 500
