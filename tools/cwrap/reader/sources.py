"""Turns declaration files into text, within limits on their size, number and depth."""

from __future__ import annotations

import json
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.model.location import Location, Source

MAX_BYTES = 64 * 2**20  # of all the files of one module
MAX_FILES = 10_000
MAX_INCLUDE_DEPTH = 64


def _with_plain_newlines(text: str) -> str:
    """The first replacement is for a file whose line ends were converted to Windows' twice."""
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def decode(path: Path, data: bytes) -> Source:
    # YAML allows the same encodings as JSON: UTF-8, UTF-16 and UTF-32, with or without a byte-order mark.
    encoding = json.detect_encoding(data)
    try:
        return Source(path, _with_plain_newlines(data.decode(encoding)).lstrip("\ufeff"))
    except UnicodeDecodeError as error:
        source = Source(path, _with_plain_newlines(data.decode(encoding, "replace")))
        at = location_at(source, source.text.index("\ufffd"))
        name = encoding.removesuffix("-sig").upper()
        raise Error(f"this file is not {name}: {error.reason}", at, "save it as UTF-8") from None


def location_at(source: Source, offset: int) -> Location:
    """The line and the column of the character at `offset`."""
    return Location(source, source.text.count("\n", 0, offset) + 1, offset - source.text.rfind("\n", 0, offset))


class SourceReader:
    """Reads the files of one module, within the limits."""

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self._bytes_left = MAX_BYTES

    def read(self, path: Path, named_at: Location | None, parents: tuple[Source, ...]) -> Source:
        """Reads one file. `named_at` is the `extends` or `!!inc` that names it, and `parents` are the files that led
        here, outermost first.
        """
        at = named_at or Location(Source(path, ""), 1, 1)
        try:
            if parents and any(path.samefile(parent.path) for parent in parents):
                chain = " -> ".join(file.name for file in (*(parent.path for parent in parents), path))
                raise Error(f"'{path.name}' includes itself: a cycle", at, chain)
            if len(parents) > MAX_INCLUDE_DEPTH:
                raise Error(f"files are included more than {MAX_INCLUDE_DEPTH} deep", at, "flatten the includes")
            if len(self.paths) >= MAX_FILES:
                raise Error(f"more than {MAX_FILES} files are included", at, "is a file included over and over?")
            with path.open("rb") as file:
                data = file.read(self._bytes_left + 1)
        except (OSError, ValueError) as error:
            hint = "a path is relative to the file that names it" if named_at else None
            raise Error(f"cannot read '{path}': {getattr(error, 'strerror', error)}", at, hint) from None
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            self._bytes_left = 0
            raise Error(f"the declarations are larger than the limit of {MAX_BYTES >> 20} MiB", at, "split the module")
        self.paths.append(path)
        return decode(path, data)
