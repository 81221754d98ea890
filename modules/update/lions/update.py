"""A version that `lionpy deploy` has brought is on trial, and is kept only if it comes up well.

A program that listens on a TCP port need do nothing. Any other says when it is well:

update.confirm()
"""

import errno
import time
from collections import namedtuple

import _lions_install
import _lions_update

_ROLLBACK_PATIENCE_S = 90


def confirm() -> None:
    """Say that this version works. Outside a trial it does nothing."""
    _lions_update.call(True)


def on_trial() -> bool:
    """While this is true, the version before may still come back."""
    return _lions_update.call(False)[1]


def rollback(*, image: bool = False) -> None:
    """Go back to the version of this app that ran before. It needs the grant `rollback = true`.

    If the app runs the image's own files, or `image` is true, the whole board restarts into the
    image before. Either way the app is stopped, so the call does not return. It raises OSError with
    EACCES if there is no grant, ENOENT if there is no earlier version, EBUSY during another app's
    trial, or EIO if the disk fails.
    """
    verdict = _lions_update.roll_back(image)
    if verdict == _lions_update.NOT_GRANTED:
        raise OSError(errno.EACCES, "rollback() needs [updates], and rollback = true for this app")
    if verdict == _lions_update.NOTHING_EARLIER:
        raise OSError(errno.ENOENT, "the board has no earlier version to go back to")
    if verdict == _lions_update.BUSY:
        raise OSError(errno.EBUSY, "another version is on trial")
    time.sleep(_ROLLBACK_PATIENCE_S)
    raise OSError(errno.EIO, "the updater could not go back")


def version() -> int:
    """The number that `lionpy deploy` gave this version, or 0 for the image's own."""
    return _lions_update.call(False)[0]


class UpdateError(OSError):
    """An update was not installed. `reason` names why, such as "altered" or "rolled-back"."""

    reason = ""


def install(stream: object) -> int:
    """Hand over a signed update from a file, a response or bytes, and return its version once kept.

    It raises UpdateError if the update is refused or rolled back. If the update is of this app,
    the app is stopped for the trial, and the call does not return.
    """
    from lions import _install

    return _install.install(stream)


async def ainstall(stream: object) -> int:
    """As install(), but other tasks run meanwhile, and the stream may be asynchronous."""
    from lions import _install

    return await _install.ainstall(stream)


PullStatus = namedtuple("PullStatus", ("share", "failures", "news"))


def pull_status() -> "PullStatus | None":
    """Return how the polling for updates fares, or None if the system has no [updates.pull].

    `share` is the least share of the fleet that includes this board, in per cent. `failures` counts
    the polls in a row that have failed, and `news` is the latest line about them.
    """
    status = _lions_install.pull_status()
    return PullStatus(status[0] / 100, status[1], status[2]) if status else None


def poll_now() -> None:
    """Have the board poll for updates now, or as soon as the server allows. It does not wait."""
    if not _lions_install.pull_status():
        raise OSError(errno.ENODEV, "this system has no [updates.pull]")
    if not _lions_install.Conversation().put(_lions_install.POLL_NOW, b""):
        raise OSError(errno.EAGAIN, "the receiver of updates is busy")
