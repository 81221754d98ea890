"""Fetches a dependency once, checks it against its pin, and keeps it in the cache."""

import hashlib
import http.client
import urllib.request
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from lionpy.download import TIMEOUT_S, sha256_of
from lionpy.messages import say
from lionpy.places import cache, locked, scratch
from lionpy.system.dependencies import archives, circuitpython, mip, pypi
from lionpy.system.dependencies.keys import Dependency
from lionpy.system.dependencies.tree import DependencyError, Tree, copy_at_most
from lionpy.system.files import BUNDLE_BYTES_MAX


def _get(url: str, target: Path) -> Path:
    if not url.startswith(("http://", "https://")):
        raise DependencyError(f"it names {url}, which is not an http address", "do not use it")
    try:
        encoded = quote(url, safe="%/:?#[]@!$&'()*+,;=")
        with urllib.request.urlopen(encoded, timeout=TIMEOUT_S) as reply:
            copy_at_most(reply, target, BUNDLE_BYTES_MAX)
            if reply.length:
                raise OSError("the server stopped early")
    except (OSError, ValueError, http.client.HTTPException) as error:
        what = f"could not download {url} ({getattr(error, 'reason', error)})"
        raise DependencyError(what, "check the address and the network") from None
    return target


def _check_pin(pinned: str | None, actual: str, of: str = "it") -> None:
    fix = f'if you trust what is there now, write sha256 = "{actual}"'
    if pinned is None:
        raise DependencyError("it is not pinned", fix)
    if pinned != actual:
        raise DependencyError(f"the SHA-256 of {of} is not the pinned one; it was not used", fix)


def _mention(dependency: Dependency, needs: list[str]) -> None:
    if needs := [name for name in needs if circuitpython.is_needed(name, dependency.origin)]:
        say(f"{dependency.origin} asks for {', '.join(needs)}: list those that the app needs too")


def _from_source_archive(dependency: Dependency, url: str, work: Path, tree: Tree) -> Path:
    address = urlsplit(url)
    path = Path(unquote(address.path))
    archive = path if address.scheme == "file" else _get(url, work / "download")
    if dependency.sha256:
        _check_pin(dependency.sha256, sha256_of(archive), path.name)
    archives.unpack(archive, path.name, tree)
    _mention(dependency, pypi.needs_of_source(tree.top))
    if dependency.part:
        return tree.choose(dependency.part)
    (modules := work / "modules").mkdir()
    for module in pypi.modules_of_source(tree.top):
        tree.choose(str(module.relative_to(tree.top))).rename(modules / module.name)
    return modules


def _from_pypi(dependency: Dependency, work: Path, tree: Tree) -> Path:
    found = pypi.find(dependency.origin, work)
    if isinstance(found, str):
        return _from_source_archive(dependency, found, work, tree)
    if dependency.sha256:
        _check_pin(dependency.sha256, sha256_of(found), found.name)
    archives.unpack(found, found.name, tree)
    _mention(dependency, pypi.needs_of_wheel(found))
    return tree.choose(dependency.part)


def _from_listing(dependency: Dependency, listing: Path, tree: Tree) -> None:
    """A listing's own hash would not pin its files, so the pin covers them too."""
    files, needs = mip.read_listing(dependency.origin, listing.read_bytes())
    digests = [sha256_of(listing)]
    for name, url in files:
        file = _get(url, listing.with_name("listed"))
        digests.append(sha256_of(file))
        with file.open("rb") as data:
            tree.add(name, data)
    whole = hashlib.sha256("".join(f"{each}\n" for each in digests).encode()).hexdigest()
    _check_pin(dependency.sha256, whole, "the listing together with its files")
    _mention(dependency, needs)


def _form(dependency: Dependency) -> str:
    """One that is sent to a name with its own ending is wanted as it is."""
    path = urlsplit(dependency.origin).path
    if dependency.pypi:
        return "pypi"
    if Path(dependency.to or "").suffix == Path(path).suffix:
        return "file"
    if mip.is_listing(path):
        return "mip"
    return "archive" if path.endswith(archives.ENDINGS) else "file"


def _file_name(dependency: Dependency) -> str:
    return unquote(urlsplit(dependency.origin).path.rpartition("/")[2]) or "index.html"


def _fill(tree: Tree, dependency: Dependency, work: Path) -> Path:
    form = _form(dependency)
    if form == "pypi":
        return _from_pypi(dependency, work, tree)
    file = _get(dependency.origin, work / "download")
    if form == "mip":
        _from_listing(dependency, file, tree)
        return tree.choose(dependency.part)
    _check_pin(dependency.sha256, sha256_of(file))
    if form == "file":
        if dependency.part:
            raise DependencyError("it is taken as one file, and so has no parts", "remove part")
        return file
    archives.unpack(file, _file_name(dependency), tree)
    return tree.choose(dependency.part)


def fetch(dependency: Dependency) -> tuple[Path, str]:
    """The file or folder in the cache, and its own name, which a whole package lacks."""
    form = _form(dependency)
    if form == "pypi" and circuitpython.is_for_linux(dependency.origin):
        say(f"{dependency.origin} is left out: board, busio and digitalio are built in")
        return cache("dependencies", "nothing"), ""
    key = repr((form, dependency.pypi, dependency.sha256, dependency.part))
    kept = cache("dependencies") / hashlib.sha256(key.encode()).hexdigest()[:32]
    if not kept.exists():
        with locked(kept.parent), scratch() as work:
            if not kept.exists():
                say(f"downloading {dependency.origin}")
                _fill(Tree(work / "tree"), dependency, work).rename(kept)
    return kept, _file_name(dependency) if form == "file" else Path(dependency.part or "").name
