"""Gives each app that is a program for Linux its packages, its placed files and its bundle."""

import contextlib
import os
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from lionpy.build.debian.locking import Wanted, locked_packages
from lionpy.build.debian.package import Package
from lionpy.build.debian.tree import BASE_LINKS, ELF_MAGIC, FOLDER, Entry, Tree, is_within
from lionpy.build.debian.unpacking import fetch
from lionpy.build.linux.binary import ProgramError
from lionpy.build.linux.choosing import add_packages, choose
from lionpy.build.linux.command import SOURCE, find_program, places_for
from lionpy.build.linux.entries import SEED, bundle_entries
from lionpy.build.linux.libraries import LOADER_PACKAGES, Libraries
from lionpy.build.linux.placing import place_files
from lionpy.build.zones import wanted_zones, zone_file
from lionpy.messages import say
from lionpy.system.files import BUNDLE_BYTES_MAX, BUNDLE_ENTRIES_MAX, PATH_BYTES_MAX
from lionpy.system.model import App, System
from lionpy.system.problems import Problem
from lionpy.system.roots import each_certificate
from lionpy.system.values import format_size

FOLDERS = ("/etc", "/tmp", "/run", "/var/tmp", "/var/log", "/home/app")
ROOTS_FILE, OPENSSL_ROOTS_FILE = "/etc/ssl/certs/ca-certificates.crt", "/usr/lib/ssl/cert.pem"


@contextlib.contextmanager
def _blaming_command(app: App, system: System) -> Iterator[None]:
    try:
        yield
    except ProgramError as error:
        raise system.refusal(Problem(("apps", app.name, "command"), *error.args)) from None


def _own_entry(file: Path | bytes) -> Entry:
    if isinstance(file, bytes):
        return Entry(file)
    if file.is_dir():
        return FOLDER
    with file.open("rb") as opened:
        return Entry(file, is_elf=opened.read(len(ELF_MAGIC)) == ELF_MAGIC)


def _add_source(tree: Tree, app: App) -> set[str]:
    """At /rom, and its etc/ over the packages' own. Return the paths."""
    paths = set()
    for name, file in app.source_files.items():
        entry = _own_entry(file)
        paths.add(tree.add(f"{SOURCE}/{name}", entry))
        if name.startswith("etc/"):
            paths.add(tree.add(f"/{name}", entry))
    return paths


def _add_granted(tree: Tree, app: App, system: System) -> set[str]:
    """What every app has, and what this one's keys give it. Return the paths."""
    entries = dict.fromkeys(FOLDERS, FOLDER)
    for name in wanted_zones(app, system):
        entries[f"/usr/share/zoneinfo/{name}"] = Entry(zone_file(name))
    if app.roots:
        text = "".join(map(ssl.DER_cert_to_PEM_cert, each_certificate(app.roots)))
        entries |= {ROOTS_FILE: Entry(text.encode()), OPENSSL_ROOTS_FILE: Entry(target=ROOTS_FILE)}
    return {tree.add(path, entry) for path, entry in entries.items()}


def _packages_for(app: App) -> list[str]:
    """Those that it names, and the C library of a program of its own, which is checked here."""
    tree, word, names = Tree(), app.settings.command[0], set(app.settings.packages)
    _add_source(tree, app)
    try:
        interpreter = find_program(tree, word)[1].interpreter
    except ProgramError:
        if not names or all(is_within(tree.resolve(p), SOURCE) for p in places_for(tree, word)):
            raise
    else:
        names |= {LOADER_PACKAGES[interpreter]} if interpreter in LOADER_PACKAGES else set()
    return sorted(names)


def wanted_packages(system: System) -> Wanted:
    """It downloads nothing."""
    wanted = {}
    for app in (each for each in system.apps if each.is_linux):
        with _blaming_command(app, system):
            wanted[app.name] = _packages_for(app)
    return {name: packages for name, packages in wanted.items() if packages}


def _with_plugins(libraries: Libraries, tree: Tree, offered: set[str]) -> Libraries:
    for path in sorted(each for each in offered if tree.entries[each].is_elf):
        try:
            libraries = libraries.with_plugin(path)
        except ProgramError as error:
            if is_within(path, SOURCE):
                say(f"warning: the program cannot open {path}: {error.args[0]}")
    return libraries


def _size(file: Path | bytes) -> int:
    return len(file) if isinstance(file, bytes) else file.stat().st_size * file.is_file()


def _check_sizes(app: App, files: Mapping[str, Path | bytes]) -> Iterator[Problem]:
    place, fix = ("apps", app.name, "packages"), "leave some out with `exclude`"
    total = sum(map(_size, files.values()))
    if total > BUNDLE_BYTES_MAX or len(files) > BUNDLE_ENTRIES_MAX:
        limit = f"{format_size(BUNDLE_BYTES_MAX)} and {BUNDLE_ENTRIES_MAX:,} files"
        what = f"the packages bring the app to {total:,} bytes in {len(files):,} files"
        yield Problem(place, f"{what}, and the limit is {limit}", fix)
    for name in (each for each in files if len(os.fsencode(each)) > PATH_BYTES_MAX):
        yield Problem(place, f"the path {name[:100]}... has over {PATH_BYTES_MAX} bytes", fix)
    seeded = sum(_size(file) for name, file in files.items() if is_within(name, SEED))
    if seeded > app.settings.ramdisk:
        what = f"the packages put {seeded:,} bytes on a RAM disk of {app.settings.ramdisk:,}"
        yield Problem(("apps", app.name, "ramdisk"), what, f"raise ramdisk, or {fix}")


def _with_program(app: App, system: System, packages: list[Package]) -> App:
    tree, settings = Tree(), app.settings
    offered = add_packages(tree, packages, settings.packages, settings.exclude)
    offered |= _add_granted(tree, app, system)
    offered = (offered | _add_source(tree, app)) & tree.entries.keys()
    libraries = Libraries(tree, *find_program(tree, settings.command[0]), settings.env)
    libraries = _with_plugins(libraries, tree, offered)
    placed = place_files(libraries.binaries)
    for file in placed:
        tree.add(file.path, Entry(file.stand_in))
    own_link = tree.add("/proc/self/exe", Entry(target=placed[0].path))
    # An argument may be a script among the programs, or an example among the documents.
    arguments = [w for w in settings.command if (f := tree.file_at(w)) and not f.is_elf]
    used = [*libraries.used, *BASE_LINKS, own_link, *(w for w in arguments if w.startswith("/"))]
    entries = bundle_entries(tree, choose(tree, offered, used), [placed[0].path, *settings.command])
    files = {**app.files, **entries}
    for problem in _check_sizes(app, files):
        raise system.refusal(problem)
    hashes = tuple(each.sha256 for each in packages)
    return replace(app, files=files, placed=placed, package_hashes=hashes)


def with_programs(system: System) -> System:
    wanted = wanted_packages(system)
    lock = locked_packages(system, wanted) if wanted else {}
    fetch(list(dict.fromkeys(each for name in wanted for each in lock[name].packages)))
    apps = []
    for app in system.apps:
        with _blaming_command(app, system):
            packages = lock[app.name].packages if app.name in wanted else []
            apps.append(_with_program(app, system, packages) if app.is_linux else app)
    return replace(system, apps=apps)
