"""Refuses, at its line, what a framework cannot express.

A framework's kernel has no Python objects, and the framework must know the shape of each result before the kernel runs.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import ONLY_REGISTER
from cwrap.analysis.offers import made_results
from cwrap.analysis.optional_outputs import depends_on_rows
from cwrap.analysis.signature import Signature
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.shapes import Access, Name, walk
from cwrap.model.targets import unsupported
from cwrap.model.text import bare_code, python_api_call
from cwrap.targets.frameworks.kernels import pairing_of
from cwrap.targets.frameworks.shapes import ShapeRule
from cwrap.tree.stages import Stage
from cwrap.tree.steps import Assign

Refusal = tuple[str, Location]  # what the target cannot express, and where it was declared
# An assignment to an argument's variable, such as `arg_n += 1` or `--arg_n`.
_ASSIGNED = re.compile(r"\b(arg_\w+)\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--)\s*(arg_\w+)")


def _refused_list(binding: Binding, target: str) -> Iterator[Refusal]:
    item, at = binding.item, binding.argument.where("list")
    form = item.type.framework_form
    if binding.is_given and (form is None or form.category == "complex"):
        yield f"a list of '{binding.argument.ctype}'", at
    if target == "jax" and binding.is_on_gpu and item.array and item.array.copies:
        yield "`copy` on a list of arrays on a GPU", at
    if target == "torch" and binding.nullable and binding.items_in_place:
        yield "a list that is written to and may be None", at


def _refused_arguments(wrapper: WrapperBuilder) -> Iterator[Refusal]:
    for named in wrapper.named_objects:
        yield named.text, named.at
    for binding in wrapper.signature.bindings.values():
        if binding.role is Role.FILLED or binding.argument.part_of:  # of a composite, only the whole is named
            continue
        if binding.composite:
            yield (
                f"the type '{binding.argument.ctype}' as one object: list its members under `fields`",
                binding.argument.at,
            )
        elif binding.supplied_array:
            yield "an array that C supplies", binding.argument.at
        elif binding.listed:
            yield from _refused_list(binding, wrapper.ctx.target)
        elif binding.type.framework_form is None and binding.role is not Role.COMPUTED and not binding.looped:
            yield f"the type '{binding.argument.ctype}'", binding.argument.at
        stays_on_cpu = wrapper.signature.runs_on_gpu and binding.item.array and not binding.is_on_gpu
        if wrapper.ctx.target == "jax" and stays_on_cpu and binding.role is not Role.WORKSPACE:
            yield "`device: cpu`, since XLA puts all the arrays of a call on one device", binding.argument.at
        if wrapper.ctx.target == "torch" and binding.nullable and binding.default and not binding.default.is_none:
            yield "`nullable` with a default other than None", binding.argument.at


def _refused_code(wrapper: WrapperBuilder) -> Iterator[Refusal]:
    for statement in wrapper.statements:
        if statement.at and (name := python_api_call(statement.user_code)):
            yield f"a call of {name}, since its kernels run without the GIL", statement.at


def _refused_results(signature: Signature) -> Iterator[Refusal]:
    names = [result.name for result in made_results(signature)]
    for result in (result for result in made_results(signature) if not result.supplied_array):  # refused as an argument
        form, at = result.type.framework_form, signature.place_of(result)
        if result.gathered:
            if names.count(result.name) > 1 and result.binding:
                yield "an output called `result` beside C's own result", at
        elif form is None or form.scalar is None:
            yield f"a result of type '{result.type.cpp}'", at
        elif result.array and result.binding is None:
            yield "an array that C returns", at
        elif result.array and result.optional:
            yield "an output that may be None", at


def _refuse_untraced(wrapper: WrapperBuilder, rule: ShapeRule) -> None:
    """Refuses a plugin's C++ that changes a number which sizes an output.

    The shape rule cannot see that change, so tracing would promise one shape, and the kernel would make another.
    """
    for statement in wrapper.statements:
        if statement.stage is Stage.VALIDATE:
            assigned = {before or after for before, after in _ASSIGNED.findall(bare_code(statement.user_code))}
            for variable in sorted(assigned & rule.variables):
                message = f"the plugin {statement.author} changes {variable} in C++ alone, but tracing needs it too"
                wrapper.ctx.report.error(message, statement.at, "use `wrapper.assign`")


def _check_batched(wrapper: WrapperBuilder) -> None:
    """Checks that vmap can add an axis to `...`, and get a result for each of its rows."""
    signature = wrapper.signature
    at = signature.option.where("batched")
    if signature.batch_source is None:
        raise Error("`batched` needs an input with `...`", at, "write `const real x[...][n]`")
    with_rows = [binding for binding in signature.arrays if binding.array and binding.array.shape.batched]
    ranks = [Access(".ndim", (Name(array.view),)) for array in with_rows]
    for statement in wrapper.statements:
        if isinstance(statement.step, Assign) and any(node in ranks for node in walk(statement.step.expression)):
            message = f"under vmap, the axis '{statement.step.binding.name}' would shift"
            raise Error(message, at, "remove `batched`, or the key that counts the axes, such as `wrap_dim`")
    for result in made_results(signature):
        if result.when and depends_on_rows(result.when.expression, signature.bindings, signature.shapes):
            message = f"under vmap or on several devices, the `...` on which '{result.name}' depends would change"
            raise Error(message, result.when.at, "name a dimension or a flag, or remove `batched`")
    written = [array.name for array in signature.arrays if array.in_place]
    for name in [*(result.name for result in made_results(signature)), *written]:
        if all(array.name != name for array in with_rows):
            raise Error(f"with `batched`, '{name}' must have a value for each row", at, "give it the shape `[...]`")


def _check_autocast(overloads: list[Signature]) -> None:
    """Checks that on each device, one of a function's overloads takes the dtype that `autocast` names."""
    for signature in overloads:
        if not signature.autocast:
            continue
        on_device = [overload for overload in overloads if overload.device is signature.device]
        inputs = [binding for overload in on_device for binding in overload.bindings.values() if binding.is_given]
        elements = [binding.item.element for binding in inputs if binding.item.array or binding.looped]
        # Packed numbers are bytes to PyTorch, which cannot cast to them.
        floating = {found.dtype for found in elements if found and found.kind == "float" and not found.is_packed}
        # A function without floating inputs ignores the key, so that it can stand in `defaults`.
        if floating and signature.autocast not in floating:
            message = f"{signature.name} takes no array of {signature.autocast} to cast to"
            raise Error(message, signature.option.where("autocast"), "add it to `dtypes`, or name one of those")


