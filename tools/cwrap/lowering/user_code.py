"""Looks into C++ that a user or a plugin wrote, such as a hook.

A search of text can be fooled, since a macro may hide any name. So what is found here may add a check or an error, but
finding nothing never removes a protection.
"""

from __future__ import annotations

import re

from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.text import LITERAL_OR_COMMENT, bare_code

_VARIABLE = re.compile(r"\b(?:arg|view|userdata)_\w+")
_LITERAL_OR_COMMENT = re.compile(LITERAL_OR_COMMENT)
_RAISE = re.compile(rf"{LITERAL_OR_COMMENT}|\bCWRAP_RAISE\s*\(\s*(?P<type>[\w.]+)")


def variables_in(code: str) -> list[str]:
    """The names in `code` that look like a wrapper's variables."""
    return _VARIABLE.findall(bare_code(code))


def raised_exceptions(code: str) -> list[str]:
    """The exception that each CWRAP_RAISE names."""
    return [match["type"] for match in _RAISE.finditer(code) if match["type"]] if "CWRAP_RAISE" in code else []


def check_placeholders(code: str, at: Location) -> None:
    if re.search(r"\$dtype\b", bare_code(code)):
        raise Error("`$dtype` has a meaning only in `cname`", at, "in other C++, the type is `real`")


def _line_comments(code: str) -> set[str]:
    return {match[0].rstrip() for match in _LITERAL_OR_COMMENT.finditer(code) if match[0].startswith("//")}


def check_comments(user_code: str, statement: str, at: Location) -> None:
    """Refuses a `//` comment that would swallow what cwrap writes after the user's code, as in `value: n // 2`."""
    if "//" in user_code and not _line_comments(user_code) <= _line_comments(statement):
        hint = "divide with `/`, or comment with `/* */`"
        raise Error("in C++, `//` starts a comment, which cannot end this", at, hint)
