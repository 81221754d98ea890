"""Reads the manual's pages, and the examples in them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from tests.support.harness import LIONPY, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]
FENCED = re.compile(r"^```(\w*) ?([^\n]*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


class Example(NamedTuple):
    language: str
    name: str  # what follows the language, such as the file to save it as
    text: str


def examples(page):
    return [Example(*found) for found in FENCED.findall((ROOT / page).read_text())]


def files_of(page):
    return {example.name: example.text for example in examples(page) if "." in example.name}


def exchanges(text, prompt):
    """Each line that was typed at the prompt, with what is shown after it."""
    return re.findall(rf"^{prompt} (.*)\n((?:(?!{prompt} ).*\n)*)", text, re.MULTILINE)


def readers_environment(folder):
    """Someone who follows a page has the command on their path, and no keys yet."""
    return os.environ | {
        "PATH": f"{Path(LIONPY).parent}:{os.environ['PATH']}",
        "XDG_CONFIG_HOME": str(folder / "config"),
        "no_proxy": "*",
    }
