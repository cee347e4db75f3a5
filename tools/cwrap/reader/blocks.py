"""Splits a .cwrap file into C++ passages, `[[ ]]` blocks of YAML, and `!!inc` lines.

static int twice(int x) { return 2 * x; }   <- a passage, which is copied to the output
[[
name: twice                                 <- a block
]]
!!inc more.cwrap                            <- an include
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from cwrap.model.errors import Report
from cwrap.model.location import Location, Source, Text, located
from cwrap.model.text import BLOCK_END, BLOCK_START
from cwrap.reader.tree import FENCES

INCLUDE = "!!inc"


class Piece(NamedTuple):
    kind: Literal["passage", "block", "include"]
    text: Text  # for a block, what stands between its brackets; for an include, the path


def scan(source: Source, report: Report) -> Iterator[Piece]:
    """Yields the pieces in the file's order. A passage that is only white space is dropped."""
    lines = source.text.split("\n")
    start = 0  # the index of the first line that belongs to no piece yet
    opened: Location | None = None  # the `[[` of the block that we are in

    def since_start(end: int) -> Text:
        return located("\n".join(lines[start:end]) + "\n", Location(source, start + 1, 1))

    def never_closed(at: Location) -> None:
        report.error("'[[' is never closed", at, "end the block with ']]' on a line of its own")

    if source.text.lstrip().startswith(FENCES):
        at = Location(source, next(number for number, line in enumerate(lines, 1) if line.strip()), 1)
        report.error("this Markdown fence is taken for C++", at, "remove the fences")
    for index, line in enumerate(lines):
        word = line.strip()
        if word not in (BLOCK_START, BLOCK_END) and (opened or word.split(maxsplit=1)[:1] != [INCLUDE]):
            continue
        at = Location(source, index + 1, line.index(word) + 1)
        if opened and word == BLOCK_START:
            never_closed(opened)
        elif opened:
            yield Piece("block", since_start(index))
        elif (passage := since_start(index)).strip():
            yield Piece("passage", passage)
        if word == BLOCK_END and not opened:
            report.error("']]' closes no block", at, "start the block with '[[' on a line of its own")
        elif word.startswith(INCLUDE):
            if path := word.removeprefix(INCLUDE).strip().strip('"'):
                yield Piece("include", located(path, at))
            else:
                report.error(f"'{INCLUDE}' names no file", at, f"write `{INCLUDE} methods.cwrap`")
        opened = at if word == BLOCK_START else None
        start = index + 1
    if opened:
        never_closed(opened)
    elif (passage := since_start(len(lines))).strip():
        yield Piece("passage", passage)
