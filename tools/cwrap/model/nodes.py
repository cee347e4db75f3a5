"""The frozen nodes that say what a declaration file says, whether it was a .yaml or a .cwrap file.

    Module
      Declaration       one for each item of `functions`
        Option          one for each overload
          Argument
      TypeEntry         one for each item of `types`

Plugins see these classes. To change a node, they make a copy with `replace`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from cwrap.model.ctype import CType
from cwrap.model.keys import Key, Keys
from cwrap.model.location import Location, Text, place_of
from cwrap.model.scalars import NamedDtypes
from cwrap.model.shapes import Shape
from cwrap.model.text import python_name

NO_VALUES: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Node:
    """What all nodes have: a place, the `values` of the keys that were given, and the `keys` that are allowed here."""

    at: Location = field(repr=False, compare=False)
    values: Mapping[str, Any]
    keys: Mapping[str, Key] = field(repr=False, compare=False)

    def get(self, key: str | Key, default: Any = None) -> Any:
        """The value of a key. Given a Key, it returns `default` if another plugin's key has taken that name."""
        if isinstance(key, Key):
            name = key.name
            return self.values[name] if name in self.values and self.keys.get(name) is key else default
        return self.values.get(key, default)

    def where(self, key: str | Key | None = None) -> Location:
        """The place of a key's value, or of the node itself if it lacks that key."""
        name = key.name if isinstance(key, Key) else key
        for written, value in self.values.items():
            if written == name:
                return place_of(value, place_of(written, self.at))
        return self.at

    def replace(self, /, **changes: Any) -> Self:
        """A copy with some attributes or keys changed. Give a key's value as a file would, or None to remove it."""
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
    generic: CType | None = None  # its type as declared, if that had a name of `dtypes`, such as `real`
    original_ctype: CType | None = None  # its type before a plugin gave it another one, along with a `pass`
    # An option's list of arguments is flat. The fields and parts of an argument follow it, and name it here.
    parent: str = ""  # the argument whose member this one fills, if C does not get it directly
    part_of: str = ""  # the argument whose Python object holds this one, as `a` holds `a.data`
    has_fields: bool = False
    has_parts: bool = False

    @property
    def stem(self) -> str:
        """The `x` of `arg_x` and `view_x`."""
        stem: str = self.values.get("assign_name", self.name)
        return stem

    @property
    def var(self) -> str:
        """The C++ for the argument in a wrapper: its variable, or the text of a `CONSTANT`."""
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
    named_dtypes: NamedDtypes = field(default_factory=lambda: NO_VALUES)  # empty until `dtypes` is expanded

    @property
    def dtype(self) -> str | None:
        """What `real` stands for."""
        return self.named_dtypes.get("real")

    @property
    def dtype_suffix(self) -> str:
        """Its dtypes as one word, such as `float16_float32`. It is `$dtype`, and the key of a mapping by dtype."""
        return "_".join(self.named_dtypes.values())

    def differing_dtype_name(self, other: Option) -> str | None:
        """The first name of `dtypes` that stands for another type in `other`."""
        others = other.named_dtypes
        return next((name for name, dtype in self.named_dtypes.items() if others.get(name, dtype) != dtype), None)

    @property
    def python_name(self) -> str:
        declared = self.values.get("python_name", self.name)
        return python_name(declared if isinstance(declared, str) else declared.get(self.dtype_suffix, self.name))

    @property
    def numbered_arguments(self) -> list[Argument]:
        """Those that `argument 0` and `$arg0` count, which leaves out fields and parts."""
        return [argument for argument in self.arguments if not argument.parent and not argument.part_of]


@dataclass(frozen=True, slots=True)
class Declaration(Node):
    """One item of `functions`, with its overloads."""

    name: str
    options: tuple[Option, ...]
    passages_before: int = 0  # how many of the module's `passages` precede it in a .cwrap file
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
    """A declaration file, merged with those that it extends."""

    name: str
    declarations: tuple[Declaration, ...]
    types: Mapping[str, TypeEntry]  # by CType.identity
    passages: tuple[Text, ...]  # the C++ between the blocks of a .cwrap file
    files: tuple[Path, ...] = field(compare=False)  # every declaration file that was read

    @property
    def options(self) -> Iterator[Option]:
        """The overloads of all its functions."""
        return (option for declaration in self.declarations for option in declaration.options)
