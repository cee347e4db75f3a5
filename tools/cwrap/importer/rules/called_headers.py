"""Finds the header for a function that the rules call, but that the imported header does not declare.

Rules for gsl_sf.h may call `gsl_strerror` in a message. The draft then needs gsl_errno.h too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from cwrap.importer.parsing.locating import Header
from cwrap.importer.rules.model import Rules
from cwrap.model.errors import Fault
from cwrap.model.location import Text
from cwrap.model.text import bare_code

_CALL = re.compile(r"(?<![\w.>:])([A-Za-z]+_\w+)\s*\(")


def _texts(value: Any) -> Iterator[Text]:
    """Yields all the text in a value of the rules, except for docstrings."""
    if isinstance(value, Text):
        yield value
    elif isinstance(value, dict | list):
        for child in [child for key, child in value.items() if key != "doc"] if isinstance(value, dict) else value:
            yield from _texts(child)


def _declaring(name: str, header: Header) -> list[str]:
    """The headers in the imported one's folder that have a prototype for `name`."""
    if header.path.parent in header.system_dirs:  # which holds every library's
        return []
    prototype = re.compile(rf"(?m)^[A-Za-z][\w *\n]*\b{name}\s*\([^;{{}}]*\)\s*;")
    texts = {path.name: path.read_text(errors="replace") for path in sorted(header.path.parent.glob("*.h"))}
    found = [file for file, text in texts.items() if name in text and prototype.search(bare_code(text))]
    return [str(PurePosixPath(header.name).with_name(file)) for file in found]


def headers_for_calls(
    rules: Rules, header: Header, declared: set[str], prefixes: set[str]
) -> tuple[list[str], list[Fault]]:
    """Returns the headers to add, and a warning for each call that no single header declares.

    Only a name with one of the library's `prefixes` is looked for, since the rules may call the standard library too.
    """
    texts = [
        *_texts([rule.keys for rule in rules.rules]),
        *_texts([rules.module.get(key) for key in ("init", "defaults")]),
    ]
    called = {name: text.at for text in texts for name in _CALL.findall(text) if name not in declared}
    headers, warnings = [], []
    for name in (name for name in called if name.partition("_")[0] in prefixes):
        if len(found := _declaring(name, header)) == 1:
            headers += found
        else:
            warnings.append(Fault(f"no header declares '{name}'", called[name], "add its own to `headers`", "warning"))
    return list(dict.fromkeys(headers)), warnings
