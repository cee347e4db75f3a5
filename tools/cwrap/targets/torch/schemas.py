"""The schemas of a function's ops. Overloads that differ only in dtype share one."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.analysis.devices import may_leave_the_stream
from cwrap.analysis.interface import Parameter, parameter_list
from cwrap.analysis.keys import STATEFUL
from cwrap.analysis.signature import Signature
from cwrap.model.text import python_literals
from cwrap.pipeline.functions import Function
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks.kernels import SKIPPED, can_skip, form_of, made_results

# Each kind's type in a schema, and its letter for the runtime's Stack. A C++ `float` could not
# be read from the stack, and a plain `int` would recompile for every value.
_TYPES = {
    "array": ("Tensor", "T"),
    "bool": ("bool", "b"),
    "int": ("SymInt", "i"),
    "float": ("float", "f"),
    "complex": ("float", "c"),
}
_PLAIN_LITERAL = re.compile(r"True|False|-?\d{1,18}(\.\d+)?(e[-+]?\d{1,2})?|'[\w |]*'", re.ASCII)
_NAMESPACES_OWN = ("name", "_dir")  # attributes of torch.ops.<module>


class Op(NamedTuple):
    name: str
    schema: str
    kinds: str
    wrappers: list[Wrapper]
    symbol: str  # of its C++ function

    @property
    def schema_literals(self) -> list[str]:
        return python_literals(self.schema)

    @property
    def has_effect(self) -> bool:
        return any(_has_effect(wrapper.signature) for wrapper in self.wrappers)

    @property
    def is_capturable(self) -> bool:
        return all(_is_capturable(wrapper.signature) for wrapper in self.wrappers)


def _has_effect(signature: Signature) -> bool:
    """A function that neither returns nor writes can be called only for an effect, such as a check that raises."""
    writes = any(binding.in_place or binding.items_in_place for binding in signature.bindings.values())
    is_silent = not writes and not made_results(signature)
    return signature.stateful or (is_silent and signature.option.get(STATEFUL) is None)


def _is_capturable(signature: Signature) -> bool:
    """A CUDA graph replays only what was queued on the caller's stream, and none of the host's own work."""
    if _has_effect(signature) or may_leave_the_stream(signature):
        return False
    if not signature.runs_on_gpu:
        return True  # PyTorch sees from its tensors that it is not for a GPU
    tensors = (binding for binding in signature.bindings.values() if binding.item.array or binding.is_traced)
    reads_host = any(binding.is_given and not binding.is_on_gpu for binding in tensors)
    return not reads_host and all(result.device == "cuda" for result in made_results(signature))


def _argument(parameter: Parameter) -> tuple[str, str]:
    """Its text in the schema, and in `kinds`. A default that a schema cannot hold is None there."""
    binding, default = parameter.binding, parameter.default
    assert binding
    item = binding._replace(kind=binding.item)
    kind = form_of(item)
    type_name, letter = _TYPES.get(kind, ("str", "s"))
    is_plain = default is not None and kind not in ("complex", "array") and _PLAIN_LITERAL.fullmatch(default)
    mark = "?" if binding.nullable or (default is not None and not is_plain) else ""
    if item.in_place:
        type_name += f"(a{binding.slot}!)"
    if binding.kind.listed:
        type_name, letter = f"{type_name}[]", f"[{letter}"
    ending = "" if default is None else f"={default if is_plain else None}"
    names = [f"{parameter.name}_{part}" for part in ("real", "imag")] if kind == "complex" else [parameter.name]
    return ", ".join(f"{type_name}{mark} {name}{ending}" for name in names), mark + letter


def _may_choose_otherwise(op: Op) -> bool:
    """Whether the op, which forgets that a number was a float32 or an array a list, could overturn Python's choice."""
    if len(op.wrappers) == 1:
        return False
    differ = False
    for column in zip(*(wrapper.signature.parameters for wrapper in op.wrappers), strict=True):
        count = len({parameter.identity for parameter in column})
        bindings = [parameter.binding for parameter in column if parameter.binding]
        is_strict = all(each.item.array and not each.item.array.converts and not each.looped for each in bindings)
        if is_strict and not bindings[0].nullable and count == len(column):
            return False
        differ |= count > 1 and not is_strict
    return differ


def _schema(signature: Signature) -> str:
    listed = [text for text in parameter_list(signature.parameters, lambda each: _argument(each)[0]) if text != "/"]
    keywords = [each for each in signature.parameters if each.keyword_only]
    becomes_tensor = signature.loop or any(each.binding and each.binding.is_traced for each in keywords)
    defaults = [each.default is not None for each in signature.parameters]
    if becomes_tensor and keywords and defaults == sorted(defaults):
        listed.remove("*")  # PyTorch has no vmap rules for a tensor that is given by keyword only
    if can_skip(signature):
        listed.append(f"int {SKIPPED}=0")
    arguments = ", ".join(listed)
    results = ["Tensor" for _ in made_results(signature)]
    return f"({arguments}) -> Tensor" if len(results) == 1 else f"({arguments}) -> ({', '.join(results)})"


def ops_of(function: Function) -> list[Op]:
    """The Python function calls the last op that has the overload which it chose."""
    ops: dict[object, Op] = {}
    packet = f"{function.name}_op" if function.name in _NAMESPACES_OWN else function.name
    for wrapper in function.wrappers:
        signature = wrapper.signature
        schema, kinds = _schema(signature), "".join(_argument(each)[1] for each in signature.parameters)
        kinds += "i" * can_skip(signature)
        # A schema has one integer and one real type, so only the Python function can tell other widths apart.
        numbers = [each for each in signature.parameters if each.binding and not each.binding.item.array]
        widths = [each.identity for each in numbers if not signature.option.dtype]
        name = f"{packet}.overload{len(ops)}" if ops else packet
        op = ops.setdefault(
            (schema, kinds, len(signature.saved), *widths), Op(name, schema, kinds, [], f"op_{wrapper.symbol}")
        )
        op.wrappers.append(wrapper)
    shared = list(ops.values())
    alone = [(op, wrapper) for op in shared if _may_choose_otherwise(op) for wrapper in op.wrappers]
    return shared + [
        Op(f"{packet}.overload{number}", op.schema, op.kinds, [wrapper], f"cwrap_only_{wrapper.symbol}")
        for number, (op, wrapper) in enumerate(alone, len(shared))
    ]
