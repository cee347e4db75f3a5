"""Checks the sizes of a `launch`, such as `grid: ceil_div(n, 256)`, and prints them for a launcher."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from cwrap.analysis.dimensions import may_be_integer, operand_names
from cwrap.analysis.signature import LaunchSize, Signature
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.printing import BUILT_IN_FUNCTIONS, to_cpp
from cwrap.model.shapes import Call, Expression, Number, Operation, indexed_names
from cwrap.model.text import names_in, wrapped


def indexed_views(signature: Signature) -> set[str]:
    """The views of the arrays that a size indexes, as in `counts[0]`. The launcher checks the index against them."""
    variables = signature.shapes.variables
    indexed = (name for size in signature.launch for tree in size.expressions for name in indexed_names(tree))
    return {variables[f"{name}[:]"] for name in indexed if f"{name}[:]" in variables}


def _size_variables(wrapper: WrapperBuilder, launch: str, hook_locals: Container[str]) -> dict[str, str]:
    """The C++ for each name in a size. An argument, a hook's local or a constant may take the name `sm_count`."""
    is_taken = "sm_count" in hook_locals or "sm_count" in wrapper.ctx.c_names.constants
    return {**({} if is_taken else {"sm_count": f"{launch}.sm_count()"}), **wrapper.signature.shapes.variables}


def _check_size(
    size: LaunchSize, wrapper: WrapperBuilder, variables: dict[str, str], hook_locals: Container[str]
) -> None:
    """Raises an Error if a size uses an argument that is no integer, or a lower-case name that nothing defines."""
    signature = wrapper.signature
    for name in (name for expression in size.expressions for name in operand_names(expression)):
        binding = signature.binding_of(variables.get(name, ""))
        if binding and not may_be_integer(binding):
            hint = f"write {binding.view}.size for its length" if binding.array else "a size is integer arithmetic"
            raise Error(f"`{size.key}` uses '{name}', which is not an integer", size.at, hint)
        if name in variables or name in hook_locals or not name.islower() or not name.isidentifier():
            continue
        if name not in ("true", "false") and name not in names_in(wrapper.ctx.c_names.code):
            known = [other for other in variables if not other.startswith("arg_")]
            raise Error(f"`{size.key}` uses '{name}', which is unknown here", size.at, suggest_or_list(name, known))


def _with_plain_operands(expression: Expression, templates: set[str]) -> Expression:
    """Makes each argument of a call to one of `templates` an int64_t, so that `round_up(T, T)` can deduce its `T`.

    `to_cpp` does that for arithmetic, if the function's name has `::`. Hence the `+ 0` and the `::`.
    """
    if not isinstance(expression, Call | Operation):
        return expression
    parts = tuple(_with_plain_operands(operand, templates) for operand in expression.operands)
    if isinstance(expression, Call) and expression.function in templates - set(BUILT_IN_FUNCTIONS):
        return Call(f"::{expression.function}", tuple(Operation("+", (part, Number(0, "0"))) for part in parts))
    return replace(expression, operands=parts)


def size_statement(size: LaunchSize, wrapper: WrapperBuilder, launch: str, hook_locals: Container[str]) -> str:
    """The statement that gives one size to the variable `launch`."""
    variables, templates = _size_variables(wrapper, launch, hook_locals), wrapper.ctx.c_names.function_templates
    _check_size(size, wrapper, variables, hook_locals)
    trees = (_with_plain_operands(expression, templates) for expression in size.expressions)
    return wrapped(f"{launch}.{size.key}(", [to_cpp(tree, variables, f"`{size.key}`") for tree in trees], ");")
