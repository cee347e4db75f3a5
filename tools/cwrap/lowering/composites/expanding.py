"""Makes the parts of a composite arguments of its function.

    [const Csc* a, "const double v[a.n]"]

becomes

    [const Csc* a, int a.m, int a.n, "const double a.x[a.nnz]", ..., "const double v[a.n]"]

where the variable of `a.n` is arg_a_n. Each expression that names a part is rewritten to name that variable. So the
rest of cwrap needs to know nothing of dotted names.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType
from typing import Any, TypeVar

from cwrap.analysis import keys
from cwrap.analysis.composites import PATH
from cwrap.analysis.dimensions import operand_names
from cwrap.lowering.compilation import Compilation
from cwrap.model.ctype import CType
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.location import is_quoted, located, place_of
from cwrap.model.nodes import Argument, Node, Option
from cwrap.model.shapes import Shape, names, parse_shape
from cwrap.model.specialising import specialised
from cwrap.model.text import LITERAL_OR_COMMENT
from cwrap.types.base import ValueType
from cwrap.types.c_arrays import STRIDES
from cwrap.types.parts import PartsType, is_dimension

N = TypeVar("N", bound=Node)
Respell = Callable[[str], str]

# The keys whose C++ may name a dimension without `arg_`.
_OF_ARGUMENTS = ("value", "default", "bounds", "list", "trim", "pass", "copy", "strides", "when")
_OF_FUNCTIONS = ("return", "launch", "cases")
# A name with all the members that follow it. It is no member itself, and no function or namespace.
_DOTTED_NAME = re.compile(
    rf"{LITERAL_OR_COMMENT}|(?:\.|->|::)\s*\w+|\b(?P<name>[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)\b(?!\s*(?:\(|::))"
)


def _respelling(spellings: Mapping[str, str]) -> Respell:
    """A function that replaces these dotted names in C++. Of `a.b.c`, it takes the longest start that it knows."""

    def respelled(match: re.Match[str]) -> str:
        steps = (match["name"] or "").split(".")
        for count in range(len(steps), 0, -1):
            if (start := ".".join(steps[:count])) in spellings:
                return ".".join([spellings[start], *steps[count:]])
        return match[0]

    return lambda text: _DOTTED_NAME.sub(respelled, text)


def _in_value(value: Any, respell: Respell, node: Node) -> Any:
    if isinstance(value, Mapping):
        return MappingProxyType({key: _in_value(item, respell, node) for key, item in value.items()})
    if isinstance(value, tuple):
        return tuple(_in_value(item, respell, node) for item in value)
    if not isinstance(value, str) or (text := respell(value)) == value:
        return value
    new = located(text, place_of(value, node.at))
    new.quoted = is_quoted(value)
    return new


def _in_keys(node: N, key_names: tuple[str, ...], respell: Respell) -> N:
    values = {
        name: _in_value(value, respell, node) if name in key_names else value for name, value in node.values.items()
    }
    return replace(node, values=MappingProxyType(values))


def _in_argument(argument: Argument, variables: Respell, paths: Respell, ctx: Compilation) -> Argument:
    """`variables` respells the names for C++, and `paths` for the shapes that messages show."""
    is_number = False
    with suppress(Error):  # the analysis reports that
        found = (
            ctx.types.find(argument.ctype, argument.at) if argument.get(keys.DEFAULT) and not argument.shape else None
        )
        is_number = bool(found.number) if found else not argument.shape  # `real` is no type yet
    # The default of an enum or of text is a literal, however much it looks like a name.
    argument = _in_keys(argument, tuple(name for name in _OF_ARGUMENTS if is_number or name != "default"), variables)
    if argument.constant:
        return replace(argument, constant=_in_value(argument.constant, variables, argument))
    if shape := argument.shape:
        dimensions = parse_shape(variables(str(shape))).dimensions
        return replace(argument, shape=Shape(dimensions, tuple(map(paths, shape.texts)), shape.batched))
    return argument


def _type_with_parts(argument: Argument, ctx: Compilation) -> ValueType | None:
    """The argument's type, or the one that it points to, if the caller passes a value of it as one object."""
    ctype = argument.ctype
    is_made = argument.get(keys.OUTPUT) or argument.get(keys.VALUE) is not None
    if not argument.name or argument.repeats or argument.has_fields or argument.has_parts or argument.shape or is_made:
        return None
    with suppress(Error):  # the analysis reports that
        found = ctx.types.find(ctype, argument.at)
        if found is None and (ctype.pointers == 1 or ctype.reference):
            found = ctx.types.find(ctype.pointee, argument.at)
        return found if found and found.parts else None
    return None


