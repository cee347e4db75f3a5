"""Takes C's declarations apart, as far as is needed to respell them for C++. The words are those of C's grammar:

static const int   *first = 0,   second[3];
specifiers         declarator    declarator
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cwrap.dialect.tokens import Group, Item, is_group, is_name, split

TAGS = ("struct", "union", "enum")
ATTRIBUTES = ("__attribute__", "__attribute", "__declspec", "__asm__", "__asm", "asm")  # each with its brackets
STORAGE = ("static", "extern", "inline", "__inline", "__inline__", "_Thread_local", "__thread")
QUALIFIERS = {"const", "volatile", "restrict", "_Atomic", "__const", "__volatile__", "__restrict", "__restrict__"}
QUALIFIERS |= {"_Nonnull", "_Nullable", "_Null_unspecified"}
_WITHOUT_TYPE = {*STORAGE, *QUALIFIERS, "typedef", "register", "auto", "_Noreturn", "__extension__"}
_TYPES = {"void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Bool", "_Complex"}
_TYPES |= {"__signed__", "__int128", "__complex__"}
_TYPES_WITH_BRACKETS = ("typeof", "__typeof__", "__typeof", "_Atomic")


class Declarator(NamedTuple):
    """The part of a declaration that belongs to one name, such as `*first`."""

    items: list[Item]
    initialiser: list[Item] | None = None

    @property
    def name(self) -> str:
        found = find_name(self.items)
        return str(found[0][found[1]]) if found else ""

    @property
    def is_function(self) -> bool:
        """Whether it declares a function, as `f(int)` and `(f)(int)` do, and `(*f)(int)` does not."""
        found = find_name(self.items)
        if found is None:
            return False
        level, position = found
        is_in_brackets = level == [self.name] and level is not self.items
        following = self.items[1:] if is_in_brackets else level[position + 1 :]
        return is_group(next(iter(following), None), "(")


class Declaration(NamedTuple):
    specifiers: list[Item]
    declarators: list[Declarator]
    has_body: bool = False  # it defines a function; the body itself is not kept


def without_attributes(items: list[Item]) -> list[Item]:
    """Drops each word such as `__attribute__`, and the brackets that follow it."""
    kept = []
    for position, item in enumerate(items):
        if item not in ATTRIBUTES and not (position and items[position - 1] in ATTRIBUTES):
            kept.append(item)
    return kept


def is_nested_declarator(items: list[Item], position: int) -> bool:
    """Whether the brackets at `position` only group, as the first pair in `(*f)(int)` does."""
    item, before = items[position], without_attributes(items[: position + 1])
    if not isinstance(item, Group) or item.opener != "(" or not before or before[-1] is not item:
        return False
    return all(word == "*" or (isinstance(word, str) and word in QUALIFIERS) for word in before[:-1])


def find_name(items: list[Item]) -> tuple[list[Item], int] | None:
    """Finds a declarator's name. Returns the list that holds it, which may be a nested one, and its position there."""
    for position, item in enumerate(items):
        if isinstance(item, Group):
            if is_nested_declarator(items, position):
                return find_name(item.items)
        elif item == ":":
            break
        elif is_name(item) and item not in QUALIFIERS and item not in ATTRIBUTES:
            return items, position
    return None


def end_of_tag(items: list[Item], start: int) -> int:
    """The position just after the `struct name {...}`, union or enum that begins at `start`."""
    position = start + 1
    while position < len(items) and items[position] in ATTRIBUTES:
        position += 2
    if position < len(items) and is_name(items[position]):
        position += 1
    if position < len(items) and is_group(items[position], "{"):
        position += 1
        while position < len(items) and items[position] in ATTRIBUTES:
            position += 2
    return position


def _end_of_specifiers(items: list[Item]) -> int:
    """The position at which the first declarator begins.

    A name is taken for a type's unless a type has come already. That rule spares us a table of typedefs.
    """
    position, has_type = 0, False
    while position < len(items) and isinstance(word := items[position], str):
        has_brackets = position + 1 < len(items) and is_group(items[position + 1], "(")
        if word in TAGS:
            position, has_type = end_of_tag(items, position), True
        elif has_brackets and word in (*ATTRIBUTES, "_Alignas", *_TYPES_WITH_BRACKETS):
            position, has_type = position + 2, has_type or word in _TYPES_WITH_BRACKETS
        elif word in _WITHOUT_TYPE or word.startswith("#"):
            position += 1
        elif word in _TYPES or (is_name(word) and not has_type):
            position, has_type = position + 1, True
        else:
            break
    return position


def parse(items: list[Item], has_body: bool = False) -> Declaration:
    """Parses one declaration, given without its semicolon or its body."""
    end = _end_of_specifiers(items)
    declarators = []
    for part in split(items[end:], ","):
        equals = part.index("=") if "=" in part else None
        declarators.append(Declarator(part) if equals is None else Declarator(part[:equals], part[equals + 1 :]))
    return Declaration(items[:end], declarators, has_body)


def _starts_a_body(before: list[Item]) -> bool:
    """Whether a brace after these tokens opens a function's body, and not a struct or an initialiser."""
    return "=" not in before and bool(before) and _end_of_specifiers([*before, Group("{", [])]) < len(before)


def parse_all(items: list[Item]) -> Iterator[Declaration]:
    """Parses the declarations of a file or of a struct.

    A pragma counts as a declaration. Static assertions are left out, since the C compiler has checked them.
    """
    current: list[Item] = []
    for item in items:
        if isinstance(item, str) and item.startswith("#") and not current:
            yield Declaration([item], [])
        elif item == ";" or (is_group(item, "{") and _starts_a_body(current)):
            if current and "_Static_assert" not in current and current[0] not in ("asm", "__asm__"):
                yield parse(current, has_body=item != ";")
            current = []
        else:
            current.append(item)
