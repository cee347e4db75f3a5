"""Matches a header's comments to its declarations, to make docstrings of them.

libclang attaches only Doxygen comments, and never one that follows its prototype, as in zlib.h. This module works on
bytes, because libclang's offsets count bytes.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from cwrap.importer.parsing.clang_types import kind_of

_PIECE = re.compile(
    rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?P<comment>/\*.*?\*/|//[^\n]*)|;""",
    re.DOTALL,
)
_SAME_LINE = re.compile(rb"[ \t]*;?[ \t]*")
_NEXT_LINE = re.compile(rb"[ \t]*;?[ \t\r]*\n[ \t]*")
_NEXT_DECLARATION = re.compile(rb";[ \t\r]*\n[ \t]*\w")
_DECORATION = re.compile(rb"[-=*#~+_]{5}|[-=#~]{2} .* [-=#~]{2}|/{5}")
_GROUPING = re.compile(r"[@\\](?:name|defgroup|addtogroup|section|file|\{|\})|MARK:")
_TITLE = re.compile(
    r"^[A-Z][A-Z &/-]+$|^(?i:forward declaration|section\b)|^(?:\S+ ){0,2}"
    r"(?i:functions|routines|api|operations|utilities|helpers|methods|management|interface|prototypes|declarations):?$"
)
_ONE_LINE = re.compile(r"/\*([*!]?)(?:(?!\*/).)*\*/")
_RULE = re.compile(r"\s*[-=*/_#~+]{4,}\s*")


def _prose(comment: bytes) -> str:
    """The text of a comment, without its markers, its leading stars, and any ruled lines."""
    text = comment.decode(errors="replace")
    if text.startswith("//"):
        lines = [re.sub(r"^\s*//[/!]*<?", "", line) for line in text.expandtabs().splitlines()]
    elif all(_ONE_LINE.fullmatch(line.strip()) for line in text.splitlines()):
        lines = [re.sub(r"\A/\*[*!]*<?|\*+/\Z", "", line.strip()) for line in text.expandtabs().splitlines()]
    else:
        first, *rest = re.sub(r"\A[*!]*<?|\*+\Z", "", text[2:-2]).expandtabs().splitlines() or [""]
        if all(line.lstrip().startswith("*") for line in rest if line.strip()):
            lines = [first, *(line.lstrip()[1:] for line in rest)]
        else:
            lines = [first.strip(), *textwrap.dedent("\n".join(rest)).split("\n")]
    lines = textwrap.dedent("\n".join(lines)).split("\n")
    printable = ("".join(character if character.isprintable() else " " for character in line) for line in lines)
    return "\n".join(line.rstrip() for line in printable if not _RULE.fullmatch(line)).strip()


def _style(comment: bytes) -> str | None:
    """How a one-line comment opens. Comments of one style on consecutive lines are one text. None for any other."""
    if comment.startswith(b"//"):
        return "//"
    match = _ONE_LINE.fullmatch(comment.decode(errors="replace"))
    return f"/*{match[1]}" if match and not _DECORATION.search(comment) else None


def _is_title(comment: bytes) -> bool:
    """Whether a comment names a section of the header, as `/* Utility functions */` does."""
    prose = _prose(comment)
    return bool(_GROUPING.match(prose) or _TITLE.search(prose))


class Comments:
    """The comments of one file. `functions` are the cursors of the functions that it declares."""

    def __init__(self, source: bytes, functions: Sequence[Any]) -> None:
        self._source = source
        self._ends: dict[int, int] = {}  # maps each comment's start to its end
        self._starts: dict[int, int] = {}  # the reverse, for the comments that begin a line
        start = end = -1
        style = None
        for match in _PIECE.finditer(source):
            if not match["comment"]:
                continue
            previous_style, style = style, _style(match[0])
            continues = end in self._starts and style is not None and style == previous_style
            if not (continues and _NEXT_LINE.fullmatch(source, end, match.start())):
                start = match.start()
                if style and style != "//" and _is_title(match[0]):
                    style = None
            end = self._ends[start] = match.end()
            if not source[self._line_start(start) : start].strip():
                self._starts[end] = start
        # A comment between two prototypes belongs to whichever the rest of the header suggests.
        self._comments_follow = (
            sum(bool(self._below(function)) - bool(self._above(function)) for function in functions) > 0
        )

    def doc(self, cursor: Any) -> str:
        """The text of the comment that describes a declaration, or an empty string."""
        first, second = (self._below, self._above) if self._comments_follow else (self._above, None)
        found = first(cursor) or self._after(cursor, _SAME_LINE)
        if not found and second and not self._closes_a_prototype(cursor):
            found = second(cursor)
        return _prose(found) if found and not self._is_heading(found, cursor) else ""

    def of_member(self, field: Any) -> str:
        """The text of the comment beside a struct's member, or else above it."""
        return _prose(self._after(field, _SAME_LINE) or self._above(field))

    def _is_heading(self, comment: bytes, cursor: Any) -> bool:
        """Whether a comment heads a group of declarations, and so does not describe the first of them."""
        prose = _prose(comment)
        if _GROUPING.match(prose):
            return True
        title = prose.strip("-=*/_#~+ ")
        if cursor.spelling in prose or prose.count("\n") > 1 or len(title.split()) > 6 or title.endswith("."):
            return False
        if _DECORATION.search(comment) or _TITLE.search(title):
            return True
        is_plain = not comment.startswith((b"/**", b"/*!", b"///", b"//!"))
        end = self._semicolon(cursor.extent.end.offset)
        heads_several = comment == self._above(cursor) and _NEXT_DECLARATION.match(self._source, end)
        return bool(
            is_plain and heads_several and len(title.split()) <= 3 and (title[:1].isupper() or " " not in title)
        )

    def _line_start(self, offset: int) -> int:
        return self._source.rfind(b"\n", 0, offset) + 1

    def _semicolon(self, offset: int) -> int:
        """The offset of the next semicolon outside comments and literals."""
        return next((piece.start() for piece in _PIECE.finditer(self._source, offset) if piece[0] == b";"), offset)

    def _span_above(self, cursor: Any) -> tuple[int, int] | None:
        """The start and the end of the comment that ends on the line above a declaration."""
        offset = cursor.extent.start.offset
        start = self._line_start(offset)
        if b";" in self._source[start:offset] or not start:
            return None
        previous = self._line_start(start - 1)
        end = previous + len(self._source[previous:start].rstrip())
        if end not in self._starts and self._source[end : end + 1] == b"\r":
            end += 1  # a `//` comment includes the carriage return of its line
        return (self._starts[end], end) if end in self._starts else None

    def _above(self, cursor: Any) -> bytes:
        span = self._span_above(cursor)
        return self._source[span[0] : span[1]] if span else b""

    def _closes_a_prototype(self, cursor: Any) -> bool:
        """Whether the comment above a declaration directly follows another, which it then describes."""
        span = self._span_above(cursor)
        return span is not None and self._source.endswith((b";\n", b";\r\n"), 0, self._line_start(span[0]))

    def _below(self, cursor: Any) -> bytes:
        return self._after(cursor, _NEXT_LINE)

    def _after(self, cursor: Any, gap: re.Pattern[bytes]) -> bytes:
        """The comment that follows a declaration, with only what `gap` matches between them."""
        end = cursor.extent.end.offset
        if kind_of(cursor) == "FUNCTION_DECL" and not cursor.is_definition():
            end = self._semicolon(end)  # an extent stops short at a macro: `int f OF((int x));`
        match = gap.match(self._source, end)
        start = match.end() if match else -1
        return self._source[start : self._ends[start]] if start in self._ends else b""
