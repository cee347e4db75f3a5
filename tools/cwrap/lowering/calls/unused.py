"""Unused: finds what a finished wrapper leaves unused. An argument gets a warning, a length or stride an error."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.lowering.arrays.lengths import ANY_LENGTH, check_lengths
from cwrap.lowering.arrays.strides import check_strides_are_told
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder, names_used


def _check_argument(wrapper: WrapperBuilder, binding: Binding) -> None:
    used = names_used(statement for statement in wrapper.body if binding.variable not in statement.declares)
    used.update(result.variable for result in wrapper.signature.results)
    used.update(named.binding.variable for named in wrapper.named_objects)
    is_only_held = binding.owner or binding.argument.get(KEEP_ALIVE)
    if not is_only_held and used.isdisjoint((binding.variable, binding.view, f"userdata_{binding.stem}")):
        message = f"neither the call, a shape nor a hook uses the argument '{binding.name}'"
        wrapper.ctx.report.warn(message, binding.argument.at, "remove it, or use it")


def _lower(wrapper: WrapperBuilder) -> None:
    for binding in wrapper.signature.bindings.values():
        if binding.argument.part_of or binding.composite:  # the type serves other functions too
            continue
        if binding.chooser:  # it has done its work by the time that the wrapper runs
            continue
        if binding.passing.instead is not None and binding.role in (Role.INPUT, Role.COMPUTED):
            _check_argument(wrapper, binding)
    check_lengths(wrapper)
    check_strides_are_told(wrapper)


UNUSED = Pass("Unused", keys=(ANY_LENGTH,), lower=_lower)
