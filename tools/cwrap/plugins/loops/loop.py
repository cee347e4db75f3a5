"""Puts the call of a function with `vectorize`, and its hooks, into a loop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import CONVERT, KEEP_ALIVE, VECTORIZE, VECTORIZE_ARGUMENT
from cwrap.analysis.signature import Loop
from cwrap.model.nodes import Argument, Declaration, Module, Option
from cwrap.model.text import python_api_call, wrapped
from cwrap.pipeline.base_kind import attribute_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin, with_each_option
from cwrap.pipeline.statements import Stage, Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.overlap import MAY_ALIAS, shared_arrays
from cwrap.plugins.calls.gil import release_around_call, release_of
from cwrap.plugins.loops.declaring import declare_input, declare_output, renew_workspaces
from cwrap.plugins.loops.enclosing import Parts, sort_statements
from cwrap.plugins.loops.operands import operand_name


def _elements_need_python(wrapper: Wrapper) -> bool:
    body = wrapper.body
    if body.objects or any(each.kind.calls_python for each in wrapper.signature.bindings.values()):
        return True
    # Unlike a hook, a condition such as that of `raises` runs without the GIL, unless it names Python's C API.
    return any(each.needs_gil or python_api_call(each.written) for each in sort_statements(wrapper).inside)


def _release_gil(wrapper: Wrapper) -> None:
    if _elements_need_python(wrapper):
        release_around_call(wrapper)
    elif release := release_of(wrapper):
        condition = "" if release is True else release
        wrapper.body.add(Stage.COMMIT, f"loop.release_gil({condition});", wrapper.signature.option.at)


def _guard_writes(wrapper: Wrapper, loop: Loop) -> None:
    option, has_out = wrapper.signature.option, wrapper.ctx.conventions.has_out
    if not any(each.in_place for each in wrapper.signature.arrays) and not (has_out and loop.outputs):
        return
    views = [each.view for each in shared_arrays(wrapper)]
    method = "expect_disjoint</* may alias */ true>" if option.get(MAY_ALIAS) else "expect_disjoint"
    wrapper.body.add(Stage.CHECK_OVERLAP, wrapped(f"loop.{method}(", views, ");"), option.at, needs=views)
    if wrapper.ctx.target in PYTHON_TARGETS:
        wrapper.body.add(Stage.COMMIT, "call.announce_writes();", option.at)


class _Body:
    """The lambda: what it captures, and the locals that each element has afresh."""

    def __init__(self, wrapper: Wrapper, parts: Parts) -> None:
        self.wrapper, self.captures, self.locals = wrapper, ["&"], list[str]()
        by_macros = wrapper.ctx.c_names.named_by_macros
        self.needed = {name for each in parts.inside for name in each.needs} | by_macros
        self.in_hooks = by_macros | {
            name for each in parts.inside if each.written and each.stage is not Stage.CALL for name in each.needs
        }
        invocation = wrapper.invocation
        self.passed = {each.binding.variable for each in invocation.arguments if each.binding} if invocation else set()
        by_variable = {each.variable: each for each in wrapper.signature.bindings.values()}
        for name in (name for each in parts.before for name in each.provides):
            if name in self.needed and name.startswith("arg_"):
                self._share(name, by_variable.get(name))
        for binding in wrapper.signature.arrays:
            if binding.looped and binding.view in self.needed:
                name = operand_name(binding, is_result=not binding.is_given)
                self.locals.append(f"[[maybe_unused]] auto {binding.view} = {name}.at({binding.variable});")

    def _share(self, name: str, binding: Binding | None) -> None:
        """What one element does to a value of the call must not reach the next."""
        if binding and (binding.kind.cpp.endswith("&") or not (binding.kind.travel or binding.kind.by_address)):
            return
        is_read = binding and not binding.passing.by_address and not binding.argument.ctype.reference
        if is_read and name in self.passed and name not in self.in_hooks:
            self.captures.append(name)
        else:
            once = f"once_{name.removeprefix('arg_')}"
            self.captures.append(f"{once} = {name}")
            self.locals.append(f"[[maybe_unused]] auto {name} = {once};")


def _enclose(wrapper: Wrapper, parameters: list[str], operands: list[str]) -> None:
    parts, at, plugin = sort_statements(wrapper), wrapper.signature.option.at, wrapper.ctx.running
    body = _Body(wrapper, parts)
    opening = Statement(
        Stage.RELEASE, wrapped(f"loop.run([{', '.join(body.captures)}](", parameters, ") {"), plugin, at
    )
    fresh = [Statement(Stage.RELEASE, code, plugin, at, in_loop=True) for code in body.locals]
    closing = Statement(Stage.FINISH, wrapped("}, ", operands, ");"), plugin, at)
    wrapper.body.statements = [*parts.before, opening, *fresh, *parts.inside, closing, *parts.after]
    wrapper.body.is_in_order = True


def _is_table(argument: Argument) -> bool:
    """An array that all elements read, which converts as the other inputs do."""
    if not argument.values or argument.get(VECTORIZE_ARGUMENT) is not False or not argument.shape:
        return False
    return argument.ctype.const and argument.get(CONVERT) is None and not argument.get(KEEP_ALIVE)


def _with_tables(option: Option) -> Option:
    if not option.get(VECTORIZE) or not any(map(_is_table, option.arguments)):
        return option
    return option.replace(
        arguments=[each.replace(convert=True) if _is_table(each) else each for each in option.arguments]
    )


class Loops(Plugin):
    keys = (VECTORIZE, VECTORIZE_ARGUMENT)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterator[Declaration]:
        return with_each_option(declarations, _with_tables)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        loop, body = wrapper.signature.loop, wrapper.body
        if loop is None:
            return
        count = len(loop.inputs) + len(loop.outputs)
        body.add_first(Stage.PREPARE, f"auto loop = cwrap::start_loop<{count}>(call);", option.at)
        parameters = [attribute_of(each) + declare_input(wrapper, each) for each in loop.inputs]
        views = [each.view for each in loop.inputs if each.array]
        body.add(Stage.CHECK_SHAPES, "loop.broadcast();", option.at, provides=("loop",), needs=views)
        parameters += [attribute_of(each) + declare_output(wrapper, each) for each in loop.outputs]
        renew_workspaces(wrapper)
        _guard_writes(wrapper, loop)
        if wrapper.ctx.target in PYTHON_TARGETS:
            _release_gil(wrapper)
        operands = [operand_name(each, False) for each in loop.inputs] + [
            operand_name(each, True) for each in loop.outputs
        ]
        _enclose(wrapper, parameters, operands)

    def process_module(self, module: Module, out: Output) -> None:
        first = next((each for each in out.signatures if each.loop), None)
        if first is None:
            return
        out.has_inline_code = True  # the loops are worth optimising
        if out.ctx.target in PYTHON_TARGETS:
            out.include("cwrap/loops/protocols.h")
            out.export("ufuncs", first.option.where(VECTORIZE))
            out.variables.append("cwrap::Protocols cwrap_protocols")
        else:
            out.include("cwrap/loops/frameworks.h")
