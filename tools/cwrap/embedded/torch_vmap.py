"""An op under vmap: one call where its rows are independent, and else a call a row."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch

from .overloads import Parameter, as_returned
from .torch_arguments import Spread, arguments_of, as_tuple, call_with, laid_out, tensors_in, with_defaults
from .torch_private import private

# A keyword of such a name would meet a parameter of the functions behind torch.library.register_vmap.
TAKEN_BY_VMAP = {"op", "keyset", "interpreter", "vmap_function"}


class Mapped:
    """One call. Its arguments are flat, and have the mapped axis first."""

    def __init__(self, own: Any, in_dims: Sequence[Any], values: list[Any]) -> None:
        self.own, self.spread = own, Spread(values)
        traced = {each.name for each in own.overloads[0].parameters if each.traced}
        pairs = zip(own.names, values, strict=True)
        self.overload = own.choose([v.new_empty(()) if name in traced and v is not None else v for name, v in pairs])[0]
        dims = self.spread.flat([*in_dims, *[None] * (len(values) - len(in_dims))])
        flat, names = self.spread.flat(values), [own.names[i] for i in self.spread.owners]
        declared = {each.name: each.item or each for each in self.overload.parameters}
        self.arrays: dict[int, Parameter] = {
            i: declared[name] for i, name in enumerate(names) if isinstance(flat[i], torch.Tensor)
        }
        self.mapped = {i for i in self.arrays if dims[i] is not None}
        self.values = [value.movedim(dims[i], 0) if i in self.mapped else value for i, value in enumerate(flat)]
        if any(each.in_place and i not in self.mapped for i, each in self.arrays.items()):
            raise ValueError(f"{self.overload.name}(): under vmap, an array that is written in place must be mapped")

    def run(self, given: list[Any]) -> Any:
        strict = {i: each for i, each in self.arrays.items() if not each.looped}
        dense = [laid_out(value, strict[i].fortran) if i in strict else value for i, value in enumerate(given)]
        result = call_with(self.own.op, self.spread.nested(dense), self.own.op)
        for i, each in strict.items():
            if each.in_place and not (given[i].is_contiguous() and not each.fortran):
                given[i].copy_(dense[i])
        return result

    def in_one_loop(self) -> Any:
        values = list(self.values)
        leading = {i: values[i].ndim - p.fixed - (i in self.mapped) for i, p in self.arrays.items() if p.looped}
        for i in self.mapped:  # the mapped axis goes before those of every operand
            values[i] = values[i][(slice(None), *[None] * (max(leading.values()) - leading[i]))]
        return self.run(values)

    def in_one_call(self, size: int) -> Any:
        shared = [i for i, each in self.arrays.items() if each.batched and i not in self.mapped]
        return self.run([v.expand(size, *v.shape) if i in shared else v for i, v in enumerate(self.values)])

    def row_by_row(self, size: int) -> Any:
        if size == 0:
            row = [v.new_empty(v.shape[1:]) if i in self.mapped else v for i, v in enumerate(self.values)]
            result = call_with(self.own.op, self.spread.nested(row), self.own.empty_results)
            return as_returned([each.new_empty((0, *each.shape)) for each in as_tuple(result)])
        rows = [self.run([v[row] if i in self.mapped else v for i, v in enumerate(self.values)]) for row in range(size)]
        return as_returned([torch.stack(column) for column in zip(*map(as_tuple, rows), strict=True)])


def vmap_rule(own: Any, info: Any, in_dims: Sequence[Any], /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
    if own.is_stateful and info.randomness == "same":
        raise NotImplementedError(
            f'{own.overloads[0].name}() is stateful, so its rows cannot share one call, as randomness="same" asks: '
            'pass randomness="different", or call it before vmap'
        )
    # vmap comes before the op's autocast kernel, and must choose the overload that the casts lead to.
    call = Mapped(own, in_dims, with_defaults(own.op, *own.casts.apply_to_op(own.op, args, kwargs)))
    if not call.overload.batched or not all(call.arrays[i].batched for i in call.mapped):
        result = call.row_by_row(info.batch_size)
    else:
        result = call.in_one_loop() if call.overload.has_loop else call.in_one_call(info.batch_size)
    return result, as_returned([0 for _ in as_tuple(result)])


def register_randomness(own: Any, library: Any, name: str) -> None:
    """vmap skips an op's rule where no argument is mapped. A stateful op may still owe each row a call of its own."""
    inner = private(
        add_batch_axis="torch._C._functorch:_add_batch_dim",
        exclude="torch._C:_ExcludeDispatchKeyGuard",
        interpreter="torch._functorch.pyfunctorch:retrieve_current_functorch_interpreter",
        key="torch._C:DispatchKey.FuncTorchVmapMode",
        KeySet="torch._C:DispatchKeySet",
        level_of="torch._C._functorch:maybe_get_level",
    )

    def kernel(*args: Any, **kwargs: Any) -> Any:
        if inner is None:
            raise NotImplementedError(
                f"{own.overloads[0].name}() is stateful, which cwrap cannot map in PyTorch {torch.__version__}: "
                "use a Python loop"
            )
        vmap, tensors = inner.interpreter(), tensors_in([*args, *kwargs.values()])
        with inner.exclude(inner.KeySet(inner.key)):
            if vmap.randomness() != "different" or any(inner.level_of(tensor) == vmap.level() for tensor in tensors):
                return own.op(*args, **kwargs)
            values = with_defaults(own.op, *own.casts.apply_to_op(own.op, args, kwargs))
            stacked = as_tuple(Mapped(own, (), values).row_by_row(vmap.batch_size()))
        return as_returned([inner.add_batch_axis(result, 0, vmap.level()) for result in stacked])

    library.impl(name, kernel, "FuncTorchVmapMode")


def register_vmap(own: Any, library: Any, name: str) -> None:
    """`own` is the Op. PyTorch has no public rules for a tensor that is given by keyword only."""
    keywords = {each for each, _, is_keyword in arguments_of(own.op) if is_keyword}
    tensors = {each.name for each in own.overloads[0].parameters if (each.item or each).kind == "array"}
    rule = functools.partial(vmap_rule, own)
    if not keywords & (TAKEN_BY_VMAP | tensors):
        torch.library.register_vmap(own.op, rule, lib=library)
    elif inner := private(
        apply="torch._functorch.autograd_function:custom_function_call_vmap_helper",
        interpreter="torch._functorch.pyfunctorch:retrieve_current_functorch_interpreter",
    ):

        def by_position(*values: Any) -> Any:
            return call_with(own.op, values, own.op)

        def kernel(*args: Any, **kwargs: Any) -> Any:
            return inner.apply(inner.interpreter(), rule, by_position, *with_defaults(own.op, args, kwargs))

        library.impl(name, kernel, "FuncTorchBatched")
