"""A module whose headers have names that C++ reserves. There, each has gained an underscore."""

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

    def name(self, value: Any, node: Node) -> Any:
        """A mapping is of such names."""
        if isinstance(value, Mapping):
            return MappingProxyType({key: self.name(each, node) for key, each in value.items()})
        is_reserved = isinstance(value, str) and value in self.keywords
        return located(f"{value}_", place_of(value, node.at)) if is_reserved else value

    def values(self, node: N) -> N:
        values = dict(node.values)
        if isinstance(listed := values.get("enum"), tuple) and any(each in self.keywords for each in listed):
            values["enum"] = dict(zip(listed, listed, strict=True))
        for key in values.keys() & {"cname", "free", "enum", "return"}:
            if key != "return" or isinstance(values[key], Mapping):
                values[key] = self.name(values[key], node)
        return dataclasses.replace(node, values=MappingProxyType(values))

    def option(self, option: Option) -> Option:
        arguments = tuple(map(self.values, option.arguments))
        return dataclasses.replace(self.values(option), cname=self.name(option.cname, option), arguments=arguments)


def with_respelled_names(module: Module, keywords: Collection[str]) -> Module:
    """For the keys that are just the name of a function or an enumerator."""
    renaming = _Renaming(keywords)
    declarations = [
        dataclasses.replace(each, options=tuple(map(renaming.option, each.options))) for each in module.declarations
    ]
    types = {name: renaming.values(entry) for name, entry in module.types.items()}
    return dataclasses.replace(module, declarations=tuple(declarations), types=MappingProxyType(types))
