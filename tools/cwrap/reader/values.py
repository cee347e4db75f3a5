"""Gives a YAML value the type that its key declares.

For `Key("headers", type=list[str])`, both `headers: a.h` and `headers: [a.h]` become `("a.h",)`, and a mapping is an
error. `form_of` turns the annotation into a `_Form`, which does that. Values come back immutable, and text keeps its
location.
"""

from __future__ import annotations

import types
import typing
from collections.abc import Callable, Iterable
from collections.abc import Mapping as AnyMapping
from functools import cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from cwrap.model.errors import Error, Report, suggest, suggest_or_list
from cwrap.model.keys import FLAGS, ArgumentEntry, Code, Key, KeyTable, Place, Prose
from cwrap.model.text import integer_literal
from cwrap.reader import traps
from cwrap.reader.tree import QUOTE_IT, Mapping, Scalar, Sequence, Tree, is_empty, key_location

INDENT_IT = "; check the indentation"


class _Form(NamedTuple):
    """How to read the values of one type."""

    description: str  # for messages, such as "a list"
    suits: Callable[[Tree], bool]  # whether a node has the right outward shape
    convert: Callable[[Any, str], Any]  # takes the node, and the key's name for messages

    def read(self, node: Tree, name: str) -> Any:
        """Converts the node, or raises an error that says what the key `name` takes."""
        if self.suits(node):
            return self.convert(node, name)
        if isinstance(node, Scalar):
            got, hint = f"'{node[:40]}'", None
        else:
            got = "a list" if isinstance(node, Sequence) else "a mapping"
            hint = f"if this is meant as text, {QUOTE_IT}" if "text" in self.description else None
        raise Error(f"'{name}' must be {self.description}, got {got}", node.at, hint or f"give {self.description}")


def _is_scalar(node: Tree) -> bool:
    return isinstance(node, Scalar)


def _is_mapping(node: Tree) -> bool:
    return isinstance(node, Mapping)


def _is_float(node: Tree) -> bool:
    try:
        return isinstance(node, Scalar) and isinstance(float(node), float)
    except ValueError:
        return False


def _checked_by(check: Callable[[Scalar], None]) -> _Form:
    """The form of text that must also pass `check`."""

    def convert(node: Scalar, name: str) -> Scalar:
        check(node)
        if "\0" in node:
            raise Error(
                f"'{name}' holds a NUL character", node.at, "use single quotes, so that YAML leaves `\\0` alone"
            )
        return node

    return _Form("text", _is_scalar, convert)


def _frozen(node: Tree, name: str) -> Any:
    """Makes an immutable copy, for a key whose type does not say what is inside."""
    if isinstance(node, Mapping):
        return MappingProxyType({key: _frozen(value, name) for key, value in node.items()})
    return tuple(_frozen(item, name) for item in node) if isinstance(node, Sequence) else node


def _argument_entry(node: Tree, _: str) -> Tree:
    """It stays a tree, since only arguments.py has the keys with which to read it."""
    if isinstance(node, Scalar):
        traps.check_code(node)
    return node


_SIMPLE = {
    ArgumentEntry: _Form("a declarator or a mapping", lambda node: not isinstance(node, Sequence), _argument_entry),
    bool: _Form(
        "true or false",
        lambda node: isinstance(node, Scalar) and node.lower() in FLAGS,
        lambda node, _: FLAGS[node.lower()],
    ),
    int: _Form(
        "an integer",
        lambda node: isinstance(node, Scalar) and integer_literal(node) is not None,
        lambda node, _: integer_literal(node),
    ),
    float: _Form("a number", _is_float, lambda node, _: float(node)),
    str: _checked_by(lambda _: None),
    Code: _checked_by(traps.check_code),
    Prose: _checked_by(traps.check_prose),
    list: _Form("a list", lambda node: isinstance(node, Sequence), _frozen),
    dict: _Form("a mapping", _is_mapping, _frozen),
    object: _Form("any value", lambda _: True, _frozen),
}


def _list_of(item: _Form) -> _Form:
    def convert(node: Tree, name: str) -> tuple[Any, ...]:
        items = node if isinstance(node, Sequence) else [node]  # one item needs no brackets
        return tuple(item.read(element, name) for element in items)

    return _Form("a list", lambda node: isinstance(node, Sequence) or item.suits(node), convert)


def _mapping_of(value: _Form) -> _Form:
    def convert(node: Mapping, _: str) -> AnyMapping[str, Any]:
        return MappingProxyType({key: value.read(child, key) for key, child in node.items()})

    return _Form("a mapping", _is_mapping, convert)


