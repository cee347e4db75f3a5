"""Refuses an array whose length C is never told, and warns of an argument that nothing uses."""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.dimensions import axes_of
from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.analysis.signature import Inference, Signature
from cwrap.model.keys import Key
from cwrap.model.nodes import Option
from cwrap.model.shapes import names
from cwrap.model.text import bare_code
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

ANY_LENGTH = Key(
    "any_length",
    on="argument",
    type=bool,
    doc="C is safe with this array at any length, though it is never told the length.",
)
# Where a length can be put to use: not in checking the shapes of arrays or allocating outputs.
_USING_STAGES = frozenset(Stage) - {Stage.INFER, Stage.CHECK_SHAPES, Stage.ALLOCATE, Stage.RECHECK, Stage.FINISH}


def _check_argument(wrapper: Wrapper, binding: Binding) -> None:
    body = wrapper.body
    used = body.names_used(each for each in body.statements if binding.variable not in each.provides)
    used.update(each.variable for each in wrapper.signature.results)
    used.update(each.binding.variable for each in body.objects)
    is_held = binding.kind.owner or binding.argument.get(KEEP_ALIVE)
    if not is_held and used.isdisjoint((binding.variable, binding.view, f"userdata_{binding.stem}")):
        message = f"neither the call, a shape nor a hook uses the argument '{binding.name}'"
        wrapper.ctx.warn(message, binding.argument.at, "remove it, or use it")


def _how_to_tell(name: str, signature: Signature) -> str:
    if "_" in name and not name.islower():
        return f"if it is a constant, check its spelling, and write `constants: [int {name}]`"
    fixed = "or give the length that C expects in the shape"
    for parameter in signature.parameters:
        if parameter.binding and parameter.binding.integer:
            return f"if '{parameter.name}' is that length, write it in the shape; else pass `int {name}`, {fixed}"
    return f"pass it, as `int {name}`; {fixed}"


class _Lengths:
    def __init__(self, wrapper: Wrapper) -> None:
        self.signature, self.ctx = wrapper.signature, wrapper.ctx
        statements = [each for each in wrapper.body.statements if each.located and each.stage in _USING_STAGES]
        self.used = wrapper.body.names_used(statements)
        self.written = bare_code("\n".join(each.written for each in statements))

    def is_unmeasured(self, arrays: list[Binding], members: str) -> bool:
        """Whether C gets one of the arrays, but neither one of these members of a view, nor a whole view."""
        shown = rf"\b(?:{'|'.join(each.view for each in arrays)})\b\s*(?:\.\s*(?:{members})\b|(?![\s.]))"
        return any(each.variable in self.used for each in arrays) and not re.search(shown, self.written)

    def check_dimension(self, inference: Inference) -> None:
        signature = self.signature
        if inference.variable in self.used or self.ctx.c_names.may_be_constant(inference.name):
            return
        sized = [
            signature.bindings[axis.array]
            for axis in axes_of(signature.arrays)
            if inference.variable in map(signature.shapes.variables.get, names(axis.size))
        ]
        array = signature.bindings[inference.sources[0].array]
        if self.is_unmeasured(sized, "size|shape|length"):
            message = f"C is never told the length '{inference.name}' of '{array.name}', which may be anything"
            self._refuse(array, message, _how_to_tell(inference.name, signature))

    def check_batch(self, first: Binding) -> None:
        batched = [each for each in self.signature.arrays if each.array and each.array.shape.batched]
        if self.is_unmeasured(batched, "batch|batch_shape|size|shape|length"):
            message = f"C is never told how many rows the `...` of '{first.name}' has"
            self._refuse(first, message, f"pass `CONSTANT {first.view}.batch`, or remove `[...]`")

    def _refuse(self, array: Binding, message: str, remedy: str) -> None:
        if not array.argument.get(ANY_LENGTH):
            hint = f"{remedy}. If C never goes past the end of '{array.name}', however short, add `any_length: true`"
            self.ctx.report.error(message, array.argument.at, hint)


class Unused(Plugin):
    keys = (ANY_LENGTH,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        for binding in signature.bindings.values():
            if binding.passing.instead is not None and binding.role in (Role.INPUT, Role.COMPUTED):
                _check_argument(wrapper, binding)
        if not signature.arrays or wrapper.invocation is None:
            return
        passed = {each.binding.variable for each in wrapper.invocation.arguments if each.binding}
        in_question = [each for each in signature.shapes.inferences if each.variable not in passed]
        if in_question or signature.batch_source:
            lengths = _Lengths(wrapper)
            for inference in in_question:
                lengths.check_dimension(inference)
            if signature.batch_source:
                lengths.check_batch(signature.batch_source)
