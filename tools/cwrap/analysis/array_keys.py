"""Builds an array's type from its keys, such as `layout`, `copy` and `align`, and checks them against each other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from cwrap.analysis.binding import Role
from cwrap.analysis.keys import ALIGN, AS, CONVERT, COPY, DEFAULT, KEEP_ALIVE, LAYOUT, OUTPUT, PASS, UNINITIALIZED
from cwrap.analysis.scope import Conventions, Scope
from cwrap.model.devices import Device
from cwrap.model.errors import Error, located_at
from cwrap.model.keys import FLAGS
from cwrap.model.nodes import Argument
from cwrap.model.scalars import BYTES, Scalar
from cwrap.types.arrays import ArrayType, Casting, item_type
from cwrap.types.descriptors import Descriptor, descriptor_for
from cwrap.types.handles import FREE

LARGEST_ALIGNMENT = 65536
# The alignment of memory that cwrap does not allocate itself.
_OF_BYTES, _OF_FRAMEWORKS, _OF_GPUS = 16, 64, 256


def _layout(argument: Argument, element: Scalar) -> str:
    layout = str(argument.get(LAYOUT, "C"))
    if layout != "C" and (element.is_packed or element is BYTES):
        raise Error(f"an array of {element.dtype} has the layout C", argument.where(LAYOUT), "remove `layout`")
    if element.is_struct and layout not in ("C", "strided", "any"):
        message = "an array of structs has the layout C or strided, or any"
        raise Error(message, argument.where(LAYOUT), "write `layout: C`")
    return layout


def _casting(argument: Argument, element: Scalar) -> Casting:
    convert = argument.get(CONVERT)
    if convert == "unsafe" and element.is_struct:
        raise Error("the fields of a struct are never rounded", argument.where(CONVERT), "write `convert: true`")
    if convert == "unsafe" and element.is_packed and element.kind == "float":
        hint = "write `convert: true`, which packs exact numbers, and round them before the call"
        raise Error(f"nothing is rounded to {element.dtype}, which needs a scale", argument.where(CONVERT), hint)
    return "no" if convert == "layout" else "unsafe" if convert == "unsafe" else "safe"


def _copying(argument: Argument) -> tuple[bool, str | None]:
    """Whether the kernel may get a copy, and the C++ condition for that. Without a condition, it always does."""
    copy = argument.get(COPY)
    if not isinstance(copy, str):
        return bool(copy), None
    if (flag := {**FLAGS, "1": True, "0": False}.get(copy.lower())) is not None:  # a plugin may give a flag as text
        return flag, None
    if copy == "if_needed" and not argument.get(OUTPUT):
        message = f"with `copy: if_needed`, the caller could not tell where the writes to '{argument.name}' went"
        raise Error(message, argument.where(COPY), "add `output: true`, or write `copy: true`")
    return True, "false" if copy == "if_needed" else copy.strip()


def _defaults_to_zeros(argument: Argument, copies: bool) -> bool:
    if argument.get(DEFAULT) != "zeros":
        return False
    if not copies or not argument.get(OUTPUT):
        hint = "give it `copy: if_needed` and `output: true`"
        raise Error(f"nobody would get the zeros for '{argument.name}'", argument.where(DEFAULT), hint)
    return True


def _alignment(argument: Argument, array: ArrayType, role: Role, conventions: Conventions) -> int:
    alignment: int = argument.get(ALIGN, 1)
    at, name = argument.where(ALIGN), argument.name
    if not 1 <= alignment <= LARGEST_ALIGNMENT or alignment & (alignment - 1):
        raise Error(f"`align` is a power of two up to {LARGEST_ALIGNMENT}, got {alignment}", at, "write `align: 64`")
    is_allocated = role is not Role.INPUT or array.converts
    if array.device is Device.CUDA and is_allocated and alignment > _OF_GPUS:
        raise Error(f"a GPU's memory for '{name}' is aligned to {_OF_GPUS} bytes", at, f"write `align: {_OF_GPUS}`")
    if array.device is Device.CPU and argument.get(OUTPUT):
        if conventions.traces and alignment > _OF_FRAMEWORKS:
            hint = "ask for less, or leave the function out with `targets: [cpython]`"
            raise Error(f"the framework aligns its memory for '{name}' to {_OF_FRAMEWORKS} bytes", at, hint)
        if array.element is BYTES and alignment > _OF_BYTES:
            raise Error(f"'{name}' is a `bytes`, which Python aligns to {_OF_BYTES}", at, "declare it as `uint8_t`")
    return alignment


def _descriptor(argument: Argument, element: Scalar, scope: Scope) -> Descriptor | None:
    declared = argument.get(AS)
    if declared is None:
        return None
    with located_at(argument.where(AS)):
        if isinstance(declared, Mapping) and element.dtype not in declared:
            raise Error(f"`as` has no descriptor for {element.dtype}", hint=f"add `{element.dtype}: ...`")
        if argument.get(PASS) not in (None, True):
            raise Error("`as` and `pass` both say what C gets", hint="remove one")
        spelled = declared[element.dtype] if isinstance(declared, Mapping) else declared
        descriptor = descriptor_for(spelled, element, scope.types)
    if argument.get(KEEP_ALIVE) and (
        descriptor.by_address or descriptor.passed_as.reference or descriptor.entry.get(FREE)
    ):
        hint = "if C keeps only the array, fill the struct with `fields`, and keep that field; else declare a handle"
        message = f"the descriptor that C gets for '{argument.name}' lasts only for the call"
        raise Error(message, argument.where(KEEP_ALIVE), hint)
    return descriptor


def array_type(argument: Argument, role: Role, device: Device, scope: Scope) -> ArrayType:
    ctype, shape = argument.ctype, argument.shape
    assert shape
    item = item_type(ctype, shape, argument.at, scope.types)
    if not argument.values:
        return ArrayType(item, shape, writable=not ctype.const, device=device)
    element = item.number or item.element
    assert element
    copies, copies_if = _copying(argument)
    if ctype.const and role is not Role.INPUT:
        raise Error(f"'{argument.name}' is const, so the kernel cannot fill it", hint="remove `const`")
    if argument.get(CONVERT) and not ctype.const and not copies:
        hint = "make it const, or use `copy: true`"
        raise Error(f"writes to a converted '{argument.name}' would be lost", argument.where(CONVERT), hint)
    # A framework's arrays are never written in place, so there `copy` with a condition always copies.
    may_not_copy = copies_if is not None and not scope.conventions.traces
    array = ArrayType(
        item,
        shape,
        writable=copies or not ctype.const,
        device=device,
        layout=_layout(argument, element),
        converts=copies or bool(argument.get(CONVERT)),
        casting=_casting(argument, element),
        copies=copies,
        copies_if=copies_if,
        returns_copy=bool(argument.get(OUTPUT)) or may_not_copy,
        zeroed=not argument.get(UNINITIALIZED) or element.is_struct,  # C never writes a struct's padding
        defaults_to_zeros=_defaults_to_zeros(argument, copies),
        descriptor=_descriptor(argument, element, scope),
    )
    if argument.get(ALIGN) is None:
        return array
    return replace(array, alignment=_alignment(argument, array, role, scope.conventions))
