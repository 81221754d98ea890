"""A build step: makes MicroPython's generated headers from its preprocessed sources.

Arguments: MicroPython's folder, its preprocessed py/qstrdefs.h, then the sources. A header that
would not change is left alone, so that an edit to one file does not recompile the rest.
"""

import re
import subprocess
import sys
from pathlib import Path

HEADERS = ["genhdr/qstrdefs.generated.h", "genhdr/moduledefs.h", "genhdr/root_pointers.h"]
MODULE_PATTERN = r"MP_REGISTER_(?:EXTENSIBLE_)?MODULE(?:_DELEGATION)?\(.*?\);"
ROOT_POINTER_PATTERN = r"MP_REGISTER_ROOT_POINTER\(.*?\);"


def main(micropython: str, fixed_qstrs: str, *sources: str) -> None:
    text = "".join(Path(source).read_text(encoding="utf-8") for source in sources)

    def found(pattern: str) -> list[str]:
        return sorted(set(re.findall(pattern, text, re.DOTALL)))

    quoted = Path(fixed_qstrs).read_text(encoding="utf-8")
    qstrs = [re.sub(r'^"(Q\(.*\))"$', r"\1", quoted, flags=re.MULTILINE)]
    qstrs += [f"Q({name})" for name in found(r"MP_QSTR_(\w+)")]
    steps = {
        "makeqstrdata.py": qstrs,
        "makemoduledefs.py": found(MODULE_PATTERN),
        "make_root_pointers.py": found(ROOT_POINTER_PATTERN),
    }
    for header, (script, lines) in zip(map(Path, HEADERS), steps.items(), strict=True):
        collected = header.with_suffix(".collected")
        collected.write_text("\n".join(lines) + "\n", encoding="utf-8")
        made = subprocess.check_output([sys.executable, f"{micropython}/py/{script}", collected])
        if not header.exists() or header.read_bytes() != made:
            header.write_bytes(made)


if __name__ == "__main__":
    main(*sys.argv[1:])
