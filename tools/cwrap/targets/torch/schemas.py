"""Groups a function's overloads into PyTorch ops, and writes the schema of each.

Overloads that differ only in the dtypes of their arrays have the same schema, and share an op. The first op is named
after the function, and any others are `name.overload1` and so on.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.analysis.binding import Binding
from cwrap.analysis.devices import other_streams
from cwrap.analysis.interface import Parameter, parameter_list
from cwrap.analysis.keys import STATEFUL
from cwrap.analysis.offers import has_gradient, made_results
from cwrap.analysis.replay import declared_graph, values_on_host
from cwrap.analysis.signature import Signature
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import python_literals
from cwrap.targets.frameworks.kernels import SKIPPED, can_skip, form_of

# For each form of argument, its type in a schema, and its letter for the Stack of frameworks/torch_stack.h. Any other
# form travels as text. An integer is a SymInt, since torch.compile would compile again for each value of an `int`.
_TYPES = {
    "array": ("Tensor", "T"),
    "bool": ("bool", "b"),
    "int": ("SymInt", "i"),
    "float": ("float", "f"),
    "complex": ("float", "c"),
}
# The defaults that a schema can hold.
_PLAIN_LITERAL = re.compile(r"True|False|-?\d{1,18}(\.\d+)?(e[-+]?\d{1,2})?|'[\w |]*'", re.ASCII)
_RESERVED_NAMES = ("name", "_dir")  # torch.ops.<module> already has these attributes


class Op(NamedTuple):
    name: str
    schema: str
    kinds: str  # a letter for each argument, from which the C++ knows how to read the stack
    wrappers: list[WrapperBuilder]  # the overloads that it chooses among
    symbol: str  # of its C++ function

    @property
    def schema_literals(self) -> list[str]:
        return python_literals(self.schema)

    @property
    def has_effect(self) -> bool:
        return any(_has_effect(wrapper.signature) for wrapper in self.wrappers)

    @property
    def is_capturable(self) -> bool:
        on_gpu = [wrapper for wrapper in self.wrappers if wrapper.signature.runs_on_gpu]
        return all(_is_capturable(wrapper.signature) for wrapper in on_gpu or self.wrappers)


def _has_effect(signature: Signature) -> bool:
    """Whether a compiled graph must keep every call.

    A function that neither returns nor writes can be called only for an effect, such as a check that raises.
    """
    writes = any(binding.in_place or binding.items_in_place for binding in signature.bindings.values())
    is_silent = not writes and not made_results(signature)
    return signature.stateful or (is_silent and signature.option.get(STATEFUL) is None)


def _is_capturable(signature: Signature) -> bool:
    """Whether a CUDA graph may replay the call. A graph has only what was queued on the caller's stream."""
    if (declared := declared_graph(signature)) is not None:
        return declared
    if _has_effect(signature) or other_streams(signature):
        return False
    # PyTorch sees from its tensors that a function for the CPU is not for a GPU.
    return not signature.runs_on_gpu or not values_on_host(signature)


def _argument(parameter: Parameter) -> tuple[str, str]:
    """The parameter's text in the schema, and its part of `Op.kinds`. A default that a schema cannot hold is None."""
    binding, default = parameter.binding, parameter.default
    assert binding
    item = binding.item
    kind = form_of(item)
    type_name, letter = _TYPES.get(kind, ("str", "s"))
    is_plain = default is not None and kind not in ("complex", "array") and _PLAIN_LITERAL.fullmatch(default)
    mark = "?" if binding.nullable or (default is not None and not is_plain) else ""
    if item.in_place:
        type_name += f"(a{binding.slot}!)"
    if binding.listed:
        type_name, letter = f"{type_name}[]", f"[{letter}"
    ending = "" if default is None else f"={default if is_plain else None}"
    names = [f"{parameter.name}_{part}" for part in ("real", "imag")] if kind == "complex" else [parameter.name]
    return ", ".join(f"{type_name}{mark} {name}{ending}" for name in names), mark + letter


