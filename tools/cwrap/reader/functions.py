"""Reads one function. It inherits keys from `defaults`, and hands them on to its options, which are its overloads."""

from __future__ import annotations

from types import MappingProxyType
from typing import Any, NamedTuple

from cwrap.model.errors import Error, Report
from cwrap.model.keys import KeyTable
from cwrap.model.nodes import Argument, Declaration, Option
from cwrap.reader.arguments import read_arguments
from cwrap.reader.documents import Block
from cwrap.reader.tree import Mapping, Sequence, Tree
from cwrap.reader.values import read_values

_NESTED = ("arguments", "options")


class Inherited(NamedTuple):
    """What `defaults` hands to a function, and a function to its options."""

    values: dict[str, Any]
    arguments: tuple[Argument, ...] | None = ()  # None if one of them has a fault

    def extended(self, node: Tree, what: str, table: KeyTable, report: Report) -> Inherited:
        """Returns these keys with those of `node` on top. `what` names the node in messages."""
        if not isinstance(node, Mapping):
            raise Error(f"{what} must be a mapping of function keys", node.at, "write `key: value`, such as `name: f`")
        if "options" in node and what != "a function":
            raise Error(f"{what} cannot have options", node["options"].at, "list them in the function itself")
        own = read_values(node, "function", table, report, _NESTED)
        arguments = read_arguments(node["arguments"], table, report) if "arguments" in node else self.arguments
        if not self.values:
            return Inherited(own, arguments)
        # `own` goes first, since a dict keeps the first of two equal keys, and keys know their line.
        return Inherited(own | {name: value for name, value in self.values.items() if name not in own}, arguments)


def read_function(block: Block, defaults: Inherited, passages: int, table: KeyTable, report: Report) -> Declaration:
    """Reads a function that follows this many C++ `passages`. One without `options` gets a single option."""
    node, keys = block.node, table["function"]
    function = defaults.extended(node, "a function", table, report)
    assert isinstance(node, Mapping)
    if not function.values.get("name"):
        raise Error("the function has no name", node.at, "add `name: ...`")
    variants = [(node.at, function)]
    if "options" in node:
        listed = node["options"]
        if not isinstance(listed, Sequence) or not listed:
            raise Error("'options' must be a list of one or more mappings", listed.at, "start each with `- arguments:`")
        variants = [(option.at, function.extended(option, "an option", table, report)) for option in listed]
    options = []
    for at, (values, arguments) in variants:
        if arguments is not None:
            cname = values.get("cname")
            cname = cname if isinstance(cname, str) else values["name"]
            options.append(Option(at, MappingProxyType(values), keys, values["name"], cname, arguments))
    shared = MappingProxyType(function.values)
    return Declaration(node.at, shared, keys, shared["name"], tuple(options), passages, block.conditional)
