"""Analyses the arguments that are made of others: a struct with `fields`, and a composite (see types/parts.py).

Their fields and parts are arguments in their own right, and the other steps treat them so. This file adds only what
ties them to the whole:

    {arg: Settings* s, init: set_defaults, fields: [double tolerance]}      `tolerance` defaults to arg_s.tolerance
    const Csc* a                                                            `a.data` gets a slot, but is no parameter
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from cwrap.analysis import keys
from cwrap.analysis.binding import Binding, Bindings, Default, Role
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import designator
from cwrap.model.errors import Error
from cwrap.model.keys import MEMBER
from cwrap.model.nodes import Argument, Option
from cwrap.model.shapes import names
from cwrap.model.text import IDENTIFIER
from cwrap.types.custom import ObjectType
from cwrap.types.handles import FREE
from cwrap.types.parts import Part

PATH = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*|\[-?\d{1,9}\])*", re.ASCII)


def member_of(argument: Argument) -> str:
    """The member that a field fills."""
    return designator(argument.get(MEMBER, "").strip() or argument.name.rpartition(".")[2])


def is_struct_to_fill(binding: Binding) -> bool:
    """Whether the wrapper declares it as zeros, and then sets its members from other arguments."""
    return binding.role is Role.FILLED or bool(binding.composite and binding.composite.has_struct)


def is_embedded(binding: Binding) -> bool:
    """Whether it is such a struct, and lies in another one by value. It is then filled where it lies."""
    argument = binding.argument
    is_by_value = not binding.passing.by_address and binding.passing.instead is None
    return is_struct_to_fill(binding) and bool(argument.parent) and is_by_value


def enclosing(binding: Binding, bindings: Bindings) -> Iterator[Binding]:
    """The struct itself, and then each one that it is embedded in. The last has a variable of its own."""
    yield binding
    if is_embedded(binding):
        yield from enclosing(bindings[binding.argument.parent], bindings)


def member_in_cpp(argument: Argument, bindings: Bindings) -> str:
    """The member that a field fills, such as `arg_p.options.tolerance`."""
    parent = bindings[argument.parent]
    whole = member_in_cpp(parent.argument, bindings) if is_embedded(parent) else parent.variable
    return f"{whole}.{member_of(argument)}"


def init_of(binding: Binding) -> str:
    """The C function that gives a struct its first values, or ""."""
    declared = binding.type.parts.init if binding.type.parts else ""
    return str(binding.argument.get(keys.INIT) or declared).strip()


def inits_of(struct: Binding, bindings: Bindings) -> tuple[str, ...]:
    """Its own `init`, and those of the structs that it is embedded in."""
    return tuple(filter(None, map(init_of, enclosing(struct, bindings))))


def is_read_back(binding: Binding) -> bool:
    """Whether it is a field with `output` whose value C leaves in the member itself."""
    passing = binding.passing
    is_single = not binding.type.can_be_supplied and not binding.view
    is_member = bool(binding.argument.parent) and not passing.by_address and passing.instead is None
    return binding.role is Role.OUTPUT and is_member and is_single


def frees_descriptors(signature: Signature) -> bool:
    descriptors = filter(None, (binding.descriptor for binding in signature.bindings.values()))
    return any(descriptor.entry.get(FREE) for descriptor in descriptors)


def are_fields_sound(option: Option, bindings: Bindings) -> bool:
    """Raises for a field that has no struct, for a member that is filled twice, and for an output that C cannot set."""
    filled: set[str] = set()
    for argument in option.arguments:
        if not argument.parent:
            continue
        binding, parent = bindings[argument.name], bindings.get(argument.parent)
        if parent is None or not is_struct_to_fill(parent):
            hint = "a plugin that removes an argument must also remove those whose `parent` it is"
            raise Error(f"'{binding.name}' is a field of '{argument.parent}', which is gone", argument.at, hint)
        if binding.passing.instead == "" and not argument.repeats:
            continue
        try:
            member = member_in_cpp(argument, bindings)
        except Error as error:
            raise error.placed(argument.where(MEMBER)) from None
        if member in filled:
            raise Error(f"the member {member_of(argument)} is filled twice", argument.at, "change `member`")
        filled.add(member)
        whole = list(enclosing(parent, bindings))[-1].argument
        is_writable = not whole.ctype.const and (whole.ctype.pointers or whole.ctype.reference)
        if is_read_back(binding) and not argument.repeats and not is_writable:
            hint = f"write `{whole.ctype.base}* {whole.name}`; for a pointer to a number, give the field a `*`"
            message = f"C cannot set '{binding.name}', since it gets '{whole.name}' as const or by value"
            raise Error(message, argument.where(keys.OUTPUT), hint)
    return True


def with_initial_values(bindings: Bindings) -> Bindings:
    """Makes each number or enum optional that `init` gives a value, unless it has a default of its own."""
    result = dict(bindings)
    for name, binding in bindings.items():
        argument = binding.argument
        if not argument.parent or binding.role is not Role.INPUT or binding.default:
            continue
        is_member = binding.passing.instead is None and not binding.is_traced
        inits = inits_of(bindings[argument.parent], bindings)
        if is_member and (binding.number or binding.enum) and inits:
            result[name] = replace(binding, default=Default(member_in_cpp(argument, bindings), None, inits))
    return result


def check_nullable_parts(option: Option, bindings: Bindings) -> None:
    """For None, C gets null pointers in place of a row of parts. It must then get their lengths as 0."""
    for array in (binding for binding in bindings.values() if binding.array and binding.argument.part_of):
        whole = bindings[array.argument.part_of]
        if not whole.nullable or is_struct_to_fill(whole):
            continue
        assert array.array
        in_shape = {name for size in array.array.shape.dimensions for name in names(size)}
        for length in bindings.values():
            has_own_value = length.default or length.role is Role.COMPUTED
            if length.variable in in_shape and has_own_value:
                message = f"for None, C would get a null '{array.name}', but '{length.name}' would not be 0"
                raise Error(message, whole.argument.at, f"remove `nullable`, or let the arrays give '{length.name}'")


def with_keywords(bindings: Bindings) -> Bindings:
    """`kwarg_only` on a struct with `fields` holds for each of those, at any depth."""
    result, by_keyword = dict(bindings), set()
    for name, binding in bindings.items():  # a struct comes before its fields
        is_inherited = binding.argument.parent in by_keyword
        if binding.role is Role.FILLED and (is_inherited or binding.argument.get(keys.KWARG_ONLY)):
            by_keyword.add(name)
        elif is_inherited and binding.is_parameter:
            result[name] = replace(binding, keyword_only=True)
    return result


def parts_of(composite: Binding, bindings: Bindings) -> list[Binding]:
    """The parts that the composite's Python object may hold."""
    own = (binding for binding in bindings.values() if binding.argument.part_of == composite.argument.name)
    return [binding for binding in own if binding.role in (Role.INPUT, Role.INFERRED)]