def _may_choose_otherwise(op: Op) -> bool:
    """Whether the op could choose another overload than the Python function did.

    A schema cannot tell `np.float32(1)` from `1.0`, and a list has become a tensor by the time that the op sees it.
    That does not matter if the strict arguments have other dtypes in each overload: those decide.
    """
    if len(op.wrappers) == 1:
        return False
    may_differ = False
    deciding = []
    for column in zip(*(wrapper.signature.parameters for wrapper in op.wrappers), strict=True):
        types = [parameter.identity for parameter in column]
        bindings = [parameter.binding for parameter in column if parameter.binding]
        is_strict = all(map(_is_strict, bindings))
        if is_strict and (not bindings[0].nullable or bindings[0].chooser):  # Python always gives the op a dtype's name
            deciding.append(types)
        may_differ |= len(set(types)) > 1 and not is_strict
    return may_differ and len(set(zip(*deciding, strict=True))) < len(op.wrappers)


def _is_strict(binding: Binding) -> bool:
    """Whether it takes only tensors of its own dtype, or only the name of that."""
    array = binding.item.array
    return bool(binding.chooser) or (array is not None and not array.casts and not binding.looped)


def _schema(signature: Signature) -> str:
    texts = parameter_list(signature.parameters, lambda parameter: _argument(parameter)[0])
    listed = [text for text in texts if text != "/"]
    keywords = [parameter.binding for parameter in signature.parameters if parameter.keyword_only and parameter.binding]
    keyword_becomes_tensor = any(signature.loop or binding.is_traced for binding in keywords)
    has_default = [parameter.default is not None for parameter in signature.parameters]
    # PyTorch has no vmap rules for a tensor that is given by keyword only. Without `*`, the defaults must come last.
    if keyword_becomes_tensor and has_default == sorted(has_default):
        listed.remove("*")
    if can_skip(signature):
        listed.append(f"int {SKIPPED}=0")
    arguments = ", ".join(listed)
    results = ["Tensor" for _ in made_results(signature)]
    return f"({arguments}) -> Tensor" if len(results) == 1 else f"({arguments}) -> ({', '.join(results)})"


def ops_of(function: Function) -> list[Op]:
    """The function's ops. Where several have an overload, the Python function calls the last of them for it."""
    packet = f"{function.name}_op" if function.name in _RESERVED_NAMES else function.name
    shared: dict[object, Op] = {}
    for wrapper in function.wrappers:
        signature = wrapper.signature
        schema, kinds = _schema(signature), _kinds(signature)
        key = (schema, kinds, len(signature.saved), _treatments(signature), *_scalar_types(signature))
        if key not in shared:
            name = f"{packet}.overload{len(shared)}" if shared else packet
            shared[key] = Op(name, schema, kinds, [], f"op_{wrapper.symbol}")
        shared[key].wrappers.append(wrapper)

    # Where a shared op might overturn Python's choice, each of its overloads also gets an op of its own.
    ops = list(shared.values())
    for op in filter(_may_choose_otherwise, shared.values()):
        for wrapper in op.wrappers:
            ops.append(
                Op(f"{packet}.overload{len(ops)}", op.schema, op.kinds, [wrapper], f"cwrap_only_{wrapper.symbol}")
            )
    return ops


def _kinds(signature: Signature) -> str:
    kinds = "".join(_argument(parameter)[1] for parameter in signature.parameters)
    return f"{kinds}i" if can_skip(signature) else kinds


def _treatments(signature: Signature) -> tuple[object, ...]:
    """Which results may be None, and what has no gradient. Python asks that of an op, so its overloads must agree."""
    bindings = [parameter.binding for parameter in signature.parameters]
    results = [(result.when is not None, has_gradient(result, signature)) for result in made_results(signature)]
    return (*(binding.differentiable for binding in bindings if binding), *results)


def _scalar_types(signature: Signature) -> list[object]:
    """A schema has one integer type and one real type, so overloads that are written for other widths get other ops."""
    if signature.option.named_dtypes:
        return []
    return [
        parameter.identity
        for parameter in signature.parameters
        if parameter.binding and not parameter.binding.item.array
    ]
