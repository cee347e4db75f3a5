"""`output` and `workspace`: what the wrapper makes for the kernel to fill."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Name, Number
from cwrap.pipeline.plan import Binding, Returned, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.types import ObjectConverter
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays import view_statement
from cwrap.plugins.values import VALUE

OUTPUT = Key(
    "output", on="argument", type=bool, doc="The wrapper makes it, the kernel fills it, and Python gets it back."
)
WORKSPACE = Key(
    "workspace", on="argument", type=bool, doc="A scratch array of the declared shape, never seen by Python."
)


class Outputs(Plugin):
    keys = (OUTPUT, WORKSPACE)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            if not binding.argument.values:
                continue
            if binding.array and binding.role is not Role.INPUT:
                self._allocate(wrapper, binding)
            if not binding.argument.get(OUTPUT):
                continue
            try:
                pack = f"{binding.view}.to_python()" if binding.array else self._declare(wrapper, binding)
            except Error as error:
                wrapper.ctx.report.add(error, binding.argument.at)
                continue
            wrapper.returns.append(
                Returned(binding.variable, pack, binding.converter, binding.array, binding, binding.nullable)
            )

    def _allocate(self, wrapper: Wrapper, binding: Binding) -> None:
        assert binding.array
        shape, inferred = binding.array.shape, {each.variable for each in wrapper.inferences}
        lengths = []
        for size in shape.dimensions:
            length = to_cpp(size, wrapper.variables, binding.name)
            is_safe = isinstance(size, Number) or (isinstance(size, Name) and length in inferred)
            lengths.append(
                length if is_safe and self._is_signed(wrapper, length) else f"call.extent({binding.slot}, {length})"
            )
        batch = f", {wrapper.batch_source.view}.batch_shape()" if shape.batched and wrapper.batch_source else ""
        method = "output" if binding.role is Role.OUTPUT else "workspace"
        code = view_statement(binding, method, f"{binding.slot}, {{{', '.join(lengths)}}}{batch}")
        wrapper.add_written(Stage.ALLOCATE, code, binding.argument.at, (binding.view, binding.variable))

    @staticmethod
    def _is_signed(wrapper: Wrapper, variable: str) -> bool:
        return not any(
            b.variable == variable and b.integer and b.integer.kind == "uint" for b in wrapper.bindings.values()
        )

    def _declare(self, wrapper: Wrapper, binding: Binding) -> str:
        """Declares an output that is not an array; returns the C++ that packs it."""
        converter, variable, at = binding.converter, binding.variable, binding.argument.at
        assert converter
        if isinstance(converter, ObjectConverter) and converter.allocate:
            assert binding.object
            holder = binding.object.removesuffix(".get()")
            allocation = (
                f"call.object_output({binding.slot}, [&] {{ return (PyObject*)({converter.allocate.strip()}); }})"
            )
            wrapper.add_written(Stage.PREPARE, f"cwrap::Object {holder} = {allocation};", at)
            wrapper.add_written(
                Stage.UNPACK, converter.unpacked(variable, binding.slot, binding.object), at, (variable,)
            )
            return f"{holder}.release()"
        if binding.argument.get(VALUE) is None and not binding.inferred:
            wrapper.emit(Stage.ALLOCATE, f"{converter.cpp} {variable}{{}};", at, (variable,))
            if converter.travels_as == "char" or (binding.integer and binding.integer.bits == 8):
                buffer = f"{binding.argument.ctype.base} {binding.argument.name}[n]"
                hint = f"for a buffer, give it a shape, as in `{buffer}`; for one byte, add `value: 0`"
                wrapper.ctx.warn(f"the output '{binding.name}' has room for one byte", at, hint)
        return converter.pack(variable)