def _check_wrapper(wrapper: WrapperBuilder) -> None:
    refused = list(_refused_arguments(wrapper)) or list(_refused_code(wrapper))
    places = [at for _, at in refused]
    refused += [(what, at) for what, at in _refused_results(wrapper.signature) if at not in places]
    if wrapper.signature.registered:
        refused.append(("`only_register`", wrapper.option.where(ONLY_REGISTER)))
    for what, at in refused:
        wrapper.ctx.report.add(unsupported(what, wrapper.ctx.target), at)
    if refused:
        return
    _refuse_untraced(wrapper, ShapeRule(wrapper))
    if wrapper.signature.batched and not wrapper.signature.loop:
        _check_batched(wrapper)


def _check_module(out: ModuleBuilder) -> None:
    report = out.ctx.report
    if report.error_count:  # a function that was left out would cause false errors below
        return
    autocast = {signature.name for signature in out.signatures if signature.autocast and out.ctx.target == "torch"}
    for name in sorted(autocast):
        with report.collecting():
            _check_autocast([signature for signature in out.signatures if signature.name == name])
    for wrapper in out.wrappers:
        if wrapper.signature.backward:
            with report.collecting(wrapper.option.where("backward")):
                ShapeRule(wrapper, pairing_of(wrapper, out.wrappers))  # each raises if the two functions do not fit


# It runs after all other passes, so that it sees finished wrappers.
FRAMEWORK_RULES = Pass("FrameworkRules", lower=_check_wrapper, finish=_check_module)
