"""Prints values as lines of YAML.

`yaml.dump` would not do, because each line must remember which rule gave its values. That is how a fault in the draft
is reported in the rules file.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from cwrap.model.location import Location, is_quoted

WIDTH = 116
_PLAIN = re.compile(r"(?:[\w$./(]|-\w)[\w $.*/()=+<>!&|%^~-]*(?<! )", re.ASCII)
_PLAIN_IN_BLOCK = re.compile(r"(?:[\w$./(]|-\w)[\w $.*/()=+<>!&|%^~,;'\[\]?-]*(?<! )", re.ASCII)
_BREAKS = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFFFE, 0xFFFF)}


class Line(NamedTuple):
    """A line of the draft. `origins` says where in the rules the value of each of its keys came from."""

    text: str
    origins: Mapping[str, Location] = MappingProxyType({})  # by key

    def indented(self, prefix: str) -> Line:
        return Line(f"{prefix}{self.text}".rstrip(), self.origins)

    def origin(self, column: int) -> Location | None:
        """Where the value at this column came from. That of `shape` is in the declarator, before any key."""
        starts = {key: self.text.find(f"{key}: ") for key in self.origins}
        before = [key for key, start in starts.items() if 0 <= start < column]
        key = max(before, key=starts.__getitem__, default="shape")
        return self.origins.get(key) or next(iter(self.origins.values()), None)


def origins_of(keys: Mapping[str, Any]) -> dict[str, Location]:
    """The locations of the values that came from the rules."""
    return {name: value.at for name, value in keys.items() if hasattr(value, "at")}


def _scalar(value: Any, plain: re.Pattern[str]) -> str:
    """Prints text bare if it matches `plain` and the user did not quote it, and otherwise in quotes."""
    if isinstance(value, bool):
        return str(value).lower()
    if plain.fullmatch(value) and not is_quoted(value):
        return str(value)
    return json.dumps(value, ensure_ascii=False).translate(_BREAKS)


def flow(value: Any) -> str:
    """Prints a value on one line, with brackets and braces."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    return _scalar(value, _PLAIN)


def _is_literal_block(value: Any) -> bool:
    """Whether a value is text of several lines that would be read back unchanged from a block after `|`."""
    if not isinstance(value, str) or "\n" not in value.strip() or re.search(r"\A\s| \n| \Z|\n\n\Z", value):
        return False
    return value.replace("\n", "").isprintable()


def _has_block(value: Any) -> bool:
    children = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return _is_literal_block(value) or any(map(_has_block, children))


def _nested(start: str, value: Any, in_rows: bool) -> Iterator[Line]:
    """Prints a value after `start`, which is a dash or a key. It takes several lines if it is too long for one."""
    origins = origins_of({"": value})
    if _is_literal_block(value):
        yield Line(f"{start} |" if value.endswith("\n") else f"{start} |-", origins)
        yield from (Line(line, origins).indented("  ") for line in value.rstrip("\n").split("\n"))
    elif isinstance(value, str | bool):
        yield Line(f"{start} {_scalar(value, _PLAIN_IN_BLOCK)}", origins)
    elif not value or not (in_rows or _has_block(value) or len(start) + len(flow(value)) > WIDTH):
        yield Line(f"{start} {flow(value)}", origins)
    elif isinstance(value, Mapping) and start == "-":
        first, *rest = block(value)
        yield first.indented("- ")
        yield from (line.indented("  ") for line in rest)
    else:
        yield Line(start, origins)
        lines = block(value) if isinstance(value, Mapping) else [line for child in value for line in item(child)]
        yield from (line.indented("  ") for line in lines)


def item(value: Any, in_rows: bool = False) -> list[Line]:
    """Prints an item of a list. With `in_rows`, each of its parts gets a line, even if one would hold them all."""
    return list(_nested("-", value, in_rows))


def pair(key: str, value: Any, in_rows: bool = False) -> list[Line]:
    """Prints `key: value`."""
    return list(_nested(f"{_scalar(str(key), _PLAIN_IN_BLOCK)}:", value, in_rows))


def block(keys: Mapping[str, Any]) -> list[Line]:
    """Prints a mapping, with one key to a line."""
    return [line for key, value in keys.items() for line in pair(key, value)]


def commented(lines: list[Line]) -> list[Line]:
    """Comments lines out. A `?` at the end of one loses its quotes, so that it stands out as a blank."""
    return [
        Line(line.text.replace(': "?"', ": ?") if line.text.endswith('"?"') else line.text).indented("# ")
        for line in lines
    ]
