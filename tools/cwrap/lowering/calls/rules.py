"""One rule of `raises` or `warns`, such as `{when: result < 0, message: "failed with {result}"}`, as C++.

Functions have such rules, and so has the `free` of a handle.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cwrap.model.errors import Error
from cwrap.model.text import LITERAL_OR_COMMENT, string_literal

_TEXT = re.compile(r"(?:[^{}]|\{\{|\}\})+")
_BRACE = re.compile(rf"{LITERAL_OR_COMMENT}|[{{}}]")


def message_parts(message: str) -> Iterator[str]:
    """C++ for each run of text in a message, and for each expression in braces."""
    position = 0
    while position < len(message):
        if text := _TEXT.match(message, position):
            yield string_literal(text[0].replace("{{", "{").replace("}}", "}"))
            position = text.end()
            continue
        depth = 0
        for brace in _BRACE.finditer(message, position):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if depth <= 0:
                break
        expression = message[position + 1 : brace.start()].strip()
        if depth or not expression:
            raise Error("the message has a brace without a partner, or an empty pair", hint="write {{ and }} for text")
        yield expression if expression.isidentifier() else f"({expression})"
        position = brace.end()


def message_of(rule: Mapping[str, Any], fallback: Sequence[str]) -> list[str]:
    """The parts of a rule's own message, or else of errno's, or else the `fallback`."""
    if "message" in rule:
        return list(message_parts(rule["message"]))
    return ["strerror(saved_errno)"] if rule.get("errno") else list(fallback)


def exception_of(rule: Mapping[str, Any]) -> str:
    name: str = rule.get("type", "OSError" if rule.get("errno") else "RuntimeError")
    return name


def raise_if(rule: Mapping[str, Any], message: Sequence[str]) -> str:
    """The statement for a rule of `raises`. With `errno`, it needs the variable `saved_errno`."""
    text, number = " << ".join(["cwrap::Text()", *message]), ", saved_errno" if rule.get("errno") else ""
    return f'if ({rule["when"].strip()}) cwrap::fail("{exception_of(rule)}", {text}{number});'
