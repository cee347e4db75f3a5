"""Makes the descriptor of an array with `as`, from the key `array` of its type:

Matrix descriptor_w{};
CWRAP_SET_MEMBER(descriptor_w.rows, "w.shape[0]", call.length_of(view_w, 0));

auto descriptor_x = cwrap::new_descriptor(call, view_x, [&] { return tensor_create(arg_x, view_x.ndim); });
cwrap::Finally free_x([&] { if (cwrap::was_made(descriptor_x)) (void)tensor_destroy(descriptor_x); });
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from cwrap.analysis.arithmetic import integer_expression
from cwrap.analysis.binding import Binding
from cwrap.analysis.invocation import CallArgument, Invocation
from cwrap.analysis.keys import AS
from cwrap.lowering.calls.prototypes import prototype_check
from cwrap.lowering.composites.members import set_items, set_member
from cwrap.lowering.expressions import guarded
from cwrap.lowering.variables import descriptor_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.ctype import designator
from cwrap.model.errors import Error, located_at
from cwrap.model.location import Location, place_of
from cwrap.model.printing import calls_c, to_cpp
from cwrap.model.shapes import names, parse_dimension
from cwrap.model.text import LITERAL_OR_COMMENT, indent, is_balanced, split_at_commas, unshadowed
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage
from cwrap.types.descriptors import ARRAY
from cwrap.types.handles import FREE
from cwrap.types.structs import INIT

TABLES_HEADER = "cwrap/calls/descriptor_tables.h"

_PLACEHOLDER = re.compile(rf"{LITERAL_OR_COMMENT}|\$(?:(?P<bare>\w+)|\{{(?P<braced>\w+)\}})(?P<data>\s*\.\s*data\b)?")
_ONE_AXIS = re.compile(r"\b(view_\w+)\.(shape|stride)\[(\d+)\]")
_CALL = re.compile(r"(\w+)\s*\((.*)\)", re.DOTALL)


class _Line(NamedTuple):
    code: str
    at: Location
    user_code: str = ""
    is_plain: bool = True  # it calls no C


class _DescriptorWriter:
    """Writes the statements for one array, or for each item of one list."""

    def __init__(self, wrapper: WrapperBuilder, binding: Binding) -> None:
        array, descriptor = binding.item.array, binding.descriptor
        assert array and descriptor
        self._wrapper, self._binding, self._array, self._descriptor = wrapper, binding, array, descriptor
        self._entry, self._name = descriptor.entry, descriptor_of(binding)
        self._own = "descriptor" if binding.listed else self._name  # in a list, that of one item
        self._data = array.pointer(binding.view) if binding.listed else binding.variable

    def _filled(self, template: str, data: str) -> str:
        def replacement(match: re.Match[str]) -> str:
            name = match["bare"] or match["braced"]
            if name is None:  # it is a string or a comment
                return match[0]
            if name == "dtype":
                return self._descriptor.dtype_name + (match["data"] or "")
            return data if match["data"] else self._binding.view

        return _PLACEHOLDER.sub(replacement, template.strip())

    def _check_axes(self, code: str) -> None:
        """With a fixed rank, an axis that the array lacks is known now, unless the C++ asks for the rank first."""
        shape, name = self._array.shape, self._binding.name
        for match in _ONE_AXIS.finditer(code) if not shape.batched and ".ndim" not in code else ():
            if int(match[3]) >= len(shape.dimensions):
                message = f"{self._entry.ctype} needs axis {match[3]} of '{name}', whose shape is {shape}"
                raise Error(message, self._binding.argument.where(AS), "give the array that axis, or use another type")

    def _checked(self, user_code: str) -> str:
        """C++ that is no integer arithmetic stays as it is, except that it cannot read an axis that is not there."""
        methods = {"shape": "length_of", "stride": "stride_of"}
        code = _ONE_AXIS.sub(lambda axis: f"call.{methods[axis[2]]}({axis[1]}, {axis[3]})", user_code)
        return guarded(code, self._wrapper, self._binding.name)

    def _member(self, member: str, template: str) -> _Line:
        binding, signature, at = self._binding, self._wrapper.signature, place_of(template, self._entry.at)
        with located_at(place_of(member, at)):
            place = f"{self._own}.{designator(member)}"
        user_code = self._filled(template, self._data)
        self._check_axes(user_code)
        # An error names what the caller gave, such as `x.stride[0]`, if the member is no more than that.
        is_measure = re.fullmatch(rf"{binding.view}\.\w+(?:\[\d+\])?", user_code)
        name = binding.name + user_code.removeprefix(binding.view) if is_measure else f"the {member} of {binding.name}"
        if user_code in (f"{binding.view}.shape", f"{binding.view}.stride"):
            items, count = f"cwrap::members::PerAxis{{{user_code}}}", f"{binding.view}.ndim"
            return _Line(set_items(place, name, items, count, must_copy=bool(signature.launch)), at, user_code)
        tree = integer_expression(user_code, signature.bindings, signature.shapes)
        value = to_cpp(tree, signature.shapes.variables, name) if tree and names(tree) else self._checked(user_code)
        return _Line(set_member(place, name, value), at, user_code, is_plain=_calls_nothing(user_code))

    def _from_members(self, members: Mapping[str, str]) -> Iterator[_Line]:
        yield _Line(f"{self._descriptor.cpp} {self._own}{{}};", self._binding.argument.where(AS), self._descriptor.cpp)
        if init := self._entry.get(INIT):
            yield _Line(f"(void){unshadowed(init)}(&{self._own});", self._entry.where(INIT), init, is_plain=False)
        yield from (self._member(member, template) for member, template in members.items())

    def _check_operands(self, user_code: str, at: Location) -> Iterator[_Line]:
        """If the expression calls a C function, no length is cut short on its way to a narrower parameter."""
        call, c_names = _CALL.fullmatch(user_code), self._wrapper.ctx.c_names
        if not call or not is_balanced(call[2]) or call[1] in c_names.scopes or call[1] == self._entry.ctype.base:
            return
        operands = tuple(CallArgument(None, at, text, self._binding.name) for text in split_at_commas(call[2]))
        if check := prototype_check(Invocation(call[1], operands, None, at), self._wrapper, is_noted=False):
            yield _Line(check, at)

    def _from_expression(self, template: str) -> Iterator[_Line]:
        """One C function makes the descriptors of inputs and of outputs, so it gets the pointer without `const`."""
        at, view = place_of(template, self._entry.at), self._binding.view
        user_code = self._filled(
            template, self._data if self._array.writable else f"cwrap::without_const({self._data})"
        )
        self._check_axes(user_code)
        yield from self._check_operands(user_code, at)
        value = self._checked(f"{self._descriptor.cpp}{user_code}" if user_code.startswith("{") else user_code)
        code = f"auto {self._own} = cwrap::new_descriptor(call, {view}, [&] {{\n  return {value};\n}});"
        yield _Line(code, at, user_code, is_plain=False)

    def _freeing(self) -> str:
        """`free` takes what the expression gave, or the address of a struct with members."""
        operand = f"&{self._own}" if isinstance(self._entry.get(ARRAY), Mapping) else self._own
        return f"if (cwrap::was_made({self._own})) (void){unshadowed(self._entry.get(FREE))}({operand});"

    def _for_one_array(self, lines: list[_Line]) -> list[_Line]:
        if not (free := self._entry.get(FREE)):
            return lines
        guard = f"cwrap::Finally {self._wrapper.fresh(f'free_{self._binding.stem}')}([&] {{ {self._freeing()} }});"
        # A struct needs freeing as soon as its `init` has run, and a member may yet be refused.
        position = 2 if self._entry.get(INIT) else len(lines)
        return [*lines[:position], _Line(guard, self._entry.where(FREE), free, is_plain=False), *lines[position:]]

    def _for_a_list(self, lines: list[_Line]) -> _Line:
        self._wrapper.ctx.require_header(TABLES_HEADER)
        view, user_code = self._binding.view, [line.user_code for line in lines]
        body = [line.code for line in lines]
        freeing = ""
        if free := self._entry.get(FREE):
            freeing = f", [](auto& {self._own}) {{ {self._freeing()} }}"
            user_code.append(free)
            if self._entry.get(INIT):  # until the table has it
                body = [
                    *body[:2],
                    f"cwrap::Finally unfinished([&] {{ {self._freeing()} }});",
                    *body[2:],
                    "unfinished.cancel();",
                ]
        making = indent("\n".join([*body, f"return {self._own};"]))
        code = f"auto {self._name} = cwrap::new_descriptors(call, {view}, [&](auto& {view}) {{\n{making}\n}}{freeing});"
        return _Line(code, self._entry.where(ARRAY), " , ".join(user_code), is_plain=False)

    def statements(self) -> Iterator[Statement]:
        array, binding = self._entry.get(ARRAY), self._binding
        lines = list(self._from_members(array) if isinstance(array, Mapping) else self._from_expression(array))
        for line in [self._for_a_list(lines)] if binding.listed else self._for_one_array(lines):
            yield self._wrapper.statement(
                Stage.ASSEMBLE,
                line.code,
                line.at,
                user_code=line.user_code,
                blames_declaration=True,
                declares=(self._name,),
                needs=(binding.variable, binding.view),
                runs_no_python=line.is_plain,
            )


def _calls_nothing(code: str) -> bool:
    with suppress(Error):
        return not calls_c(parse_dimension(code))
    return False


def descriptor_statements(wrapper: WrapperBuilder) -> Iterator[Statement]:
    for binding in wrapper.signature.bindings.values():
        if binding.descriptor and binding.passing.instead is None:
            yield from _DescriptorWriter(wrapper, binding).statements()
