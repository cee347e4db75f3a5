"""C types and declarators: parsed, and printed back in one spelling."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.model.scalars import DTYPES, component
from cwrap.model.shapes import Shape, parse_shape
from cwrap.model.text import unshadowed

_TOKEN = re.compile(r"\s*((?:::)?[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*|[*&<])", re.ASCII)
_BUILT_IN = {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "_Complex"}
_IGNORED = {"volatile", "restrict", "__restrict", "__restrict__", "register"}
_TAGS = {"struct", "enum", "union", "class"}
_EXAMPLE = "write it as in C: `int n`, `const char* s`, `const double x[n]`"


@dataclass(frozen=True)
class CType:
    """A C type. `const` is that of the base: of what a pointer points to."""

    base: str
    const: bool = False
    pointers: int = 0
    reference: bool = False

    @cached_property
    def name(self) -> str:
        """The type as C writes it, without a `const` that changes nothing for a caller."""
        suffix = "*" * self.pointers + "&" * self.reference
        return f"const {self.base}{suffix}" if self.const and suffix else self.base + suffix

    @cached_property
    def cpp(self) -> str:
        """The name, for use inside a wrapper."""
        return replace(self, base=unshadowed(self.base)).name

    @cached_property
    def pointee(self) -> CType:
        return replace(self, reference=False) if self.reference else replace(self, pointers=self.pointers - 1)

    @cached_property
    def identity(self) -> str:
        """What the spellings of one declared type have in common."""
        tag, _, rest = self.base.partition(" ")
        return (rest if tag in _TAGS else self.base) + "*" * self.pointers + "&" * self.reference

    def with_dtype(self, dtype: str | None) -> CType:
        """This type with `real` and `real_part` made concrete."""
        if dtype is None or self.base not in ("real", "real_part"):
            return self
        scalar = DTYPES[dtype if self.base == "real" else component(dtype)]
        return replace(self, base=scalar.tag if scalar.tag.isidentifier() else scalar.dtype)

    def __str__(self) -> str:
        return self.name


class Declarator(NamedTuple):
    ctype: CType  # for an array, the pointer that C receives
    name: str  # empty in a type on its own
    shape: Shape | None


def _tokens(text: str) -> list[str]:
    tokens: list[str] = []
    position = 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if not match or (match[1] == "<" and not tokens):
            before, rest = text[:position], text[position:].strip()
            hint = f"write `{{arg: {before}, default: {rest[1:].strip()}}}`" if rest.startswith("=") else _EXAMPLE
            raise Error(f"unexpected '{rest[:20]}' in the declarator '{text[:80]}'", hint=hint)
        position = match.end()
        if match[1] == "<":
            arguments, position = _template_arguments(text, position)
            tokens[-1] += arguments
        elif match[1].startswith("::") and tokens and tokens[-1].endswith(">"):
            tokens[-1] += match[1]
        else:
            tokens.append(match[1])
    return tokens


def _template_arguments(text: str, start: int) -> tuple[str, int]:
    depth = 1
    for end in range(start, len(text)):
        depth += (text[end] == "<") - (text[end] == ">")
        if depth == 0:
            inside = re.sub(r" ?([<>*&,]) ?", r"\1", " ".join(text[start:end].split()))
            return f"<{inside.replace(',', ', ')}>", end + 1
    raise Error(f"'<' is never closed in '{text[:80]}'", hint="inside [ ] or { }, quote a declarator that has a comma")


def _built_in_name(words: list[str]) -> str:
    """One spelling for `long unsigned int` and its like."""
    size = [word for word in words if word not in ("signed", "unsigned", "_Complex")]
    if "int" in size and ("long" in size or "short" in size):
        size.remove("int")
    parts = size or ["int"]
    if "unsigned" in words:
        parts = ["unsigned", *parts]
    elif "signed" in words and size == ["char"]:
        parts = ["signed", "char"]
    return " ".join([*parts, "_Complex"] if "_Complex" in words else parts)


@lru_cache(maxsize=4096)
def parse_declarator(text: str) -> Declarator:
    head, bracket, rest = text.partition("[")
    tokens = [token for token in _tokens(head.strip()) if token not in _IGNORED]
    if {"float", "double"} & set(tokens):
        tokens = ["_Complex" if token == "complex" and token is not tokens[-1] else token for token in tokens]
    first_mark = next((i for i, token in enumerate(tokens) if token in "*&"), len(tokens))
    const = "const" in tokens[:first_mark]
    tokens = [token for token in tokens if token != "const"]
    if not tokens or tokens[0] in "*&" or (tokens[0] in _TAGS and (len(tokens) < 2 or tokens[1] in "*&")):
        raise Error(f"'{text[:80]}' has no type", hint=_EXAMPLE)
    if tokens[0] in _BUILT_IN:
        length = next((i for i, token in enumerate(tokens) if token not in _BUILT_IN), len(tokens))
        base = _built_in_name(tokens[:length])
    else:
        length = 2 if tokens[0] in _TAGS and len(tokens) > 1 else 1
        base = " ".join(tokens[:length])
    match = re.fullmatch(r"((?:\* )*)(& )?(?:([A-Za-z_]\w*) )?", "".join(f"{token} " for token in tokens[length:]))
    if not match or match[3] in _BUILT_IN or (bracket and match[2]):
        raise Error(f"'{text[:80]}' is not a declarator", hint=_EXAMPLE)
    shape = parse_shape(bracket + rest) if bracket else None
    return Declarator(CType(base, const, len(match[1]) // 2 + bool(bracket), bool(match[2])), match[3] or "", shape)


def parse_unnamed(text: str) -> Declarator:
    """Where no name is due, the `complex` of `double complex` is none."""
    declarator = parse_declarator(text)
    return parse_declarator(text.replace("complex", "_Complex", 1)) if declarator.name == "complex" else declarator


def parse_type(text: str) -> CType:
    ctype, name, shape = parse_unnamed(text)
    if name or shape:
        raise Error(f"expected a type alone, got '{text}'", hint="write it as in C: `double`, `const char*`")
    return ctype
