"""One version of one package, and where to download it."""

import datetime
import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lionpy.build.sources import SNAPSHOT_ARCHIVE, debian_mirrors
from lionpy.download import check_sha256, download
from lionpy.messages import UserError
from lionpy.system.linux_apps import PACKAGE_NAME
from lionpy.system.table import Table

MAIN, SECURITY = "debian", "debian-security"  # the archives, as their addresses end
_WORD = r"[A-Za-z0-9][A-Za-z0-9+.~_:-]*"

Name = Annotated[str, Field(pattern=f"^{PACKAGE_NAME}$")]


def archive_of(path: str) -> str:
    return SECURITY if path.startswith("pool/updates/") else MAIN


class Package(Table):
    name: Name
    version: Annotated[str, Field(pattern=f"^{_WORD}$")]
    source: Name  # the source package that it is built from
    date: Annotated[datetime.date, Field(lt=datetime.date(9999, 1, 1))]  # of an index that had it
    size: Annotated[int, Field(gt=0)]
    path: Annotated[str, Field(pattern=rf"^pool(/{_WORD})+\.deb$")]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

    def _urls(self) -> list[str]:
        archive = archive_of(self.path)
        snapshot = os.environ.get("LIONPY_DEBIAN_SNAPSHOT", SNAPSHOT_ARCHIVE)
        # A time names the last snapshot before it, and that is taken some hours after the index.
        days = (self.date + datetime.timedelta(days=later) for later in (1, 2))
        snapshots = [f"{snapshot}/archive/{archive}/{day:%Y%m%d}T000000Z" for day in days]
        return [f"{top}/{self.path}" for top in (*debian_mirrors(archive), *snapshots)]

    def download(self, folder: Path) -> Path:
        target = folder / self.path.rpartition("/")[2]
        try:
            download(target.name, self._urls(), target)
        except UserError as error:
            fix = "if Debian has replaced this version, `lionpy lock` moves to the current one"
            raise UserError(f"{error}\n  fix: {fix}") from None
        check_sha256(target.name, target, self.sha256)
        return target
