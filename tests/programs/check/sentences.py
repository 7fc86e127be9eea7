# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""sentences.py FOLDER FILE: each refusal in the folder's sources must be in the file."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

STRING = r'"((?:[^"\\]|\\.)*)"'
CONVERSION = r"%#?(?:pI6c|pe|l*[dux]|s)"


def refusals(source: str) -> Iterator[str]:
    """Yields a regular expression for each sentence, and for each limit that has a name."""
    for sentence in re.findall(r"sxrc_refuse\([^;\"]*" + STRING, source):
        yield ".+".join(map(re.escape, re.split(CONVERSION, sentence)))
    for name in re.findall(r"sxrc_limit\(&?call, " + STRING, source):
        yield f": {name} is "
    for name in re.findall(r"\tLIMIT\(\w+, (\w+),", source):
        yield f": {name} is "


def main() -> int:
    said = Path(sys.argv[2]).read_text()
    wanted = {r for path in Path(sys.argv[1]).glob("*.c") for r in refusals(path.read_text())}
    missing = sorted(r for r in wanted if not re.search(r, said))
    print(f"{len(wanted) - len(missing)} of {len(wanted)} refusals were seen", *missing, sep="\n")
    return bool(missing) or len(wanted) < 50


if __name__ == "__main__":
    sys.exit(main())
