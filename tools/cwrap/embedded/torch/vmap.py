"""An op under torch.vmap: one call if its rows are independent, and otherwise one call for each row."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch

from ..shared.plan import Parameter, as_returned
from .private import private_group
from .schema_calls import Spread, arguments_of, as_tuple, call_with, tensors_in, with_defaults
from .strides import laid_out

if TYPE_CHECKING:
    from .ops import Op

# A keyword of such a name would clash with a parameter of the functions behind torch.library.register_vmap.
TAKEN_BY_VMAP = {"op", "keyset", "interpreter", "vmap_function"}


class MappedCall:
    """One call under vmap. Its `values` are spread out, and each mapped tensor has the mapped axis first."""

    def __init__(self, op: Op, in_dims: Sequence[Any], values: list[Any]) -> None:
        self.op, self.spread = op, Spread(values)
        # A traced number that is mapped has an axis, with which it would suit no overload.
        traced = {parameter.name for parameter in op.overloads[0].parameters if parameter.traced}
        pairs = zip(op.argument_names, values, strict=True)
        self.overload, _ = op.choose(
            [value.new_empty(()) if name in traced and value is not None else value for name, value in pairs]
        )
        axes = self.spread.flat([*in_dims, *[None] * (len(values) - len(in_dims))])
        parameters = {parameter.name: parameter.item or parameter for parameter in self.overload.parameters}
        self.values = self.spread.flat(values)
        self.arrays: dict[int, Parameter] = {}  # the parameter of each tensor, by its position among the values
        self.mapped: set[int] = set()
        for position, (value, owner) in enumerate(zip(self.values, self.spread.owners, strict=True)):
            if not isinstance(value, torch.Tensor):
                continue
            self.arrays[position] = parameters[op.argument_names[owner]]
            if axes[position] is not None:
                self.mapped.add(position)
                self.values[position] = value.movedim(axes[position], 0)
            elif self.arrays[position].in_place:
                raise ValueError(
                    f"{self.overload.name}(): under vmap, an array that is written in place must be mapped"
                )

    def is_batched(self) -> bool:
        """Whether the mapped axis can become part of `...`."""
        return self.overload.batched and all(self.arrays[position].batched for position in self.mapped)

    def in_one_loop(self) -> Any:
        """Broadcasting aligns the last axes, so each mapped tensor is padded until that axis is before all others."""
        loop_ranks = {
            position: self.values[position].ndim - array.fixed_rank - (position in self.mapped)
            for position, array in self.arrays.items()
            if array.looped
        }
        values = list(self.values)
        for position in self.mapped:
            new_axes = [None] * (max(loop_ranks.values()) - loop_ranks[position])
            values[position] = values[position][(slice(None), *new_axes)]
        return self._call(values)

    def in_one_call(self, size: int) -> Any:
        """All arrays with `...` must have the same rows, so one that is not mapped is repeated."""
        values = list(self.values)
        for position, array in self.arrays.items():
            if array.batched and position not in self.mapped:
                values[position] = values[position].expand(size, *values[position].shape)
        return self._call(values)

    def row_by_row(self, size: int) -> Any:
        if size == 0:  # with no row to call it on, only the fake kernel can give the results' shapes
            values = list(self.values)
            for position in self.mapped:
                values[position] = values[position].new_empty(values[position].shape[1:])
            results = as_tuple(call_with(self.op.handle, self.spread.nested(values), self.op.empty_results))
            return as_returned([result.new_empty((0, *result.shape)) for result in results])
        rows = [as_tuple(self._call(self._row(row))) for row in range(size)]
        return as_returned([torch.stack(column) for column in zip(*rows, strict=True)])

    def _row(self, row: int) -> list[Any]:
        return [value[row] if position in self.mapped else value for position, value in enumerate(self.values)]

    def _call(self, values: list[Any]) -> Any:
        """vmap chooses the strides, so a tensor may need a dense copy. If that is written, it is copied back."""
        strict = {position: array for position, array in self.arrays.items() if not array.looped}
        dense = list(values)
        for position, array in strict.items():
            dense[position] = laid_out(values[position], array)
        returned = call_with(self.op.handle, self.spread.nested(dense), self.op.handle)
        for position, array in strict.items():
            if array.in_place and dense[position] is not values[position]:
                values[position].copy_(dense[position])
        return returned


def _vmap_rule(op: Op, info: Any, in_dims: Sequence[Any], /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
    """Returns the results, and the mapped axis of each."""
    if op.is_stateful and info.randomness == "same":
        raise NotImplementedError(
            f'{op.overloads[0].name}() is stateful, so its rows cannot share one call, as randomness="same" asks: '
            'pass randomness="different", or call it before vmap'
        )
    call = MappedCall(op, in_dims, _after_autocast(op, args, kwargs))
    if not call.is_batched():
        returned = call.row_by_row(info.batch_size)
    else:
        returned = call.in_one_loop() if call.overload.has_loop else call.in_one_call(info.batch_size)
    return returned, as_returned([0 for _ in as_tuple(returned)])


def _after_autocast(op: Op, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    """vmap comes before the op's autocast kernel, but must choose the overload that the casts lead to."""
    return with_defaults(op.handle, *op.casts.apply_to_op(op.handle, args, kwargs))


