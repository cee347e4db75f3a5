"""Key, which describes one key of the declaration language, and the keys that the reader itself interprets.

The reader accepts only keys that are declared, and checks each value against its key's `type`. The JSON Schema and the
manual's reference are made from the same objects. The other keys are in analysis/keys.py, or beside a pass or a plugin.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Required, TypedDict, get_args

Place = Literal["module", "function", "argument", "type"]
PLACES: tuple[Place, ...] = get_args(Place)
FORMAT_VERSION = 1
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
FORTRAN_CONVENTIONS = ("fortran", "intel_fortran", "f2c")  # they differ only in how a function returns its result


class Code(str):
    """As a key's type: C++, which the reader checks for damage done by YAML."""

    __module__ = "cwrap"


class Prose(str):
    """As a key's type: text for people, in which a `#` is more likely content than a comment."""


class ArgumentEntry:
    """As a key's type: what an item of `arguments` may be, which is a declarator or a mapping of argument keys."""


class Rule(TypedDict, total=False):
    """As a key's type: one item of `raises` or `warns`, on a function or on a handle."""

    when: Required[Code]
    type: str
    message: Prose
    errno: bool
    keep_result: bool


@dataclass(frozen=True, eq=False)
class Key:
    """A key that a plugin adds.

    `type` is bool, int, float, str, list, dict, `list[T]`, `dict[str, T]`, a Literal, a TypedDict,
    a union of these, or object for any YAML.
    """

    name: str
    _: KW_ONLY
    on: Place
    type: Any
    doc: str

    def __post_init__(self) -> None:
        if self.on not in PLACES:
            raise ValueError(f"key '{self.name}': on must be one of {', '.join(PLACES)}, got {self.on!r}")


class Keys(dict[str, Key]):
    """The keys of one place, by name."""

    revise: Callable[[Any, dict[str, Any]], Any]  # what a node's `replace` does; the reader supplies it


KeyTable = dict[Place, Keys]

FIELDS = Key(
    "fields",
    on="argument",
    type=list[ArgumentEntry],
    doc="Arguments that fill the members of this struct. Python sees them as the function's own.",
)
MEMBER = Key("member", on="argument", type=Code, doc="The member that this field fills, if it has another name.")

CORE_KEYS = (
    Key("version", on="module", type=int, doc=f"The format's version, {FORMAT_VERSION}. A newer one is refused."),
    Key("module", on="module", type=str, doc="The module's name, which may be dotted. Default: the file's stem."),
    Key("doc", on="module", type=Prose, doc="The module's docstring."),
    Key("plugins", on="module", type=list[str], doc="Plugins to load: `file.py:Class` or `package.module:Class`."),
    Key("extends", on="module", type=list[str], doc="Other declaration files, merged in."),
    Key("defaults", on="module", type=dict, doc="Function keys that every function inherits."),
    Key("types", on="module", type=dict, doc="C types by name, each an alias or a mapping of type keys."),
    Key("functions", on="module", type=list, doc="The functions, each a mapping of function keys."),
    Key("name", on="function", type=str, doc="The function's name, and the default of `python_name` and `cname`."),
    Key(
        "python_name",
        on="function",
        type=str | dict[str, str],
        doc="The name in Python; with `dtypes`, may be a mapping. A keyword gains a trailing underscore.",
    ),
    Key(
        "cname", on="function", type=Code | dict[str, Code], doc="What to call in C++; with `dtypes`, may be a mapping."
    ),
    Key("doc", on="function", type=Prose, doc="The docstring."),
    Key("arguments", on="function", type=list, doc="The C function's arguments, in C order."),
    Key("options", on="function", type=list, doc="Overloads: mappings that inherit the function's other keys."),
    Key("arg", on="argument", type=Code, doc="A C declarator, `CONSTANT <C++>` or `argument N`."),
    Key("type", on="argument", type=Code, doc="With `name`, the two halves of `arg`."),
    Key("name", on="argument", type=str, doc="With `type`, the two halves of `arg`."),
    Key("assign_name", on="argument", type=str, doc="The variable is `arg_<assign_name>`."),
    Key("python_name", on="type", type=str, doc="The name of an enum or struct in Python."),
    Key("doc", on="type", type=Prose, doc="The docstring of an enum, struct or handle."),
)
