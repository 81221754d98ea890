"""Chooses which of the packages' files go into the image."""

import posixpath
from collections.abc import Iterable

from lionpy.build.debian.package import Package
from lionpy.build.debian.tree import Tree, is_within
from lionpy.build.debian.unpacking import entries_of
from lionpy.system.files import matches

WRITABLE = ("/var", "/run", "/srv", "/tmp", "/home")
MADE_BY_THE_BOARD = ("/dev", "/proc")
PROGRAM_FOLDERS = ("/usr/bin", "/usr/sbin", "/usr/games", "/usr/libexec")
# What is for people, for compilers, or for programs that a board does not run.
UNWANTED = """
    /boot /dev /proc /rom /root /sys
    /etc/apparmor.d /etc/bash_completion.d /etc/cron.* /etc/default /etc/init /etc/init.d
    /etc/logcheck /etc/logrotate.d /etc/pam.d /etc/systemd /etc/ufw
    /usr/include /usr/lib/debug /usr/lib/*/pkgconfig /usr/lib/*.a /usr/lib/mime /usr/lib/systemd
    /usr/lib/sysusers.d /usr/lib/tmpfiles.d /usr/lib/udev
    /usr/share/applications /usr/share/apport /usr/share/bash-completion /usr/share/binfmts
    /usr/share/bug /usr/share/doc /usr/share/doc-base /usr/share/fish /usr/share/gdb
    /usr/share/icons /usr/share/info /usr/share/initramfs-tools /usr/share/lintian
    /usr/share/locale /usr/share/man /usr/share/menu /usr/share/metainfo /usr/share/pixmaps
    /usr/share/pkgconfig /usr/share/vim/addons /usr/share/vim/registry /usr/share/zsh/vendor-*
""".split()


def _is_wanted(tree: Tree, path: str, exclude: list[str], verdicts: dict[str, bool]) -> bool:
    """`verdicts` remembers those of folders."""
    if path not in verdicts:
        folder = posixpath.dirname(path)
        verdicts[path] = (
            path == "/"
            or (
                _is_wanted(tree, folder, exclude, verdicts)
                and (
                    folder != "/" or tree.entries[path].content is None
                )  # The root is the RAM disk.
                and not matches(path[1:], (*UNWANTED, *exclude))
            )
        )
    return verdicts[path]


def add_packages(
    tree: Tree, packages: list[Package], named: list[str], exclude: list[str]
) -> set[str]:
    """Return the paths of what the user asked for: the named packages, and their siblings."""
    sources = {each.source for each in packages if each.name in named}
    offered = set()
    for package in packages:
        paths = {tree.add(path, entry) for path, entry in entries_of(package)}
        offered |= paths if package.source in sources else set()
    verdicts: dict[str, bool] = {}
    return {p for p in offered if p in tree.entries and _is_wanted(tree, p, exclude, verdicts)}


def _is_data(tree: Tree, path: str) -> bool:
    entry = tree.entries[path]
    is_program = entry.is_executable and is_within(path, *PROGRAM_FOLDERS)
    return not entry.target and not entry.is_elf and not is_program


def _with_folders(paths: Iterable[str]) -> set[str]:
    found = set[str]()
    for path in paths:
        while path not in found:
            found.add(path)
            path = posixpath.dirname(path)
    return found


def choose(tree: Tree, offered: set[str], used: Iterable[str]) -> set[str]:
    """The data among what is offered, the links to that, and all that the used paths need."""
    kept = {path for path in offered if _is_data(tree, path)}
    for path in used:
        end, links = tree.walk(path)
        # "A/../B" leads nowhere without A.
        passed = (tree.resolve(path[:at]) for at in range(len(path)) if path.startswith("/..", at))
        kept |= {end, *links, *passed} & tree.entries.keys()
    ends = _with_folders(kept)
    for path in (each for each in offered if tree.entries[each].target):
        end, links = tree.walk(path)
        may_be_made = end not in tree.entries and is_within(end, *WRITABLE, *MADE_BY_THE_BOARD)
        if (end in ends and not tree.entries[end].target) or may_be_made:
            kept |= set(links)
    return _with_folders(kept)
