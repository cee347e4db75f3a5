"""Refuses text that YAML has changed without complaint. C++ and YAML give some characters different meanings:

    before_call: x = 1; #define A     YAML cuts the value at " #"
    before_call: x = 1; // set x      YAML joins these two lines,
      y = 2;                          so the comment swallows the second

Either would compile and do the wrong thing, so these checks compare a value with the file's own lines.
"""

from __future__ import annotations

import re

from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.text import LITERAL_OR_COMMENT, is_balanced
from cwrap.reader.tree import QUOTE_IT, Scalar

_DIRECTIVE = re.compile(r"#(?:if|ifdef|ifndef|elif|else|endif|define|undef|include|pragma|error)\b")
_TO_END_OF_LINE = re.compile(rf"{LITERAL_OR_COMMENT}|(?m:^)[ \t]*#[^\n]*")


def _comment_after(scalar: Scalar) -> str:
    """The YAML comment that follows an unquoted value on its last line, or an empty string."""
    rest = scalar.at.source.line(scalar.end[0])[scalar.end[1] - 1 :].strip()
    return rest if rest.startswith("#") and not scalar.style else ""


def _cut_error(scalar: Scalar) -> Error:
    at = Location(scalar.at.source, scalar.end[0], scalar.end[1] + 1)
    return Error("YAML reads ' #' as the start of a comment, and cuts the value there", at, QUOTE_IT)


def check_prose(scalar: Scalar) -> None:
    """Refuses a docstring that is cut at something like `#3`. A real comment has a space after its `#`."""
    if _comment_after(scalar)[1:2].strip():
        raise _cut_error(scalar)


def check_code(scalar: Scalar) -> None:
    """Refuses C++ that YAML has cut, folded, or robbed of a directive. A block after `|` is always safe."""
    if scalar.style == "|":
        return
    if not scalar.style and scalar.at.source.has_comments:
        comment = _comment_after(scalar)
        if comment and (not is_balanced(scalar) or _DIRECTIVE.match(comment)):
            raise _cut_error(scalar)
        _check_neighbouring_lines(scalar)
    if scalar.end[0] > scalar.at.line:
        _check_folding(scalar)


def _check_neighbouring_lines(scalar: Scalar) -> None:
    """Refuses an indented `#if` or the like just above or below a value, which YAML takes for a comment."""
    source = scalar.at.source
    on_own_line = not source.line(scalar.at.line)[: scalar.at.column - 1].strip()
    before, after = scalar.at.line - 1, scalar.end[0] + 1
    neighbours = [before, after] if on_own_line else [after]
    for number in neighbours:
        line = source.line(number)
        if "#" in line and line[0] == " " and _DIRECTIVE.match(line.lstrip()):
            at = Location(source, number, line.index("#") + 1)
            raise Error("YAML reads this directive as a comment, and drops it", at, "put the code in a block after `|`")


def _check_folding(scalar: Scalar) -> None:
    """Refuses a `//` comment or a directive that is longer in the value than in the file."""
    lines = scalar.at.source.lines[scalar.at.line - 1 : scalar.end[0]]
    written = "\n".join(lines).replace("''", "'").replace('\\"', '"')
    for match in _TO_END_OF_LINE.finditer(scalar):
        text = match[0].strip().replace("''", "'")
        if text.startswith(("//", "#")) and text not in written:
            what = "a // comment" if text[0] == "/" else "a directive"
            raise Error(f"YAML has folded the next line into {what}", scalar.at, "put the code in a block after `|`")
