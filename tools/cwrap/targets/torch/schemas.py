"""The schemas of a function's ops. Overloads that differ only in dtype share one."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Parameter
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks.descriptions import kind_of, made
from cwrap.targets.signatures import parameter_list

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


def _argument(parameter: Parameter) -> tuple[str, str]:
    """Its text in the schema, and in `kinds`. A default that a schema cannot hold is None there."""
    binding, default = parameter.binding, parameter.default
    assert binding
    kind = kind_of(binding)
    type_name, letter = _TYPES.get(kind, ("str", "s"))
    is_plain = default is not None and kind != "complex" and _PLAIN_LITERAL.fullmatch(default)
    mark = "?" if binding.nullable or (default is not None and not is_plain) else ""
    if binding.in_place:
        type_name += f"(a{binding.slot}!)"
    ending = "" if default is None else f"={default if is_plain else None}"
    names = [f"{parameter.name}_{part}" for part in ("real", "imag")] if kind == "complex" else [parameter.name]
    return ", ".join(f"{type_name}{mark} {name}{ending}" for name in names), mark + letter


def _scalars_may_decide(op: Op) -> bool:
    """Then each overload also has an op of its own, since a schema forgets whether a number was a float32."""
    if len(op.wrappers) == 1:
        return False
    differ = False
    for column in zip(*(wrapper.parameters for wrapper in op.wrappers), strict=True):
        binding, count = column[0].binding, len({parameter.identity for parameter in column})
        assert binding
        if binding.array and not binding.array.converts and not binding.nullable and count == len(column):
            return False
        differ |= count > 1 and not binding.array
    return differ


def ops_of(function: Function) -> list[Op]:
    ops: dict[object, Op] = {}
    packet = f"{function.name}_op" if function.name in _NAMESPACES_OWN else function.name
    for wrapper in function.wrappers:
        count = len(made(wrapper, False))
        arguments = ", ".join(parameter_list(wrapper.parameters, lambda each: _argument(each)[0]))
        schema = f"({arguments}) -> {'Tensor' if count == 1 else '(' + ', '.join(['Tensor'] * count) + ')'}"
        kinds = "".join(_argument(each)[1] for each in wrapper.parameters)
        name = f"{packet}.overload{len(ops)}" if ops else packet
        # A schema has one integer and one real type, so only the Python function can tell other widths apart.
        widths = (
            []
            if wrapper.option.dtype
            else [p.identity for p in wrapper.parameters if p.binding and p.binding.converter]
        )
        ops.setdefault((schema, kinds, *widths), Op(name, schema, kinds, [], f"op_{wrapper.symbol}")).wrappers.append(
            wrapper
        )
    shared = list(ops.values())
    alone = [(op, wrapper) for op in shared if _scalars_may_decide(op) for wrapper in op.wrappers]
    return shared + [
        Op(f"{packet}.overload{number}", op.schema, op.kinds, [wrapper], f"cwrap_only_{wrapper.symbol}")
        for number, (op, wrapper) in enumerate(alone, len(shared))
    ]
