"""Refuses, at its line, what a framework cannot express."""

from __future__ import annotations

import re

from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.nodes import Module, Option
from cwrap.model.scalars import Scalar
from cwrap.model.text import bare_code
from cwrap.pipeline.converter import NULL_DEFAULT
from cwrap.pipeline.driver import unsupported
from cwrap.pipeline.output import Output
from cwrap.pipeline.plan import Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks.descriptions import backward_of, made, name_of, offered_to_backward
from cwrap.targets.frameworks.shapes import ShapeWriter

_PYTHON_API = re.compile(r"\b(Py(?:[A-Z][A-Za-z]*)?_\w+)(?<!Py_ssize_t)\s*\(")


class FrameworkRules(Plugin):
    def __init__(self) -> None:
        self.wrappers: list[Wrapper] = []

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        refused = list(wrapper.python_only)
        for binding in wrapper.bindings.values():
            if binding.converter and binding.converter.travels_as is None and binding.role is not Role.COMPUTED:
                refused.append((f"the type '{binding.argument.ctype}'", binding.argument.at))
            if wrapper.ctx.target == "torch" and binding.nullable and binding.default not in (None, NULL_DEFAULT):
                refused.append(("`nullable` with a default other than None", binding.argument.at))
        for statement in wrapper.statements if not refused else ():
            if statement.at and (match := _PYTHON_API.search(bare_code(statement.code))):
                refused.append((f"a call of {match[1]}, since its kernels run without the GIL", statement.at))
        for each in made(wrapper, False):
            at = each.binding.argument.at if each.binding else option.where("return")
            if (
                each.converter
                and not isinstance(each.converter.travels_as, Scalar)
                and not any(at == p for _, p in refused)
            ):
                refused.append((f"a result of type '{each.converter.cpp}'", at))
            elif each.optional and each.array and each.binding:
                refused.append(("an output that may be None", at))
        for what, at in refused:
            wrapper.ctx.report.add(unsupported(what, wrapper.ctx.target), at)
        if not refused:
            self.wrappers.append(wrapper)
            ShapeWriter(wrapper).lines()
            if wrapper.batched:
                self._check_batched(wrapper)

    def _check_batched(self, wrapper: Wrapper) -> None:
        at = wrapper.option.where("batched")
        if wrapper.batch_source is None:
            raise Error("`batched` needs an input with `...`", at, "write `const real x[...][n]`")
        for binding in wrapper.bindings.values():
            if binding.wraps_by and binding.wraps_by[0].array and binding.wraps_by[0].array.shape.batched:
                raise Error(f"under vmap, the axis '{binding.name}' would shift", at, "remove `batched` or `wrap_dim`")
        for each in made(wrapper, True):
            if not (each.array and each.array.shape.batched):
                raise Error(
                    f"with `batched`, '{name_of(each)}' must have a value for each row", at, "give it the shape `[...]`"
                )

    def process_module(self, module: Module, out: Output) -> None:
        for wrapper in self.wrappers if not out.ctx.report.error_count else ():
            if wrapper.backward:
                try:
                    self._check_backward(wrapper)
                except Error as error:
                    out.ctx.report.add(error, wrapper.option.where("backward"))

    def _check_backward(self, forward: Wrapper) -> None:
        backward = backward_of(forward, self.wrappers)
        if backward is None:
            message = f"'{forward.backward}' has no overload with this function's element types on this target"
            raise Error(message, hint="give both functions the same `dtypes` and `targets`")
        offered = offered_to_backward(forward)
        for wrapper in (forward, backward):
            if written := next((each for each in wrapper.arrays if each.in_place), None):
                hint = "make it const if the kernel only reads it, or else use `copy: true` with `output: true`"
                if wrapper is backward and written.name in offered:
                    hint = "make it const; if the kernel does write to it, add `copy: true`"
                elif wrapper is backward:
                    hint = "if it is a gradient that the kernel computes, add `output: true`"
                raise Error(
                    f"gradients cannot pass through '{written.name}', which is written in place",
                    written.argument.at,
                    hint,
                )
        for parameter in backward.parameters:
            assert parameter.binding
            name, at = parameter.name, parameter.binding.argument.at
            own = forward.bindings.get(parameter.binding.argument.name)
            if own and name not in offered:
                hint = "give it the same `value` here, or let an array's shape give it"
                raise Error(f"'{name}' is hidden in {forward.name}, so it cannot be passed on", at, hint)
            if own and own.default and own.default.python is None and own.default != parameter.binding.default:
                raise Error(
                    f"'{name}' needs the default that {forward.name} has", at, f"write `default: {own.default.cpp}`"
                )
            if name not in offered and parameter.default is None:
                raise Error(f"'{name}' matches nothing of {forward.name}", at, suggest_or_list(name, offered))
            if name in offered and bool(offered[name]) != bool(parameter.binding.array):
                hint = f"a scalar result arrives as an array: `const real {name}[1]`"
                raise Error(
                    f"'{name}' must be {'an array' if offered[name] else 'a scalar'}, as {forward.name} gives it",
                    at,
                    hint,
                )
        gradients = [f"grad_{each.name}" for each in forward.arrays if each.role is Role.INPUT]
        for each in made(backward, False):
            if name_of(each) not in gradients:
                at = each.binding.argument.at if each.binding else backward.option.where("return")
                message = f"'{name_of(each)}' is not the gradient of an input array of {forward.name}"
                raise Error(message, at, suggest_or_list(name_of(each), gradients))
