"""Checks what plugins add to the model or change in it, just as a file's text is checked.

    option.replace(with_gil=False, arguments=["int n", ctx.argument("double x[n]", output=True)])

Each Python value is turned into the tree that YAML would have given, and goes through the ordinary reader. A fault is
located in the declaration file, and names the plugin and the line of it that made the edit.
"""

from __future__ import annotations

import dataclasses
import traceback
import typing
from collections.abc import Iterable
from collections.abc import Mapping as AnyMapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from cwrap.model.ctype import parse_declarator, parse_type
from cwrap.model.errors import Error, Fault, Report, located_at
from cwrap.model.keys import ArgumentEntry, Code, Key, KeyTable, Place
from cwrap.model.location import Location, is_quoted, place_of
from cwrap.model.nodes import NO_VALUES, Argument, Declaration, Module, Node, Option, TypeEntry
from cwrap.model.shapes import parse_shape
from cwrap.model.specialising import as_declared, specialised
from cwrap.reader.arguments import Reference, link_repeats, read_entry, with_fields
from cwrap.reader.tree import Mapping, Scalar, Sequence, Tree
from cwrap.reader.values import INDENT_IT, read_value, unknown_key_hint

_PLACES: dict[type, Place] = {
    Module: "module",
    Declaration: "function",
    Option: "function",
    Argument: "argument",
    TypeEntry: "type",
}


def _as_tree(value: Any, at: Location) -> Tree:
    """Turns a Python value into the tree that YAML would have given for it."""
    tree: Tree
    if isinstance(value, Mapping):  # an item of `struct` or `fields` as the file has it
        return value
    if isinstance(value, AnyMapping):
        tree = Mapping({_as_scalar(key, at): _as_tree(item, at) for key, item in value.items() if item is not None})
    elif isinstance(value, list | tuple):
        tree = Sequence(_as_tree(item, at) for item in value)
    else:
        return _as_scalar(value, at)
    tree.at = at
    return tree


def _as_scalar(value: Any, at: Location) -> Scalar:
    if not isinstance(value, str | int | float):
        raise Error(f"a file cannot hold {value!r:.60}", at, "give text, a number, a flag, a list or a mapping")
    scalar = Scalar(value if isinstance(value, str) else str(value).lower())
    scalar.at, scalar.quoted = place_of(value, at), isinstance(value, str) and is_quoted(value)
    scalar.style, scalar.end = "|", (at.line, at.column)  # as a block, which YAML cannot have damaged
    return scalar


def _is_untyped(hint: Any) -> bool:
    """Whether a key's type leaves some part open. A plugin may store any object under such a key."""
    return hint in (object, list, dict) or any(map(_is_untyped, typing.get_args(hint)))


def _is_same(given: Any, read: Any) -> bool:
    """Whether reading has changed nothing in a value but to make its containers immutable."""
    if isinstance(given, AnyMapping) and isinstance(read, AnyMapping):
        return given.keys() == read.keys() and all(_is_same(given[key], read[key]) for key in given)
    if isinstance(given, list | tuple) and isinstance(read, tuple):
        return len(given) == len(read) and all(map(_is_same, given, read))
    return bool(given == read)


def _calling_line() -> str:
    """The file and line of the innermost caller outside cwrap, which is the plugin's."""
    ours = str(Path(__file__).parents[1])
    frame = next((frame for frame in reversed(traceback.extract_stack()) if not frame.filename.startswith(ours)), None)
    return f" ({Path(frame.filename).name}:{frame.lineno})" if frame else ""


