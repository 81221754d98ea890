"""The arguments of `lionpy disk`."""

import argparse
from pathlib import Path

from lionpy.commands.arguments import argument
from lionpy.system.values import GIB, KIB, parse_size

KINDS = ["fat", "exfat", "littlefs"]


def _parse_size(text: str) -> int:
    return parse_size(text, 256 * KIB, 2048 * GIB) // 512 * 512


@argument
def _new_partition(text: str) -> tuple[str, int, Path | None]:
    kind, size, folder = [*text.split(":", 2), "", ""][:3]
    if kind not in (*KINDS, "raw") or not size or (kind == "raw" and folder):
        forms = f"write TYPE:SIZE[:FOLDER], with a TYPE of {', '.join(KINDS)}; or raw:SIZE"
        raise ValueError("is not a partition", forms)
    return kind, _parse_size(size), Path(folder) if folder else None


def add_disk_actions(disk: argparse.ArgumentParser, build_options: argparse.ArgumentParser) -> None:
    actions = disk.add_subparsers(dest="action", required=True)

    def action(name: str, does: str, function: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, parents=[build_options], help=does, description=does)
        added.add_argument("image", type=Path, metavar="IMAGE")
        added.set_defaults(disk_function=f"lionpy.disk.{function}")
        return added

    add = action("create", "make an image, empty or from folders", "commands:create").add_argument
    add("folder", type=Path, nargs="?", metavar="FOLDER")
    add("--type", choices=KINDS, help="default: fat")
    add("--size", type=argument(_parse_size), help="default: twice the folder's, or 32MiB")
    add(
        "--partition",
        type=_new_partition,
        action="append",
        metavar="TYPE:SIZE[:FOLDER]",
        help="add a partition, such as fat:64MiB:files or raw:16MiB; they count from 1",
    )

    action("partitions", "print an image's partitions", "commands:list_partitions")
    listing = action("list", "print the path of each file and folder", "commands:list_files")
    extract = action("extract", "copy every file into a new folder", "commands:extract")
    extract.add_argument("folder", type=Path, metavar="FOLDER")

    put = action("put", "copy files and folders into an image", "editing:put")
    put.add_argument("files", type=Path, nargs="+", metavar="FILE")
    to = "a folder, ending in /; or the new path of a single file or folder; default: /"
    put.add_argument("--to", default="/", metavar="PATH", help=to)
    put.add_argument("--format", action="store_true", help="make littlefs first, if it is blank")

    remove = action("remove", "delete files and folders from an image", "editing:remove")
    remove.add_argument("paths", nargs="+", metavar="PATH")

    for each in (listing, extract, put, remove):
        each.add_argument("--partition", metavar="N", help="a partition's number or name")
