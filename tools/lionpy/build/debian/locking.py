"""Keeps a system's lock file in step with the packages that its apps name."""

import functools
from collections.abc import Iterator, Mapping

from lionpy.build.debian.apt import RELEASE, ResolutionError, updated_apt
from lionpy.build.debian.lock import Closure, DamagedLockError, Lock, read_lock, write_lock
from lionpy.messages import say
from lionpy.system.model import System
from lionpy.system.problems import Problem

Wanted = Mapping[str, list[str]]  # by app, and sorted


def _resolved(system: System, wanted: Wanted, old: Lock) -> Lock:
    """A package that has not changed keeps its line."""
    known = {each.sha256: each for closure in old.values() for each in closure.packages}
    lock = {}
    with updated_apt() as apt:
        closure_of = functools.cache(apt.closure)  # Apps often name the same packages.
        for app, names in wanted.items():
            try:
                packages = [known.get(each.sha256, each) for each in closure_of(tuple(names))]
            except ResolutionError as error:
                raise system.refusal(Problem(("apps", app, "packages"), *error.args)) from None
            lock[app] = Closure(named=names, packages=packages)
    return lock


def _versions(lock: Lock, app: str) -> dict[str, str]:
    return {each.name: each.version for each in lock[app].packages} if app in lock else {}


def _changes(old: Lock, new: Lock) -> Iterator[str]:
    for app in sorted(old.keys() | new.keys()):
        before, after = _versions(old, app), _versions(new, app)
        if not before or not after:
            yield f"{app}: {'added' if after else 'removed'} {len(before or after)} packages"
            continue
        for name in sorted({name for name, _ in before.items() ^ after.items()}):
            yield f"{app}: {name} {before.get(name, '(new)')} -> {after.get(name, '(removed)')}"


def _save(system: System, old: Lock, resolved: Lock) -> Lock:
    """An app that is not for Linux on this board may be on another, so it keeps its packages."""
    assert system.lock_file
    names = {app.name for app in system.own_apps}
    new = {app: closure for app, closure in old.items() if app in names} | resolved
    if new != old:
        write_lock(system.lock_file, new)
        say("\n  ".join([f"wrote {system.lock_file}", *_changes(old, new)]))
    return new


def locked_packages(system: System, wanted: Wanted) -> Lock:
    """apt is asked only about the lists that the lock file lacks."""
    assert system.lock_file
    lock = read_lock(system.lock_file)
    stale = {
        app: each for app, each in wanted.items() if app not in lock or lock[app].named != each
    }
    for app, names in stale.items():
        reason = "have changed" if app in lock else f"are not in {system.lock_file.name}"
        say(f'the packages of app "{app}" {reason}: resolving {", ".join(names)} in {RELEASE}')
    return _save(system, lock, _resolved(system, stale, lock)) if stale else lock


def refresh_lock(system: System, wanted: Wanted) -> None:
    assert system.lock_file
    try:
        old = read_lock(system.lock_file)
    except DamagedLockError:
        say(f"{system.lock_file} is damaged, and will be replaced")
        old = {}
    if _save(system, old, _resolved(system, wanted, old)) == old:
        say(f"{system.lock_file} has the current versions of {RELEASE}")
