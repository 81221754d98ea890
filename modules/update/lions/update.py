"""A version that `lionpy deploy` has brought is on trial, and is kept only if it comes up well.

A program that listens on a TCP port need do nothing. Any other says when it is well:

update.confirm()
"""

import errno
import time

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
