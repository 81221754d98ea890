"""`lionpy lock`: moves a system's packages to Debian's current versions."""

from argparse import Namespace

from lionpy.build.debian.locking import refresh_lock
from lionpy.build.linux.app import wanted_packages
from lionpy.messages import UserError
from lionpy.system.targets import Request, read_target


def lock(options: Namespace) -> int:
    system = read_target(options.target, Request(options.board))
    if not (wanted := wanted_packages(system)):
        raise UserError(f"no app of {options.target} has `packages`, so there is nothing to lock")
    refresh_lock(system, wanted)
    return 0