def register_vmap(op: Op, library: Any) -> None:
    keywords = {argument.name for argument in arguments_of(op.handle) if argument.keyword_only}
    parameters = op.overloads[0].parameters
    tensors = {parameter.name for parameter in parameters if (parameter.item or parameter).kind == "array"}
    rule = functools.partial(_vmap_rule, op)
    if not keywords & (TAKEN_BY_VMAP | tensors):
        torch.library.register_vmap(op.handle, rule, lib=library)
        return

    # The public function cannot take such keywords. This does what it does, with every argument by position.
    functorch = private_group(
        apply_rule="torch._functorch.autograd_function:custom_function_call_vmap_helper",
        interpreter="torch._functorch.pyfunctorch:retrieve_current_functorch_interpreter",
    )

    def by_position(*values: Any) -> Any:
        return call_with(op.handle, values, op.handle)

    def kernel(*args: Any, **kwargs: Any) -> Any:
        return functorch.apply_rule(functorch.interpreter(), rule, by_position, *with_defaults(op.handle, args, kwargs))

    if functorch:
        library.impl(op.name, kernel, "FuncTorchBatched")


def register_randomness(op: Op, library: Any) -> None:
    """vmap skips an op's rule if no argument is mapped. With randomness="different", each row still needs a call."""
    functorch = private_group(
        add_batch_axis="torch._C._functorch:_add_batch_dim",
        exclude="torch._C:_ExcludeDispatchKeyGuard",
        interpreter="torch._functorch.pyfunctorch:retrieve_current_functorch_interpreter",
        key="torch._C:DispatchKey.FuncTorchVmapMode",
        KeySet="torch._C:DispatchKeySet",
        level_of="torch._C._functorch:maybe_get_level",
    )

    def kernel(*args: Any, **kwargs: Any) -> Any:
        if functorch is None:
            raise NotImplementedError(
                f"{op.overloads[0].name}() is stateful, which cwrap cannot map in PyTorch {torch.__version__}: "
                "use a Python loop"
            )
        vmap, tensors = functorch.interpreter(), tensors_in([*args, *kwargs.values()])
        with functorch.exclude(functorch.KeySet(functorch.key)):  # or the calls below would come back here
            is_mapped = any(functorch.level_of(tensor) == vmap.level() for tensor in tensors)
            if is_mapped or vmap.randomness() != "different":
                return op.handle(*args, **kwargs)
            stacked = as_tuple(MappedCall(op, (), _after_autocast(op, args, kwargs)).row_by_row(vmap.batch_size()))
        return as_returned([functorch.add_batch_axis(result, 0, vmap.level()) for result in stacked])

    library.impl(op.name, kernel, "FuncTorchVmapMode")
