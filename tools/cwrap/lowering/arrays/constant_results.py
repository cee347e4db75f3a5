"""ConstantResults: lets a `cpython` call take tensors that require grad, if it has no gradient to lose.

Such a module records nothing for autograd, so the runtime refuses those tensors in any call that returns or writes one.
That is needless where all that the call returns or writes has `differentiable: false`.
"""

from __future__ import annotations

from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.stages import Stage


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    made = [result.binding for result in signature.results if not result.given and (result.array or result.gathered)]
    made += [array for array in (*signature.arrays, *signature.lists) if array.may_be_in_place or array.items_in_place]
    if wrapper.ctx.has_python and made and not any(binding is None or binding.differentiable for binding in made):
        code = "call.has_constant_inputs = true;  // nothing that it gives is differentiable"
        wrapper.add(Stage.PREPARE, code, runs_no_python=True)


CONSTANT_RESULTS = Pass("ConstantResults", lower=_lower)
