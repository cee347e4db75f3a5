"""Writes the inputs of generation as a depfile, which both make and ninja read."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from pathlib import Path

_EVERYWHERE = {" ": "\\ ", "#": "\\#", "$": "$$", ":": "\\:", ";": "\\$(strip ;)"}
# Before the colon, make takes `=` for an assignment even after a backslash, and `%` for a pattern.
_IN_TARGETS = str.maketrans({**_EVERYWHERE, "=": "$(strip =)", "%": "\\%"})
_IN_PREREQUISITES = str.maketrans({**_EVERYWHERE, "|": "\\|"})
# After the colon, `=` assigns only within the first word. To make this is an empty word, and ninja skips it. So the
# prerequisites, which are all that ninja uses under `deps = gcc`, keep their plain `=`.
_EMPTY_WORD = "$ "


def _escaped(path: Path | str, escapes: dict[int, str]) -> str:
    drive, rest = os.path.splitdrive(path)
    return drive + rest.translate(escapes)


def make_rules(outputs: Collection[Path], inputs: Iterable[Path]) -> str:
    """Returns the text of the depfile.

    make compares names as text, so each output is named twice: by its absolute path, and as the command line gave it.
    """
    names = dict.fromkeys([*map(os.path.abspath, outputs), *map(str, outputs)])
    sources = list(dict.fromkeys(map(os.path.abspath, inputs)))
    targets = [_escaped(name, _IN_TARGETS) for name in names]
    prerequisites = [_escaped(source, _IN_PREREQUISITES) for source in sources]
    if any("=" in source for source in sources):
        prerequisites.insert(0, _EMPTY_WORD)
    # An empty rule for each input lets make go on when one is gone.
    empty_rules = [f"{_escaped(source, _IN_TARGETS)}:\n" for source in sources]
    return "".join([f"{' '.join(targets)}: {' '.join(prerequisites)}\n", *empty_rules])
