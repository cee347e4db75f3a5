"""The frozen model: what a declaration file says, whichever form it was written in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from cwrap.model.ctype import CType
from cwrap.model.keys import Key, Keys
from cwrap.model.location import Location, Text, place_of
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
        if isinstance(key, Key):
            name = key.name
            return self.values[name] if name in self.values and self.keys.get(name) is key else default
        return self.values.get(key, default)

    def where(self, key: str | Key | None = None) -> Location:
        """Where the value of `key` stands, or else this node."""
        name = key.name if isinstance(key, Key) else key
        for written, value in self.values.items():
            if written == name:
                return place_of(value, place_of(written, self.at))
        return self.at

    def replace(self, /, **changes: Any) -> Self:
        """A copy with other attributes, or keys as a file spells them. None removes a key."""
        assert isinstance(self.keys, Keys)
        revised: Self = self.keys.revise(self, changes)
        return revised


@dataclass(frozen=True, slots=True)
class Argument(Node):
    """One entry of `arguments`. For `CONSTANT`, the name is empty and `constant` is the text."""

    name: str
    ctype: CType
    shape: Shape | None = None
    constant: str | None = None
    repeats: bool = False  # it passes the argument of this name again
    generic: CType | None = None  # its type as declared, if that had `real`
    original_ctype: CType | None = None  # its type before a plugin gave it another one, along with a `pass`

    @property
    def stem(self) -> str:
        stem: str = self.values.get("assign_name", self.name)
        return stem

    @property
    def var(self) -> str:
        return self.constant or f"arg_{self.stem}"

    @property
    def view(self) -> str | None:
        """The name of an array's view; None for any other argument."""
        return f"view_{self.stem}" if self.shape else None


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


@dataclass(frozen=True, slots=True)
class TypeEntry(Node):
    """One entry of `types`."""

    ctype: CType

    @property
    def class_name(self) -> str:
        """The name in Python of an enum or a struct."""
        return python_name(self.get("python_name") or self.ctype.identity.rstrip("*").rpartition("::")[2])


@dataclass(frozen=True, slots=True)
class Module(Node):
    name: str
    declarations: tuple[Declaration, ...]
    types: Mapping[str, TypeEntry]  # by CType.identity
    passages: tuple[Text, ...]  # the C++ between the blocks of a .cwrap file
    files: tuple[Path, ...] = field(compare=False)  # every declaration file that was read

    @property
    def options(self) -> Iterator[Option]:
        """The overloads of all its functions."""
        return (option for declaration in self.declarations for option in declaration.options)
