"""Renames what a declaration calls by a name that C++ reserves.

A C header may have a function `delete` or an enumerator `private`. dialect/ rewrites such a header for C++ with
`delete_` and `private_`. The declaration's references to C must follow, while the names in Python stay as they are.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

from cwrap.model.location import located, place_of
from cwrap.model.nodes import Module, Node, Option

N = TypeVar("N", bound=Node)


class _Renaming:
    def __init__(self, keywords: Collection[str]) -> None:
        self.keywords = keywords

    def in_value(self, value: Any, node: Node) -> Any:
        """Renames a key's value, which is a C name or a mapping to C names."""
        if isinstance(value, Mapping):
            return MappingProxyType({key: self.in_value(item, node) for key, item in value.items()})
        is_reserved = isinstance(value, str) and value in self.keywords
        return located(f"{value}_", place_of(value, node.at)) if is_reserved else value

    def in_keys(self, node: N) -> N:
        values = dict(node.values)
        enumerators = values.get("enum")
        if isinstance(enumerators, tuple) and any(name in self.keywords for name in enumerators):
            values["enum"] = {name: name for name in enumerators}  # a mapping keeps Python's names apart from C's
        for key in values.keys() & {"cname", "free", "enum", "init"}:
            values[key] = self.in_value(values[key], node)
        if isinstance(values.get("cases"), tuple):
            values["cases"] = tuple(self.in_value(case, node) for case in values["cases"])
        if isinstance(values.get("return"), Mapping):  # it may have a `free`
            values["return"] = self.in_value(values["return"], node)
        return dataclasses.replace(node, values=MappingProxyType(values))

    def in_option(self, option: Option) -> Option:
        arguments = tuple(map(self.in_keys, option.arguments))
        return dataclasses.replace(self.in_keys(option), cname=self.in_value(option.cname, option), arguments=arguments)


def with_respelled_names(module: Module, keywords: Collection[str]) -> Module:
    """Renames in the keys that hold just the name of a function or an enumerator. Hooks and other C++ stay as typed."""
    renaming = _Renaming(keywords)
    declarations = [
        dataclasses.replace(declaration, options=tuple(map(renaming.in_option, declaration.options)))
        for declaration in module.declarations
    ]
    types = {name: renaming.in_keys(entry) for name, entry in module.types.items()}
    return dataclasses.replace(module, declarations=tuple(declarations), types=MappingProxyType(types))
