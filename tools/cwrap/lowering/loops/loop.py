"""Loops: declares the operands of a function with `vectorize`, and builds the tree that has the call in a loop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cwrap.analysis.binding import Role
from cwrap.analysis.keys import CONVERT, KEEP_ALIVE, VECTORIZE, VECTORIZE_ARGUMENT
from cwrap.analysis.signature import Loop, Signature
from cwrap.lowering.arrays.overlap import MAY_ALIAS, shared_arrays
from cwrap.lowering.calls.gil import release_around_call, release_of
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.loops.captures import captures_of
from cwrap.lowering.loops.declaring import clear_workspaces, declare_input, declare_output, from_element
from cwrap.lowering.loops.operands import input_operand, output_operand
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.passes import Pass, with_each_option
from cwrap.lowering.variables import attribute_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.nodes import Argument, Declaration, Option
from cwrap.model.text import python_api_call, wrapped
from cwrap.tree.hoisting import Varying, place_around_loop
from cwrap.tree.nodes import Block, BlockKind, Node, Statement, statements_of
from cwrap.tree.stages import Stage


def _is_table(argument: Argument) -> bool:
    """Whether it is a const array that all the elements share, and has no reason not to be converted."""
    if argument.get(VECTORIZE_ARGUMENT) is not False or not argument.shape:
        return False
    return argument.ctype.const and argument.get(CONVERT) is None and not argument.get(KEEP_ALIVE)


def _with_converted_tables(option: Option) -> Option:
    """A loop converts its inputs, so a caller expects that of its tables too."""
    if not option.get(VECTORIZE) or not any(map(_is_table, option.arguments)):
        return option
    arguments = [argument.replace(convert=True) if _is_table(argument) else argument for argument in option.arguments]
    return option.replace(arguments=arguments)


def _rewrite(declarations: Sequence[Declaration], ctx: Compilation) -> Iterator[Declaration]:
    return with_each_option(declarations, _with_converted_tables)


def _declare_operands(wrapper: WrapperBuilder, loop: Loop) -> list[str]:
    """Returns the parameters of the loop's lambda."""
    count = len(loop.inputs) + len(loop.outputs)
    wrapper.add(Stage.PREPARE, f"auto loop = cwrap::start_loop<{count}>(call);", first=True)
    parameters = [attribute_of(binding) + declare_input(wrapper, binding) for binding in loop.inputs]
    views = [binding.view for binding in loop.inputs if binding.array]
    wrapper.add(Stage.CHECK_SHAPES, "loop.broadcast();", declares=("loop",), needs=views)
    return parameters + [attribute_of(binding) + declare_output(wrapper, binding) for binding in loop.outputs]


def _guard_writes(wrapper: WrapperBuilder, loop: Loop) -> None:
    """For a loop's operands, this does the work of the passes Overlap and Writes."""
    may_have_out = wrapper.ctx.conventions.has_out and loop.outputs
    if not may_have_out and not any(array.in_place for array in wrapper.signature.arrays):
        return
    views = [array.view for array in shared_arrays(wrapper)]
    method = "expect_disjoint</* may alias */ true>" if wrapper.option.get(MAY_ALIAS) else "expect_disjoint"
    wrapper.add(Stage.CHECK_OVERLAP, wrapped(f"loop.{method}(", views, ");"), needs=views)
    if wrapper.ctx.has_python:
        wrapper.add(Stage.COMMIT, "call.announce_writes();")


def _varying(signature: Signature) -> Varying:
    """A single output is left out. Its variable is an ordinary local, which is declared inside the loop."""
    looped = [binding for binding in signature.bindings.values() if binding.looped]
    return Varying(
        variables={binding.variable: binding.name for binding in looped if binding.array or binding.role is Role.INPUT},
        views={binding.view: binding.name for binding in looped if binding.array},
    )


def _elements_need_python(wrapper: WrapperBuilder, inside: Sequence[Statement]) -> bool:
    if wrapper.named_objects or any(binding.callback for binding in wrapper.signature.bindings.values()):
        return True
    # A hook always holds the GIL. A condition, as of `raises`, needs none, but gets it if it names Python's C API.
    return any(statement.needs_gil or python_api_call(statement.user_code) for statement in inside)


def _lower(wrapper: WrapperBuilder) -> None:
    loop, body = wrapper.signature.loop, wrapper.body
    if loop is None:
        return
    parameters = _declare_operands(wrapper, loop)
    clear_workspaces(wrapper)
    _guard_writes(wrapper, loop)

    placement = place_around_loop(body.scheduled(), _varying(wrapper.signature))
    for_each_element = list(statements_of(body.nested(placement.inside)))
    release = wrapper.ctx.has_python and release_of(wrapper)
    if release and _elements_need_python(wrapper, for_each_element):
        release_around_call(wrapper)  # once for each element, in place of once for the loop
        release = False

    captures = captures_of(wrapper, placement.before, for_each_element)
    operands = [*map(input_operand, loop.inputs), *map(output_operand, loop.outputs)]
    opening = wrapper.statement(Stage.ENTER, wrapped(f"loop.run([{', '.join(captures.listed)}](", parameters, ") {"))
    first_statements = [*captures.first_statements, *filter(None, map(from_element, loop.inputs))]
    own_variables = [wrapper.statement(Stage.ENTER, code) for code in first_statements]
    closing = wrapper.statement(Stage.FINISH, wrapped("}, ", operands, ");"))
    block: Node = Block(BlockKind.LOOP, (opening,), (*own_variables, *body.nested(placement.inside)), (closing,))
    if release:  # `run` retakes the GIL itself
        releasing = wrapper.statement(Stage.COMMIT, f"loop.release_gil({'' if release is True else release});")
        block = Block(BlockKind.WITHOUT_GIL, (releasing,), (block,))
    wrapper.tree = (*placement.before, block, *placement.after)


def _finish(out: ModuleBuilder) -> None:
    first = next((signature for signature in out.signatures if signature.loop), None)
    if first is None:
        return
    out.has_inline_code = True  # so that the build optimises the loops
    if out.ctx.has_python:
        out.include("cwrap/loops/protocols.h")
        out.export("ufuncs", first.option.where(VECTORIZE))
        out.variables.append("cwrap::Protocols cwrap_protocols")
    else:
        out.include("cwrap/loops/frameworks.h")


LOOPS = Pass(
    "Loops", keys=(VECTORIZE, VECTORIZE_ARGUMENT), rewrite=_rewrite, lower=_lower, finish=_finish, is_essential=True
)