def _record(record: Any) -> _Form:
    """The form of a TypedDict: a mapping with fixed keys."""
    fields = {name: form_of(hint) for name, hint in typing.get_type_hints(record).items()}

    def convert(node: Mapping, name: str) -> AnyMapping[str, Any]:
        for key in node:
            if key not in fields:
                raise Error(f"unknown key '{key}' in '{name}'", key_location(key), suggest_or_list(key, fields))
        for key in required_fields(record):
            if key not in node or is_empty(node[key]):
                raise Error(f"'{name}' needs the key '{key}'", node.at, f"add `{key}: ...`")
        return MappingProxyType({key: fields[key].read(value, key) for key, value in node.items()})

    return _Form("a mapping", _is_mapping, convert)


def required_fields(record: Any) -> list[str]:
    """The keys that a TypedDict requires. `__required_keys__` is wrong where annotations are strings."""
    hints = typing.get_type_hints(record, include_extras=True)
    marks = {name: typing.get_origin(hint) for name, hint in hints.items()}
    return [
        name
        for name, mark in marks.items()
        if mark is typing.Required or (record.__total__ and mark is not typing.NotRequired)
    ]


def _choice(choices: tuple[str, ...], or_flag: bool = False) -> _Form:
    """`or_flag` is for a key that also takes true and false, which an error must then offer too."""
    offered = ("true", "false", *choices) if or_flag else choices

    def convert(node: Scalar, name: str) -> Scalar:
        if node not in choices:
            raise Error(f"unknown {name} '{node}'", node.at, suggest_or_list(node, offered))
        return node

    return _Form(f"one of {', '.join(choices)}", _is_scalar, convert)


def _union(forms: list[_Form]) -> _Form:
    """The form of `A | B`. The first alternative that suits the node reads it."""
    return _Form(
        " or ".join(form.description for form in forms),
        lambda node: any(form.suits(node) for form in forms),
        lambda node, name: next(form for form in forms if form.suits(node)).convert(node, name),
    )


@cache
def form_of(hint: Any) -> _Form:
    """The form for a key's type annotation."""
    origin, parameters = typing.get_origin(hint), typing.get_args(hint)
    if hint in _SIMPLE:
        return _SIMPLE[hint]
    if origin is list:
        return _list_of(form_of(parameters[0]))
    if origin is dict:
        return _mapping_of(form_of(parameters[1]))
    if origin is Literal:
        return _choice(parameters)
    if origin in (typing.Union, types.UnionType):
        if len(parameters) == 2 and parameters[0] is bool and typing.get_origin(parameters[1]) is Literal:
            return _union([form_of(bool), _choice(typing.get_args(parameters[1]), or_flag=True)])
        return _union([form_of(parameter) for parameter in parameters])
    if typing.is_typeddict(hint):
        return _record(hint)
    raise Error(f"a key cannot have the type {hint!r}", hint="use bool, int, float, str, list[...] or dict[str, ...]")


def read_value(key: Key, node: Tree) -> Any:
    """Reads the value of one key, and raises for a fault."""
    return form_of(key.type).read(node, key.name)


def read_values(
    node: Mapping, place: Place, table: KeyTable, report: Report, skip: Iterable[str] = ()
) -> dict[str, Any]:
    """Reads all the keys of a mapping but those in `skip`. A faulty one is reported and left out."""
    keys, values = table[place], {}
    for name, value in node.items():
        if name in skip:
            continue
        key = keys.get(name)
        if key is None:
            report.error(f"unknown {place} key '{name}'", key_location(name), unknown_key_hint(name, place, table))
            continue
        try:
            if value or not is_empty(value):
                values[name] = form_of(key.type).read(value, name)
            elif isinstance(value, Scalar):
                _check_empty(key, value, name)
        except Error as error:
            report.add(error, value.at)
    return values


def _check_empty(key: Key, value: Scalar, name: str) -> None:
    """Refuses a key without a value, unless it takes a list, a mapping or a docstring."""
    traps.check_code(value)
    if key.type is not Prose and (typing.get_origin(key.type) or key.type) not in (list, dict):
        if key.on == "module" or "&" in value.at.source.line(value.at.line):  # an anchor has its own error
            return
        raise Error(f"'{name}' has no value", key_location(name), "give it one, or remove the key")


def unknown_key_hint(name: str, place: Place, table: KeyTable) -> str:
    """Says what was probably meant by a key that this place does not have."""
    if " " in name:
        return f"YAML reads `: ` as the end of a key; {QUOTE_IT}"
    if elsewhere := [other for other, keys in table.items() if name in keys]:
        return f"'{name}' is a key of {' and '.join(f'{other}s' for other in elsewhere)}{INDENT_IT}"
    return suggest(name, table[place]) or "a plugin can add it, with cwrap.Key"
