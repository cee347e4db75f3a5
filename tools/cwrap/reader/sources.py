"""Files to text."""

from __future__ import annotations

import codecs
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.model.location import Location, Source

MAX_BYTES = 64 * 2**20  # of all the files of one module
MAX_FILES = 10_000
MAX_INCLUDE_DEPTH = 64
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if len(data) >= 4 and 0 in data[:2] and 0 in data[2:4]:  # UTF-16 without a mark
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def decode(path: Path, data: bytes) -> Source:
    encoding = _encoding(data)
    try:
        return Source(path, _with_plain_newlines(data.decode(encoding)).lstrip("\ufeff"))
    except UnicodeDecodeError as error:
        source = Source(path, _with_plain_newlines(data.decode(encoding, "replace")))
        at = location_at(source, source.text.index("\ufffd"))
        name = encoding.removesuffix("-sig").upper()
        raise Error(f"this file is not {name}: {error.reason}", at, "save it as UTF-8") from None


def location_at(source: Source, offset: int) -> Location:
    return Location(source, source.text.count("\n", 0, offset) + 1, offset - source.text.rfind("\n", 0, offset))


class SourceReader:
    """Reads the files of one module, within the limits."""

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self._bytes_left = MAX_BYTES

    def read(self, path: Path, named_at: Location | None, parents: tuple[Source, ...]) -> Source:
        """`parents` are the files that led here, outermost first."""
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
