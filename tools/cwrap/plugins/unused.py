"""Warns of an argument that nothing uses, and of a length that C is never told."""

from __future__ import annotations

import re

from cwrap.model.nodes import Option
from cwrap.model.shapes import names
from cwrap.model.text import bare_code, names_in
from cwrap.pipeline.plan import Binding, Inference, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.scanning import Guesses

# Where a length can be put to use: not in unpacking arrays, checking their shapes or allocating outputs.
_USING_STAGES = frozenset(Stage) - {Stage.INFER, Stage.CHECK_SHAPES, Stage.ALLOCATE, Stage.RECHECK, Stage.FINISH}


def _shows(view: str, members: str, code: str) -> bool:
    """Whether `code` reads one of the view's members, or hands over the whole view."""
    return re.search(rf"\b{view}\b\s*(?:\.\s*(?:{members})\b|(?![\s.]))", code) is not None


def _how_to_tell(name: str, wrapper: Wrapper) -> str:
    if name.partition("_")[2].strip() and not name.islower():
        return f"if it is a constant, check its spelling, and write `constants: [int {name}]`"
    fixed = "or give the length that C expects in the shape"
    for parameter in wrapper.parameters:
        if parameter.binding and parameter.binding.integer:
            return f"if '{parameter.name}' is that length, write it in the shape; else pass `int {name}`, {fixed}"
    return f"pass it, as `int {name}`; {fixed}"


class Unused(Plugin):
    _guesses: Guesses | None = None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.bindings.values():
            if binding.attribute and binding.role in (Role.INPUT, Role.COMPUTED):  # only `pass` can leave one out
                self._check_argument(wrapper, binding)
        if wrapper.inferences or wrapper.batch_source:
            self._check_lengths(wrapper)

    def _check_argument(self, wrapper: Wrapper, binding: Binding) -> None:
        own = {binding.variable, binding.view, f"userdata_{binding.variable[4:]}"}
        others = [each.code for each in wrapper.statements if binding.variable not in each.provides]
        others += [each.pack for each in wrapper.returns]
        if not any(own & names_in(code) or (binding.object and binding.object in code) for code in others):
            message = f"neither the call, a shape nor a hook uses the argument '{binding.name}'"
            wrapper.ctx.warn(message, binding.argument.at, "remove it, or use it")

    def _check_lengths(self, wrapper: Wrapper) -> None:
        passed = {each.text for each in wrapper.passed}
        in_question = [each for each in wrapper.inferences if each.variable not in passed]
        if not in_question and not wrapper.batch_source:
            return
        code = bare_code(
            "\n".join(each.code for each in wrapper.statements if each.written and each.stage in _USING_STAGES)
        )
        used = names_in(code)
        for inference in in_question:
            if inference.variable not in used and self._is_hidden_from_c(inference, wrapper, code):
                array = inference.sources[0][0]
                message = f"C is never told the length '{inference.name}' of '{array.name}', which may be anything"
                wrapper.ctx.warn(message, array.argument.at, _how_to_tell(inference.name, wrapper))
        if first := wrapper.batch_source:
            batched = [each for each in wrapper.arrays if each.array and each.array.shape.batched]
            is_read = any(each.variable in used for each in batched)
            if is_read and not any(_shows(each.view, "batch|batch_shape|size|shape|length", code) for each in batched):
                message = f"C is never told how many rows the `...` of '{first.name}' has"
                wrapper.ctx.warn(message, first.argument.at, f"pass `CONSTANT {first.view}.batch`, or remove `[...]`")

    def _is_hidden_from_c(self, inference: Inference, wrapper: Wrapper, code: str) -> bool:
        """Whether C gets an array of this length, but no view that shows it."""
        if not inference.name.islower():
            self._guesses = self._guesses or Guesses(wrapper.ctx)
            if inference.name in self._guesses.mentioned:  # it may turn out to be a constant
                return False
        sized = [
            each
            for each in wrapper.arrays
            if each.array
            and any(
                wrapper.variables.get(name) == inference.variable
                for size in each.array.shape.dimensions
                for name in names(size)
            )
        ]
        is_read = any(each.variable in names_in(code) for each in sized)
        return is_read and not any(_shows(each.view, "size|shape|length", code) for each in sized)
