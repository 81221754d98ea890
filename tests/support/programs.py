"""lionpy's own programs, for tests that want them with no system round them."""

from dataclasses import replace

from lionpy.build.programs import build_programs
from lionpy.classes import find_classes
from lionpy.places import ROOT, scratch
from lionpy.system.program import Language, Library, Program, Role
from lionpy.wiring import updates
from lionpy.wiring.apps import APP_CONFIG, INTERPRETER

INTERPRETERS = [INTERPRETER, replace(INTERPRETER, libraries=(Library.NFS,))]
WITH_SQLITE = replace(INTERPRETER, libraries=(Library.SQLITE,))


def c_app(folder):
    return Program("app", Role.APP, APP_CONFIG, (folder,), language=Language.C)


def trusted_programs(board=None):
    """Every service, and every driver or just the board's. A build reads no configuration."""
    drivers, services = ROOT.glob("drivers/*/*.c"), set(ROOT.glob("services/*/*.c"))
    if board:  # Another board's driver may not even compile for this one's processor.
        drivers = {device.source for device in board.devices.values() if device.source}
        if board.arch.folder.name != "aarch64":
            services.remove(ROOT / "services/reset/psci.c")
    plain = [
        Program(path.relative_to(ROOT).as_posix().removesuffix(".c"), role, APP_CONFIG, (path,))
        for role, paths in ((Role.DRIVER, drivers), (Role.SERVICE, services))
        for path in sorted(paths)
    ]
    policies = find_classes()["network"].contents("wiring")["TX_POLICIES"]
    special = [updates.PROGRAM, *policies.values()]
    return list({each.name: each for each in (*plain, *special)}.values())


def built(variant, programs):
    """The bytes of each."""
    with scratch() as folder:
        build_programs(variant, programs, folder)
        return {each.name: (folder / each.file_name).read_bytes() for each in programs}
