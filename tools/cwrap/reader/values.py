"""Gives YAML's text the type that its key declares."""

from __future__ import annotations

import types
import typing
from collections.abc import Callable, Iterable
from collections.abc import Mapping as AnyMapping
from functools import cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from cwrap.model.errors import Error, Report, suggest, suggest_or_list
from cwrap.model.keys import FLAGS, Code, Key, KeyTable, Place, Prose
from cwrap.model.text import integer_literal
from cwrap.reader import traps
from cwrap.reader.tree import QUOTE_IT, Mapping, Scalar, Sequence, Tree, is_empty, key_location

INDENT_IT = "; check the indentation"


class _Form(NamedTuple):
    description: str
    suits: Callable[[Tree], bool]
    convert: Callable[[Any, str], Any]  # the node, and the key's name for messages

    def read(self, node: Tree, name: str) -> Any:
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
    def convert(node: Scalar, name: str) -> Scalar:
        check(node)
        if "\0" in node:
            raise Error(
                f"'{name}' holds a NUL character", node.at, "use single quotes, so that YAML leaves `\\0` alone"
            )
        return node

    return _Form("text", _is_scalar, convert)


def _frozen(node: Tree, name: str) -> Any:
    if isinstance(node, Mapping):
        return MappingProxyType({key: _frozen(value, name) for key, value in node.items()})
    return tuple(_frozen(item, name) for item in node) if isinstance(node, Sequence) else node


_SIMPLE = {
    bool: _Form("true or false", lambda n: isinstance(n, Scalar) and n.lower() in FLAGS, lambda n, _: FLAGS[n.lower()]),
    int: _Form(
        "an integer",
        lambda n: isinstance(n, Scalar) and integer_literal(n) is not None,
        lambda n, _: integer_literal(n),
    ),
    float: _Form("a number", _is_float, lambda n, _: float(n)),
    str: _checked_by(lambda _: None),
    Code: _checked_by(traps.check_code),
    Prose: _checked_by(traps.check_prose),
    list: _Form("a list", lambda n: isinstance(n, Sequence), _frozen),
    dict: _Form("a mapping", _is_mapping, _frozen),
    object: _Form("any value", lambda _: True, _frozen),
}


def _list_of(item: _Form) -> _Form:
    def convert(node: Tree, name: str) -> tuple[Any, ...]:
        items = node if isinstance(node, Sequence) else [node]  # one item needs no brackets
        return tuple(item.read(each, name) for each in items)

    return _Form("a list", lambda n: isinstance(n, Sequence) or item.suits(n), convert)


def _mapping_of(value: _Form) -> _Form:
    def convert(node: Mapping, _: str) -> AnyMapping[str, Any]:
        return MappingProxyType({key: value.read(each, key) for key, each in node.items()})

    return _Form("a mapping", _is_mapping, convert)


def _record(record: Any) -> _Form:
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
    hints = typing.get_type_hints(record, include_extras=True)
    marks = {name: typing.get_origin(hint) for name, hint in hints.items()}
    return [
        n
        for n, mark in marks.items()
        if mark is typing.Required or (record.__total__ and mark is not typing.NotRequired)
    ]


def _choice(choices: tuple[str, ...]) -> _Form:
    def convert(node: Scalar, name: str) -> Scalar:
        if node not in choices:
            raise Error(f"unknown {name} '{node}'", node.at, suggest_or_list(node, choices))
        return node

    return _Form(f"one of {', '.join(choices)}", _is_scalar, convert)


def _union(forms: list[_Form]) -> _Form:
    return _Form(
        " or ".join(form.description for form in forms),
        lambda node: any(form.suits(node) for form in forms),
        lambda node, name: next(form for form in forms if form.suits(node)).convert(node, name),
    )


@cache
def form_of(hint: Any) -> _Form:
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
        return _union([form_of(parameter) for parameter in parameters])
    if typing.is_typeddict(hint):
        return _record(hint)
    raise Error(f"a key cannot have the type {hint!r}", hint="use bool, int, float, str, list[...] or dict[str, ...]")


def read_value(key: Key, node: Tree) -> Any:
    return form_of(key.type).read(node, key.name)


def read_values(
    node: Mapping, place: Place, table: KeyTable, report: Report, skip: Iterable[str] = ()
) -> dict[str, Any]:
    """The typed values of a mapping, less the keys in `skip`. A faulty one is reported and left out."""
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
    """A list, a mapping or a docstring may be left empty; anything else has lost its value."""
    traps.check_code(value)
    if key.type is not Prose and (typing.get_origin(key.type) or key.type) not in (list, dict):
        if key.on == "module" or "&" in value.at.source.line(value.at.line):  # an anchor has its own error
            return
        raise Error(f"'{name}' has no value", key_location(name), "give it one, or remove the key")


def unknown_key_hint(name: str, place: Place, table: KeyTable) -> str:
    if " " in name:
        return f"YAML reads `: ` as the end of a key; {QUOTE_IT}"
    if elsewhere := [other for other, keys in table.items() if name in keys]:
        return f"'{name}' is a key of {' and '.join(f'{other}s' for other in elsewhere)}{INDENT_IT}"
    return suggest(name, table[place]) or "a plugin can add it, with cwrap.Key"
