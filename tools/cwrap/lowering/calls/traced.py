"""Traced: refuses a number with `traced` that sizes something, since tracing does not know its value."""

from __future__ import annotations

from cwrap.analysis.keys import TRACED
from cwrap.analysis.loops import sizing_variables
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.text import names_in, with_variables
from cwrap.types.traced import GpuNumberType, TracedType


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    for binding in signature.bindings.values():
        value = binding.type
        if not isinstance(value, GpuNumberType) and not (isinstance(value, TracedType) and value.arrives_as_array):
            continue
        launch = " ".join(text for size in signature.launch for text in size.texts)
        in_launch = names_in(with_variables(launch, signature.shapes.variables))
        if binding.variable in sizing_variables(signature.bindings, signature.shapes) | in_launch:
            message = f"'{binding.name}' is not known while tracing, so it cannot size anything"
            if any(other.when for other in signature.bindings.values()):
                message += ", or be part of a `when`"
            raise Error(message, binding.argument.where(TRACED), "remove `traced`")


TRACED_NUMBERS = Pass("Traced", keys=(TRACED,), lower=_lower)
