"""Finds the program that an app's `command` names."""

import difflib
import json
import posixpath
from pathlib import Path

from lionpy.build.debian.tree import Tree
from lionpy.build.linux.binary import Binary, ProgramError, check_placeable, read_binary

SOURCE = "/rom"
SEARCH_PATH = ("/usr/local/bin", "/usr/bin", "/usr/sbin", SOURCE)
SCRIPT_LINE_BYTES_MAX = 256


def current_folder(tree: Tree) -> str:
    return SOURCE if SOURCE in tree.entries else "/"


def places_for(tree: Tree, word: str) -> list[str]:
    folders = [current_folder(tree)] if "/" in word else SEARCH_PATH
    return [posixpath.join(folder, word) for folder in folders]


def _advice(tree: Tree, word: str) -> str:
    first, *rest = word.split() or [word]
    if rest and any(map(tree.file_at, places_for(tree, first))):
        return f"give each word on its own: command = {json.dumps([first, *rest])}"
    programs = {}  # how to write each, by its name
    for path in sorted(tree.entries, reverse=True):
        folder, name = posixpath.split(path)
        if (file := tree.file_at(path)) and file.is_elf and ".so" not in name:
            programs[name] = name if folder in SEARCH_PATH else path
    name = posixpath.basename(word)
    longer = sorted(each for each in programs if name and each.startswith(name))
    if close := longer or difflib.get_close_matches(name, programs, n=1):
        return f'did you mean "{programs[close[0]]}"?'
    return "add the package that has it to `packages`, or put it in `source`"


def _refusal_of_text(path: str, content: Path | bytes, word: str) -> ProgramError:
    data = content if isinstance(content, bytes) else content.read_bytes()
    if not data.startswith(b"#!"):
        return ProgramError(f"{path} is not an ELF file", "name a program for Linux on arm64")
    words = data[2:SCRIPT_LINE_BYTES_MAX].decode(errors="replace").partition("\n")[0].split()
    names = (posixpath.basename(each) for each in words if not each.startswith("-"))
    interpreter = next((each for each in names if each != "env"), "INTERPRETER")
    command = json.dumps([interpreter, path], ensure_ascii=False)
    fix = f"name the package of its interpreter, and write command = {command}"
    return ProgramError(f'"{word}" is a script, and only an ELF file can be started', fix)


def find_program(tree: Tree, word: str) -> tuple[str, Binary]:
    """Return its path, which may lead through links."""
    for path in places_for(tree, word):
        if (file := tree.file_at(path)) and file.content is not None:
            shown = tree.resolve(path)
            if not file.is_elf or isinstance(file.content, bytes):
                raise _refusal_of_text(shown, file.content, word)
            binary = read_binary(shown, file.content)
            check_placeable(shown, binary)
            return path, binary
    raise ProgramError(f'there is no program "{word}"', _advice(tree, word))
