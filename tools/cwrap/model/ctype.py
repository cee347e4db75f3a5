"""Parses C types and declarators, such as `const double x[m][n]`.

C has many spellings for one type, and cwrap looks types up by name. So the parser settles on one spelling:
`long unsigned int const *` comes out as `const unsigned long*`. It does not parse pointers to functions.
"""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.model.scalars import DTYPES, PART, LibraryDtype, NamedDtypes, with_parts
from cwrap.model.shapes import Shape, parse_shape
from cwrap.model.text import CPP_KEYWORDS, is_identifier, unshadowed

_DESIGNATOR = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*|\[\w+\])*", re.ASCII)
_TOKEN = re.compile(r"\s*((?:::)?[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*|[*&<])", re.ASCII)
_BUILT_IN = {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "_Complex"}
_IGNORED = {"volatile", "restrict", "__restrict", "__restrict__", "register"}
_TAGS = {"struct", "enum", "union", "class"}
_MARKS = ("*", "&")
# What may follow the base type, with a space after each token.
_AFTER_BASE = re.compile(r"(?P<pointers>(?:\* )*)(?P<reference>& )?(?:(?P<name>[A-Za-z_]\w*) )?")
_EXAMPLE = "write it as in C: `int n`, `const char* s`, `const double x[n]`"


@dataclass(frozen=True)
class CType:
    """A C type. `const` belongs to the base type, so for a pointer it describes what is pointed to."""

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
        """Like `name`, but spelled so that none of a wrapper's local variables can hide it."""
        return replace(self, base=unshadowed(self.base)).name

    @cached_property
    def pointee(self) -> CType:
        return replace(self, reference=False) if self.reference else replace(self, pointers=self.pointers - 1)

    @cached_property
    def identity(self) -> str:
        """The key under which `types` has this type. It lacks `const`, and tags such as `struct`."""
        tag, _, rest = self.base.partition(" ")
        return (rest if tag in _TAGS else self.base) + "*" * self.pointers + "&" * self.reference

    def with_dtypes(self, named_dtypes: NamedDtypes) -> CType:
        """This type with a name such as `real` or `real_part` made concrete."""
        if self.base.removesuffix(PART) not in named_dtypes:
            return self
        dtype = with_parts(named_dtypes)[self.base]
        if isinstance(dtype, LibraryDtype):
            return replace(self, base=dtype.base)
        scalar = DTYPES[dtype]
        return replace(self, base=scalar.tag if scalar.tag.isidentifier() else scalar.dtype)

    def __str__(self) -> str:
        return self.name


class Declarator(NamedTuple):
    ctype: CType  # for an array, the pointer that C receives
    name: str  # empty in a type on its own
    shape: Shape | None


def is_plain_type_name(name: str) -> bool:
    """Whether a declarator can have it as its type: it is one identifier, and no keyword."""
    keywords = (CPP_KEYWORDS, _BUILT_IN, _IGNORED, _TAGS, ("const", "auto", "complex"))
    return is_identifier(name) and not any(name in words for words in keywords)


def _tokens(text: str) -> list[str]:
    """Splits a declarator into names, `*` and `&`. A name keeps its template arguments, as in `std::array<int, 3>`."""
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
    """Reads from just after a `<`. Returns the whole `<...>` with regular spacing, and the position after it."""
    depth = 1
    for end in range(start, len(text)):
        if text[end] == "<":
            depth += 1
        elif text[end] == ">":
            depth -= 1
        if depth == 0:
            inside = re.sub(r" ?([<>*&,]) ?", r"\1", " ".join(text[start:end].split()))
            return f"<{inside.replace(',', ', ')}>", end + 1
    raise Error(f"'<' is never closed in '{text[:80]}'", hint="inside [ ] or { }, quote a declarator that has a comma")


def _built_in_name(words: list[str]) -> str:
    """The usual spelling of a built-in type, such as `unsigned long` for `long unsigned int`."""
    size = [word for word in words if word not in ("signed", "unsigned", "_Complex")]
    if "int" in size and ("long" in size or "short" in size):
        size.remove("int")
    parts = size or ["int"]
    if "unsigned" in words:
        parts = ["unsigned", *parts]
    elif "signed" in words and size == ["char"]:
        parts = ["signed", "char"]
    return " ".join([*parts, "_Complex"] if "_Complex" in words else parts)


def _base_tokens(tokens: list[str]) -> list[str]:
    """The first tokens, which name the base type: `unsigned long`, `struct Point` or `size_t`. Empty if none do."""
    if not tokens or tokens[0] in _MARKS:
        return []
    if tokens[0] in _BUILT_IN:
        return list(itertools.takewhile(lambda token: token in _BUILT_IN, tokens))
    if tokens[0] in _TAGS:
        return tokens[:2] if len(tokens) > 1 and tokens[1] not in _MARKS else []
    return tokens[:1]


@lru_cache(maxsize=4096)
def parse_declarator(text: str) -> Declarator:
    """Parses a type, with an optional name and an optional shape."""
    head, bracket, rest = text.partition("[")
    tokens = [token for token in _tokens(head.strip()) if token not in _IGNORED]
    if "float" in tokens or "double" in tokens:
        # `complex` is complex.h's macro, except as the last token, where it may be the argument's name.
        tokens[:-1] = ["_Complex" if token == "complex" else token for token in tokens[:-1]]
    const = "const" in itertools.takewhile(lambda token: token not in _MARKS, tokens)
    tokens = [token for token in tokens if token != "const"]
    base_tokens = _base_tokens(tokens)
    if not base_tokens:
        raise Error(f"'{text[:80]}' has no type", hint=_EXAMPLE)
    base = _built_in_name(base_tokens) if base_tokens[0] in _BUILT_IN else " ".join(base_tokens)
    match = _AFTER_BASE.fullmatch("".join(f"{token} " for token in tokens[len(base_tokens) :]))
    if not match or match["name"] in _BUILT_IN or (bracket and match["reference"]):
        raise Error(f"'{text[:80]}' is not a declarator", hint=_EXAMPLE)
    shape = parse_shape(bracket + rest) if bracket else None
    pointers = match["pointers"].count("*")
    if shape:
        pointers += 1  # C receives an array as a pointer
    return Declarator(CType(base, const, pointers, bool(match["reference"])), match["name"] or "", shape)


def parse_unnamed(text: str) -> Declarator:
    """Parses a declarator that should have no name, so that `double complex` is a type and not a double's name."""
    declarator = parse_declarator(text)
    return parse_declarator(text.replace("complex", "_Complex", 1)) if declarator.name == "complex" else declarator


def parse_type(text: str) -> CType:
    ctype, name, shape = parse_unnamed(text)
    if name or shape:
        raise Error(f"expected a type alone, got '{text}'", hint="write it as in C: `double`, `const char*`")
    return ctype


def designator(text: str) -> str:
    """A member as C++ names it. It may lie deeper, as `shape[0]` and `options.tolerance` do."""
    if not _DESIGNATOR.fullmatch(text):
        raise Error(f"'{text}' is not the name of a member", hint="write `rows`, `shape[0]` or `options.tolerance`")
    # dialect/ has given such a name an underscore in the header.
    return re.sub(r"\w+", lambda name: name[0] + "_" * (name[0] in CPP_KEYWORDS), text)