def _check_composite(argument: Argument, declared: ValueType, enclosing: tuple[str, ...]) -> None:
    name, ctype = argument.name, argument.ctype
    if declared.cpp in enclosing:
        chain = " -> ".join((*enclosing, declared.cpp))
        raise Error(f"the type '{declared.cpp}' is defined in terms of itself", argument.at, chain)
    if argument.get(keys.LIST) is not None:
        hint = "take a list for each of its arrays, or a list of arrays with `as`"
        raise Error(f"a list cannot hold a '{ctype}', which has parts", argument.where(keys.LIST), hint)
    if isinstance(declared, PartsType) and (ctype.pointers or ctype.reference or argument.get(keys.PASS) is not None):
        hint = f"write `{ctype.base} {name.rpartition('.')[2]}`, without `pass`"
        raise Error(f"C has no {declared.cpp}, and gets the parts of '{name}' one by one", argument.at, hint)
    if argument.get(keys.KEEP_ALIVE) and (ctype.pointers or ctype.reference):
        hint = "if C keeps only its arrays, put `keep_alive` on those, in the type; else declare a handle"
        raise Error(
            f"the struct that C gets for '{name}' lasts only for the call", argument.where(keys.KEEP_ALIVE), hint
        )


def _as_given_by_tuples(member: Argument, own_names: set[str], ctx: Compilation) -> Argument:
    """A member such as `double origin[3]` or `char name[8]` lies in the struct, and takes a tuple or a str."""
    shape, ctype = member.shape, member.ctype
    if shape is None or member.values or shape.batched:
        return member
    if any(name in own_names or is_dimension(name, ctx.c_names) for size in shape.dimensions for name in names(size)):
        return member
    if ctype.base == "char" and len(shape.dimensions) == 1:
        return replace(member, ctype=CType("char", const=True, pointers=1), shape=None)
    return replace(member, ctype=replace(ctype, const=True), values=MappingProxyType({keys.CONVERT.name: True}))