class Editor:
    """Makes and revises nodes for plugins. Creating one makes `Node.replace` work for the nodes of its table."""

    def __init__(self, table: KeyTable) -> None:
        self.table = table
        self.author = ""  # the plugin that is running
        # The keys that have had their effect, each with the built-in that applied it. It is too late to change the
        # value that a node has for one, but a node without a value can still be given one.
        self.applied_keys: dict[Key, str] = {}
        self._unplaced: set[Location] = set()  # where new arguments stand until a function takes them
        for keys in table.values():
            keys.revise = self.revise

    def argument(self, declarator: Any, keys: dict[str, Any], at: Location) -> Argument:
        """Makes a new argument. It stands at `at` until a function takes it, and then at that function."""
        self._unplaced.add(at)
        given = {name: value for name, value in keys.items() if value is not None}
        try:
            entry = self._read_argument({"arg": declarator, **given} if given else declarator, at)
            if not isinstance(entry, Argument):
                raise Error(f"'{declarator}' has a meaning only in a list", at, "put it in `arguments` as text")
        except Error as error:
            raise Error.of(self._attributed(error.placed(at).faults)) from None
        return entry

    def function(self, keys: AnyMapping[str, Any], at: Location) -> Declaration:
        """Makes a new function from keys as a file spells them. It inherits nothing, not even `defaults`."""
        try:
            return self._new_function({name: value for name, value in keys.items() if value is not None}, at)
        except Error as error:
            raise Error.of(self._attributed(error.placed(at).faults)) from None

    def _new_function(self, keys: dict[str, Any], at: Location) -> Declaration:
        listed = keys.pop("options", [{}])
        if not isinstance(listed, list | tuple) or not listed:
            raise Error("'options' must be a list of one or more mappings", at, "give a dict for each overload")
        blank = Option(at, NO_VALUES, self.table["function"], "", "", ())
        shared = self._with_keys(blank, keys)
        if not shared.name:
            raise Error("the function has no name", at, "add `name=...`")
        options = []
        for option in listed:
            if isinstance(option, Option):
                options.append(self._with_keys(option, keys))
            elif isinstance(option, AnyMapping):
                options.append(self._with_keys(blank, {**keys, **option}))
            else:
                raise Error("an option must be a mapping of function keys", at, "give a dict or an Option")
        return Declaration(at, shared.values, shared.keys, shared.name, tuple(options))

    def _with_keys(self, option: Option, keys: AnyMapping[str, Any]) -> Option:
        """Sets keys as a file would: attributes are not accepted, and `cname` follows `name` unless it is given."""
        for name in keys:
            if name not in option.keys:
                raise Error(f"unknown function key '{name}'", option.at, unknown_key_hint(name, "function", self.table))
        if "options" in keys:
            raise Error("an option cannot have options", option.at, "list them in the function itself")
        # `_revised` records `name` and `cname` among the values only if they are there already.
        names = {name: "" for name in ("name", "cname") if name in keys}
        revised = self._revised(dataclasses.replace(option, values={**option.values, **names}), dict(keys))
        assert isinstance(revised, Option)
        if revised.named_dtypes or isinstance(revised.get("cname"), str):
            return revised
        return dataclasses.replace(revised, cname=revised.name)

    def revise(self, node: Node, changes: dict[str, Any]) -> Node:
        """Implements `Node.replace`. A change names a key or an attribute, and None removes a key."""
        try:
            return self._revised(node, changes)
        except Error as error:
            raise Error.of(self._attributed(error.placed(node.at).faults)) from None

    def _attributed(self, faults: Iterable[Fault]) -> list[Fault]:
        """Adds the running plugin's name and line to each fault."""
        culprit = f"in the plugin {self.author}{_calling_line()}"
        return [
            fault._replace(
                message=f"{culprit}: {fault.message}", hint=fault.hint and fault.hint.removesuffix(INDENT_IT)
            )
            for fault in faults
        ]

    def _revised(self, node: Node, changes: dict[str, Any]) -> Node:
        if isinstance(node, Declaration):
            changes = self._with_options_revised(node, changes)
        elif isinstance(node, Argument):
            changes = self._with_declarator_parsed(node, changes)
        attributes, values = {}, dict(node.values)
        for name, value in changes.items():
            is_attribute = name in node.__dataclass_fields__
            if name == "values" and not isinstance(value, AnyMapping):  # an argument's key has that name too
                is_attribute = False
            if not is_attribute and name not in node.keys:
                place = _PLACES[type(node)]
                raise Error(f"unknown {place} key '{name}'", node.at, unknown_key_hint(name, place, self.table))
            if name in node.keys and name not in ("arguments", "options") and value is not None:
                value = self._read(node.keys[name], value, node)
            if name == "cname" and isinstance(
                value, AnyMapping
            ):  # a name for each dtype, which stays a key until `dtypes` picks one
                is_attribute = False
            if is_attribute:
                attributes[name] = self._attribute(node, name, value)
            if name in values or not is_attribute:
                values[name] = value
        kept = {name: value for name, value in values.items() if value is not None}
        attributes.setdefault("values", MappingProxyType(kept))
        if isinstance(node, Argument) and "ctype" in attributes:
            attributes["generic"] = None
            if changes.get("pass"):  # Python passes the new type, and `pass` makes the old one of it for C
                attributes["original_ctype"] = node.original_ctype or node.ctype
        revised = dataclasses.replace(node, **attributes)
        if isinstance(revised, Option) and revised.named_dtypes:
            return specialised(revised, revised.named_dtypes)
        return revised

    def _read(self, key: Key, value: Any, node: Node) -> Any:
        """Checks the new value of a key, and returns what to store."""
        at = node.where(key.name)
        if (owner := self.applied_keys.get(key)) and node.get(key) not in (None, value):
            raise Error(f"`{key.name}` has no effect, since {owner} has run", at, f'set `before = ("{owner}",)`')
        if _is_untyped(key.type):
            return value
        if key.type == bool | Code and isinstance(value, str | int) and not isinstance(value, bool):
            return False if value == 0 else _as_scalar(value, at)  # Python has flags of its own, so "true" is C++
        with located_at(at):
            read = read_value(key, _as_tree(value, at))
        if key.type == list[ArgumentEntry]:  # these are read later, from their trees
            return read
        # A plugin gets its own list or dict back from `get`. Text is replaced, since the copy has a location.
        return value if not isinstance(value, str) and _is_same(value, read) else read

    def _attribute(self, node: Node, name: str, value: Any) -> Any:
        """Converts the new value of an attribute, for which a plugin may give text as a file would."""
        if name == "arguments":
            return self.arguments(value, node.at)
        if name == "ctype" and isinstance(value, str):
            return parse_type(value)
        if name == "shape" and isinstance(value, str | list | tuple):
            return parse_shape(value if isinstance(value, str) else "".join(f"[{length}]" for length in value) or "[]")
        return tuple(value) if isinstance(value, list) else value

    def _read_argument(self, item: Any, at: Location) -> Argument | Reference:
        report = Report()
        entry = read_entry(_as_tree(item, at), self.table, report)
        report.raise_errors()
        return entry

    def arguments(self, items: Any, at: Location) -> tuple[Argument, ...]:
        """Reads a list that may mix `Argument` objects with declarators and mappings."""
        if isinstance(items, str | AnyMapping) or not isinstance(items, Iterable):
            raise Error("'arguments' must be a list", at, "put even one argument in brackets")
        entries: list[Argument | Reference] = []
        report = Report()
        for item in items:
            if not isinstance(item, Argument):
                entry = self._read_argument(item, at)
            else:
                entry = dataclasses.replace(item, at=at) if item.at in self._unplaced else item
            entries += with_fields(entry, self.table, report)
        report.raise_errors()
        return link_repeats(entries)

    def _with_declarator_parsed(self, argument: Argument, changes: dict[str, Any]) -> dict[str, Any]:
        """Replaces a change of `arg` or `type` by changes of the attributes that the declarator spells."""
        changes = dict(changes)
        for key in ("type", "arg"):
            if (text := changes.pop(key, None)) is not None:
                ctype, name, shape = parse_declarator(str(text))
                if (
                    key == "type" and shape is None and not ctype.pointers and argument.shape
                ):  # it names the elements' type
                    ctype, shape = dataclasses.replace(ctype, pointers=1), argument.shape
                changes = {"ctype": ctype, "shape": shape, "name": name or argument.name, **changes}
        return changes

    def _with_options_revised(self, declaration: Declaration, changes: dict[str, Any]) -> dict[str, Any]:
        """Extends the changes of a function to its options, which inherit its keys as they do in a file."""
        inherited = {name: value for name, value in changes.items() if name in declaration.keys and name != "options"}
        if "arguments" in inherited:
            arguments = self.arguments(inherited["arguments"], declaration.at)
            if all(option.named_dtypes for option in declaration.options):  # they may come from the option of one dtype
                arguments = tuple(map(as_declared, arguments))
            inherited["arguments"] = arguments
        options = []
        for option in changes.get("options", declaration.options):
            if isinstance(option, Option):
                options.append(self._revised(option, inherited) if inherited else option)
            elif isinstance(option, AnyMapping):
                options.append(self._revised(_blank_option(declaration), {**inherited, **option}))
            else:
                raise Error("an option must be a mapping of function keys", declaration.at, "give a dict or an Option")
        return {**changes, "options": options}


def _blank_option(declaration: Declaration) -> Option:
    """The starting point for an option that a plugin gives as a mapping."""
    cname = declaration.get("cname")
    cname = cname if isinstance(cname, str) else declaration.name
    arguments = declaration.options[0].arguments if len(declaration.options) == 1 else ()
    return Option(declaration.at, declaration.values, declaration.keys, declaration.name, cname, arguments)
