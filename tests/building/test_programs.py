"""The build makes whatever program it is given, from no more than that program needs."""

import subprocess
from dataclasses import replace

import pytest

from lionpy.build.programs import build_programs
from lionpy.build.variant import hosted_variant
from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.places import program
from lionpy.system.program import Program, Role
from tests.support.harness import write_files
from tests.support.programs import c_app

SERVICE = {
    "include/config.h": "#include <stdint.h>\ntypedef struct { uint32_t step; } adder_config_t;",
    "here/main.c": """
        #include "lib/pd.h"
        #include "config.h"
        uint32_t add(uint32_t step);
        void init(void) { add(((const adder_config_t *)PD_CONFIG)->step); }
        void notified(microkit_channel channel) { (void)channel; }
    """,
    "there/add.c": "unsigned total;\nunsigned add(unsigned step) { return total += step; }",
}


def symbols(variant, wanted, folder):
    build_programs(variant, [wanted], folder)
    command = [program("nm", package="binutils"), "-j", "--defined-only", folder / wanted.file_name]
    return set(subprocess.check_output(command, text=True).split())


@pytest.fixture
def adder(tmp_path):
    write_files(tmp_path, SERVICE)
    config = Header(tmp_path / "include/config.h").structure("adder_config_t")
    sources = (tmp_path / "here/main.c", tmp_path / "there")
    return Program("adder", Role.SERVICE, config, sources, (tmp_path / "include",))


def test_a_program_may_have_sources_in_several_places(adder, tmp_path):
    assert {"init", "add", "total"} <= symbols(hosted_variant(sanitize=True), adder, tmp_path)


def test_two_programs_of_one_name_are_refused(adder, tmp_path):
    other = replace(adder, sources=adder.sources[:1])
    with pytest.raises(UserError, match='two different programs are named "adder"'):
        build_programs(hosted_variant(sanitize=True), [adder, other], tmp_path)


def test_a_c_app_links_only_what_it_calls(tmp_path):
    """So it is also free to use the names that the rest has."""
    code = """
        #include <stdio.h>
        int f_open(void) { return 0; }
        int disk_read(void) { return 0; }
        int main(void) { return puts("hello") + f_open() + disk_read(); }
    """
    app = c_app(write_files(tmp_path / "app", {"main.c": code}))
    linked = symbols(hosted_variant(sanitize=True), app, tmp_path)
    assert "__lions_call_writev" in linked
    unwanted = ("mp_", "lfs", "f_mount", "mbedtls_ssl", "llhttp", "nfs_")
    assert [name for name in linked if name.startswith(unwanted)] == []