class _Expansion:
    """Expands the composites of one overload, and records the variable of each dotted name."""

    def __init__(self, ctx: Compilation) -> None:
        self._ctx = ctx
        self.variables: dict[str, str] = {}

    def with_parts(self, argument: Argument, enclosing: tuple[str, ...] = ()) -> Iterator[Argument]:
        """The argument, and after it its parts at any depth."""
        declared = _type_with_parts(argument, self._ctx)
        if declared is None:
            yield argument
            return
        _check_composite(argument, declared, enclosing)
        values = {name: value for name, value in argument.values.items() if name != keys.KEEP_ALIVE.name}
        yield replace(argument, has_parts=True, values=MappingProxyType(values))
        assert declared.parts
        members = declared.parts.members
        if not isinstance(declared, PartsType):
            members = tuple(_as_given_by_tuples(member, {own.name for own in members}, self._ctx) for member in members)
        own = self._own_names(members)
        self.variables |= {f"{argument.name}.{name}": f"arg_{argument.stem}_{name}" for name in own}
        parts = [self._as_part(member, argument, declared) for member in members]
        expanded = [found for part in parts for found in self.with_parts(part, (*enclosing, declared.cpp))]
        yield from self._with_own_names_qualified(expanded, argument)

    def _own_names(self, members: tuple[Argument, ...]) -> list[str]:
        """The members, and the dimensions that their shapes add."""
        own = [member.name for member in members if member.name]
        sizes = (size for member in members if member.shape for size in member.shape.dimensions)
        in_shapes = [name for size in sizes for name in operand_names(size)]
        in_shapes += [text.strip() for member in members if (text := member.get(keys.LIST, "")).strip().isidentifier()]
        return list(dict.fromkeys(own + [name for name in in_shapes if is_dimension(name, self._ctx.c_names)]))

    def _as_part(self, member: Argument, whole: Argument, declared: ValueType) -> Argument:
        if (source := member.get(keys.FROM)) is not None and not PATH.fullmatch(source.strip()):
            hint = 'name an attribute or a key, and then any more steps, as in `from: "shape[0]"`'
            raise Error(f"'{source}' is not a path", member.where(keys.FROM), hint)
        # Without a struct of its own, the row of parts stands where the whole does.
        parent = whole.parent if isinstance(declared, PartsType) else whole.name
        if member.constant:
            if parent:
                raise Error("a member needs a name", member.at, "write `{arg: int stride, value: 1}`")
            return replace(member, part_of=whole.name)
        values = {**member.values, "assign_name": f"{whole.stem}_{member.name}"}
        if member.get(STRIDES) and not (member.get(keys.OUTPUT) or member.get(keys.WORKSPACE)):
            values.setdefault(keys.LAYOUT.name, "any")  # strides.py then checks that it has the declared ones
        if whole.get(keys.KEEP_ALIVE) and member.ctype.pointers and member.get(keys.VALUE) is None:
            values.setdefault(keys.KEEP_ALIVE.name, whole.get(keys.KEEP_ALIVE))
        return replace(
            member,
            name=f"{whole.name}.{member.name}",
            values=MappingProxyType(values),
            parent=f"{whole.name}.{member.parent}" if member.parent else parent,
            part_of=whole.name,
        )

    def _with_own_names_qualified(self, arguments: list[Argument], whole: Argument) -> Iterator[Argument]:
        """Inside the type, `n`, `arg_n` and `view_x` mean its own."""
        prefix, variables, paths = f"{whole.name}.", dict[str, str](), dict[str, str]()
        for path, variable in self.variables.items():
            if (name := path.removeprefix(prefix)) != path:
                variables |= {name: variable, f"arg_{name}": variable, f"view_{name}": f"view_{variable[4:]}"}
                paths[name] = path
        for argument in arguments:
            is_own = argument.part_of == whole.name  # those of an inner composite are done
            yield _in_argument(argument, _respelling(variables), _respelling(paths), self._ctx) if is_own else argument


def _refuse_unknown_parts(argument: Argument, variables: Mapping[str, str]) -> None:
    """In a shape, `a.rows` for `a.m` would otherwise be left to the C++ compiler."""
    for match in _DOTTED_NAME.finditer(str(argument.shape or "")):
        whole, dot, rest = (match["name"] or "").partition(".")
        own = [path for path in variables if path.startswith(f"{whole}.")]
        if dot and own and f"{whole}.{rest.partition('.')[0]}" not in own:
            raise Error(f"'{whole}' has no '{rest}'", argument.at, suggest_or_list(match["name"], own))


def expanded(option: Option, ctx: Compilation) -> Option:
    """The overload with the parts of its composites among its arguments. Without a composite, the very option."""
    expansion = _Expansion(ctx)
    arguments = [found for argument in option.arguments for found in expansion.with_parts(argument)]
    if not expansion.variables:
        return option
    spellings = dict(expansion.variables)
    for whole in (argument for argument in arguments if argument.has_parts and not argument.part_of):
        own = {path: variable for path, variable in expansion.variables.items() if path.startswith(f"{whole.name}.")}
        spellings |= {whole.var + path.removeprefix(whole.name): variable for path, variable in own.items()}
    respell = _respelling(spellings)
    for position, argument in enumerate(arguments):
        if not argument.part_of:
            _refuse_unknown_parts(argument, expansion.variables)
            arguments[position] = _in_argument(argument, respell, str, ctx)
    option = replace(_in_keys(option, _OF_FUNCTIONS, respell), arguments=tuple(arguments))
    return specialised(option, option.named_dtypes) if option.named_dtypes else option