def _takes_none(part: Binding) -> bool:
    """Whether the declaration lets this part be None. A type with its own `check` decides that itself."""
    is_nullable = part.argument.get(keys.NULLABLE) or (part.default and part.default.is_none)
    return bool(is_nullable) or isinstance(part.type, ObjectType)


def _analysed(part: Binding, whole: Binding) -> Part:
    assert part.slot is not None
    source, takes_none = part.name.removeprefix(f"{whole.name}."), _takes_none(part)
    accepted = part.accepted if takes_none else part.type
    return Part(source, accepted, part.slot, bool(part.default), part.inferred, takes_none)


def with_parts(option: Option, bindings: Bindings, slot: int) -> tuple[Bindings, int]:
    """Gives the parts their slots from `slot` on, and each composite its parts. Also returns the next free slot."""
    composites = [name for name, binding in bindings.items() if binding.argument.has_parts]
    if not composites:
        return bindings, slot
    result = dict(bindings)
    for name in composites:  # a composite comes before those among its parts
        for part in parts_of(result[name], bindings):
            # If the whole is None, each part is read as None, and becomes a null pointer or zero.
            nullable = part.nullable or (result[name].nullable and part.role is Role.INPUT)
            result[part.argument.name] = replace(part, slot=slot, nullable=nullable)
            slot += 1
    for name in reversed(composites):
        whole = result[name]
        assert whole.composite
        analysed = tuple(_analysed(part, whole) for part in parts_of(whole, result))
        has_real = any(argument.generic and argument.name.startswith(f"{name}.") for argument in option.arguments)
        composite = replace(whole.composite, analysed=analysed, dtype=option.dtype_suffix if has_real else None)
        result[name] = replace(whole, type=composite)
    return result, slot


def path_of(variable: str, bindings: Bindings) -> str:
    """What a message calls a variable: `a.nnz` for arg_a_nnz, if that belongs to the composite `a`."""
    for binding in reversed(list(bindings.values())):
        if binding.variable == variable:
            return binding.argument.name if binding.argument.part_of else variable
    for binding in reversed(list(bindings.values())):
        if binding.composite and variable.startswith(f"{binding.variable}_"):
            return f"{binding.argument.name}.{variable.removeprefix(f'{binding.variable}_')}"
    return variable


def as_written(text: str, bindings: Bindings) -> str:
    """The pass Parts has turned `a.m` into its variable, and a message turns it back."""
    return IDENTIFIER.sub(lambda name: path_of(name[0], bindings), text.strip())
