"""Asks an apt of our own what a list of packages needs. It checks Debian's signature."""

import contextlib
import datetime
import difflib
import email
import email.utils
import hashlib
import os
import re
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from lionpy.build.debian.package import MAIN, SECURITY, Package, archive_of
from lionpy.build.sources import debian_mirrors
from lionpy.download import TIMEOUT_S
from lionpy.messages import UserError, say
from lionpy.packages import install_command
from lionpy.places import cache, locked, program

SUITE, RELEASE = "trixie", "Debian 13"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
ARCHIVES = {SUITE: MAIN, f"{SUITE}-updates": MAIN, f"{SUITE}-security": SECURITY}

# The machine's own settings could turn the checks off, pin versions, or run its hooks.
_SETTINGS = """\
Dir::Etc { Main "/dev/null"; Parts "/dev/null"; SourceParts "/dev/null"; };
Dir::Etc { Preferences "/dev/null"; PreferencesParts "/dev/null"; };
Dir::State::status "/dev/null";
APT { Architecture "arm64"; Architectures { "arm64"; }; };
APT { Install-Recommends "false"; Immediate-Configure "false"; Cmd::Pattern-Only "true"; };
Acquire::Languages "none";
"""


class ResolutionError(Exception):
    """It holds what is wrong with a list, and then the fix."""


def _keyring() -> str:
    path = os.path.abspath(os.environ.get("LIONPY_DEBIAN_KEYRING") or KEYRING)
    if not os.path.isfile(path):
        command = install_command(["debian-archive-keyring"])
        raise UserError(f"Debian's keys are not at {path}; on Debian, run: {command}")
    return path


def _has(mirror: str, suite: str) -> bool:
    """Any failure but a plain "no" is left for apt to meet, and to explain."""
    request = urllib.request.Request(f"{mirror}/dists/{suite}/InRelease", method="HEAD")
    try:
        urllib.request.urlopen(request, timeout=TIMEOUT_S).close()
    except urllib.error.HTTPError as error:
        return error.code != 404
    except (OSError, ValueError) as error:
        return not isinstance(getattr(error, "reason", None), FileNotFoundError)
    return True


def _sources() -> str:
    if not debian_mirrors():
        raise UserError("apt knows no Debian mirror; name one in LIONPY_DEBIAN_MIRROR")
    keyring, lines = _keyring(), ""
    for suite, archive in ARCHIVES.items():
        mirror = debian_mirrors(archive)[0]
        if suite == SUITE or _has(mirror, suite):
            lines += f"deb [signed-by={keyring}] {mirror} {suite} main\n"
        else:
            say(f"warning: {mirror} has no {suite}, so its fixes are left out")
    return lines


def _network_settings() -> str:
    """Such as the machine's proxy."""
    command = [program("apt-config", package="apt"), "dump", "Acquire::http", "Acquire::https"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


class Apt:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _run(self, tool: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        settings = {
            "Dir::Etc::SourceList": self._folder / "sources.list",
            "Dir::State": self._folder,
            "Dir::Cache": self._folder,
            "Dir::Log": self._folder,
            "APT::Sandbox::User": "root",  # apt's own user cannot reach the cache
        }
        options = [f"-o{name}={value}" for name, value in settings.items()]
        command = [program(tool, package="apt"), *options, *arguments]
        environment = os.environ | {"APT_CONFIG": str(self._folder / "apt.conf"), "LC_ALL": "C"}
        return subprocess.run(
            command, env=environment, capture_output=True, errors="replace", check=False
        )

    def update(self, sources: str) -> None:
        for part in ("lists/partial", "archives/partial"):
            (self._folder / part).mkdir(parents=True, exist_ok=True)
        (self._folder / "sources.list").write_text(sources)
        (self._folder / "apt.conf").write_text(_SETTINGS + _network_settings())
        done = self._run("apt-get", "-qq", "--error-on=any", "update")
        if done.returncode != 0:
            raise UserError(f"apt could not get and verify Debian's index:\n{done.stderr.strip()}")

    def _date(self, archive: str) -> datetime.date:
        suites = [suite for suite, its_archive in ARCHIVES.items() if its_archive == archive]
        files = (path for each in suites for path in self._folder.glob(f"lists/*_{each}_InRelease"))
        dates = (re.findall(r"^Date: (.*)", path.read_text(), re.MULTILINE)[0] for path in files)
        return max(email.utils.parsedate_to_datetime(each).date() for each in dates)

    def _check_names(self, names: Sequence[str]) -> None:
        """apt would take "NAME-" for a removal, and choose for itself among those that provide."""
        known = self._run("apt-cache", "pkgnames").stdout.split()
        for name in sorted(set(names) - set(known)):
            close = difflib.get_close_matches(name, known, n=1)
            fix = f'did you mean "{close[0]}"?' if close else "find its name with `apt search`"
            raise ResolutionError(f'{RELEASE} has no package "{name}" for arm64', fix)

    def _described(self, versions: dict[str, str]) -> list[Package]:
        shown = self._run("apt-cache", "show", *(f"{n}={v}" for n, v in versions.items())).stdout
        records = map(email.message_from_string, shown.strip().split("\n\n"))
        by_name = {each["Package"]: each for each in records}
        archives = {archive_of(each["Filename"]) for each in by_name.values()}
        dates = {archive: self._date(archive) for archive in archives}
        return [
            Package(
                name=name,
                version=record["Version"],
                source=record.get("Source", name).split()[0],
                date=dates[archive_of(record["Filename"])],
                size=int(record["Size"]),
                path=record["Filename"],
                sha256=record.get("SHA256", ""),
            )
            for name, record in sorted(by_name.items())
        ]

    def closure(self, names: Sequence[str]) -> list[Package]:
        """The packages, and all that they depend on, by name."""
        self._check_names(names)
        done = self._run("apt-get", "--simulate", "install", "--", *names)
        if done.returncode != 0:
            reasons = re.findall(r"^ +(\S.*(?:Depends|Conflicts|Breaks): .*)", done.stdout, re.M)
            what = f"apt cannot install these together: {'; '.join(reasons) or done.stderr.strip()}"
            raise ResolutionError(what, "leave one out, or give it an app of its own")
        try:
            return self._described(dict(re.findall(r"^Inst (\S+) \((\S+)", done.stdout, re.M)))
        except ValidationError as error:
            first = error.errors()[0]
            what = f"the mirror's index has a bad {first['loc'][0]}: {first['input']!r}"
            raise UserError(what) from None


@contextlib.contextmanager
def updated_apt() -> Iterator[Apt]:
    """Its lists are in the cache. The machine's own lists and packages stay as they are."""
    sources = _sources()
    folder = cache("debian", f"apt-{hashlib.sha256(sources.encode()).hexdigest()[:12]}")
    with locked(folder):
        apt = Apt(folder)
        apt.update(sources)
        yield apt
