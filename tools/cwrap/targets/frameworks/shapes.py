"""Writes the Python that checks a call's shapes and computes those of its outputs, while tracing."""

from __future__ import annotations

import contextlib

from cwrap.model.errors import Error
from cwrap.model.printing import OnlyInCpp, to_python
from cwrap.model.shapes import Expression
from cwrap.pipeline.plan import Binding, Inference, Role
from cwrap.pipeline.wrapper import Wrapper


class ShapeWriter:
    def __init__(self, wrapper: Wrapper) -> None:
        self.wrapper = wrapper
        self.bindings = {binding.variable: binding for binding in wrapper.bindings.values()}
        self.inferred = {inference.variable for inference in wrapper.inferences}
        self.views = {each.view for each in wrapper.arrays if each.role is Role.INPUT}

    def lines(self) -> list[str]:
        """The body of `def shapes(call)`, where `call` is the runtime's Shapes."""
        wrapper = self.wrapper
        inputs = [each for each in wrapper.arrays if each.role is Role.INPUT]
        lines = [f'{each.view} = call.view("{each.name}")' for each in inputs]
        for inference in wrapper.inferences:
            try:
                lines.append(f"{inference.variable} = {self._inference(inference)}")
            except OnlyInCpp:
                self.inferred.remove(inference.variable)
        first = wrapper.batch_source
        for binding in inputs:
            assert binding.array
            if first and binding is not first and binding.array.shape.batched:
                lines.append(f"call.expect_batch({binding.view}, {first.view})")
            for axis, size in binding.array.shape.axes:
                with contextlib.suppress(OnlyInCpp):  # the kernel checks that one
                    lines.append(f"call.expect({binding.view}, {axis}, {self._python(size)})")
        outputs = [f'"{each.name}": {self._output(each)}' for each in wrapper.arrays if each.role is Role.OUTPUT]
        return [*lines, f"return {{{', '.join(outputs)}}}"]

    def _inference(self, inference: Inference) -> str:
        value = "0"
        for source, axis in reversed(inference.sources):
            length = f"{source.view}.shape[{axis}]"
            if inference.linear:
                length = f"call.solve({source.view}, {axis}, {', '.join(map(self._python, inference.linear))})"
            value = f"{length} if {source.view}.given else {value}" if source.nullable else length
        return value

    def _output(self, binding: Binding) -> str:
        assert binding.array
        shape, first = binding.array.shape, self.wrapper.batch_source
        try:
            lengths = [f"*{first.view}.batch_shape"] * shape.batched if first else []
            return f"[{', '.join(lengths + [self._python(size) for size in shape.dimensions])}]"
        except OnlyInCpp as error:
            message = f"the {self.wrapper.ctx.target} target needs the shape of '{binding.name}' while tracing"
            hint = "list a C constant under `constants`, or leave the function out with `targets: [cpython]`"
            raise Error(f"{message}, but only C++ can compute '{error}'", binding.argument.at, hint) from None

    def _python(self, expression: Expression) -> str:
        return to_python(expression, self._resolve)

    def _resolve(self, name: str) -> str:
        variable = self.wrapper.variables.get(name, name)
        if variable in self.inferred or variable in self.views:
            return variable
        binding = self.bindings.get(variable)
        if binding is None:
            return self._constant(name)
        if binding.expression is not None:
            return self._python(binding.expression)
        converter, default = binding.converter, binding.default
        is_plain = converter and (converter.element or converter.enum or converter.travels_as == "char")
        if binding.role is not Role.INPUT or not is_plain or (default and default.python is None):
            raise OnlyInCpp(name)
        value = f'call.number("{binding.name}")'
        if binding.wraps_by:
            array, extra = binding.wraps_by
            value = f'call.axis("{binding.name}", {self._resolve(array.view)}.ndim + {extra})'
        return value

    def _constant(self, name: str) -> str:
        if (python := self.wrapper.ctx.c_constants.get(name)) is None:
            raise OnlyInCpp(name)
        return f"call.constant(MODULE.{python})"
