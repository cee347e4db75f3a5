"""The frozen model: what a declaration file says, whichever form it was written in."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from cwrap.model.ctype import CType, parse_type
from cwrap.model.keys import Code, Key
from cwrap.model.location import Location, Text
from cwrap.model.shapes import Shape
from cwrap.model.text import python_name

NO_VALUES: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Node:
    at: Location = field(repr=False, compare=False)
    values: Mapping[str, Any]
    keys: Mapping[str, Key] = field(repr=False, compare=False)

    def get(self, key: str | Key, default: Any = None) -> Any:
        """The value of a key. Asked by Key, it is absent if another plugin has taken the name."""
        if isinstance(key, str):
            return self.values.get(key, default)
        name = key.name
        return self.values[name] if name in self.values and self.keys.get(name) is key else default

    def where(self, key: str | Key | None = None) -> Location:
        """Where the value of `key` stands, or else this node."""
        name = key.name if isinstance(key, Key) else key
        for written, value in self.values.items():
            if written == name:
                return next((text.at for text in (value, written) if isinstance(text, Text)), self.at)
        return self.at

    def replace(self, **changes: Any) -> Self:
        """A copy with other attributes or keys. None removes a key."""
        attributes: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in changes.items()
            if name in self.__dataclass_fields__
        }
        values = dict(self.values)
        for name, value in changes.items():
            if name not in attributes and name not in self.keys:
                raise TypeError(f"{type(self).__name__} has no attribute or key '{name}'")
            if name in values or name not in attributes:
                is_text = name in self.keys and self.keys[name].type in (str, Code)
                values[name] = str(value).lower() if is_text and isinstance(value, int | float) else value
        if isinstance(attributes.get("ctype"), str):
            attributes["ctype"] = parse_type(attributes["ctype"])
        kept = {name: value for name, value in values.items() if value is not None}
        attributes.setdefault("values", MappingProxyType(kept))
        return dataclasses.replace(self, **attributes)


@dataclass(frozen=True, slots=True)
class Argument(Node):
    """One entry of `arguments`. For `CONSTANT`, the name is empty and `constant` is the text."""

    name: str
    ctype: CType
    shape: Shape | None = None
    constant: str | None = None
    repeats: bool = False  # it passes the argument of this name again

    @property
    def var(self) -> str:
        return self.constant or "arg_" + self.values.get("assign_name", self.name)

    @property
    def view(self) -> str | None:
        """The name of an array's view; None for any other argument."""
        return "view_" + self.values.get("assign_name", self.name) if self.shape else None


@dataclass(frozen=True, slots=True)
class Option(Node):
    """One overload, with all the keys that it inherits."""

    name: str
    cname: str
    arguments: tuple[Argument, ...]
    dtype: str | None = None  # what `real` stands for

    @property
    def python_name(self) -> str:
        return python_name(self.values.get("python_name", self.name))


@dataclass(frozen=True, slots=True)
class Declaration(Node):
    name: str
    options: tuple[Option, ...]
    passages_before: int = 0  # its place among the module's passages
    conditional: bool = False  # a passage has opened an #if around it

    def replace(self, **changes: Any) -> Self:
        """The options inherit the changes, as they inherit keys in a file."""
        inherited = {name: value for name, value in changes.items() if name in self.keys and name != "options"}
        options = changes.get("options", self.options)
        if inherited:
            options = [option.replace(**inherited) for option in options]
        return Node.replace(self, **{**changes, "options": tuple(options)})


@dataclass(frozen=True, slots=True)
class TypeEntry(Node):
    """One entry of `types`."""

    ctype: CType


@dataclass(frozen=True, slots=True)
class Module(Node):
    name: str
    declarations: tuple[Declaration, ...]
    types: Mapping[str, TypeEntry]  # by CType.identity
    passages: tuple[Text, ...]  # the C++ between the blocks of a .cwrap file
    files: tuple[Path, ...] = field(compare=False)  # every declaration file that was read
