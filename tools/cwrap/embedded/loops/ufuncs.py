"""`module.ufuncs`, which has each function with `vectorize` as a real numpy.ufunc, made on first use.

A ufunc has an inner loop for each combination of dtypes. This file chooses them, and loops/ufuncs.h makes it.
"""

from __future__ import annotations

import copyreg
import functools
import importlib
import operator
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import MODULE, make_ufunc
from .entries import ENTRIES, Entry

# pandas would run its own operator for a ufunc of such a name.
TAKEN_BY_PANDAS = re.compile(
    "abs|absolute|add|(bitwise_)?(and|or|xor)|(true_|floor_)?divide|(true|floor)div|divmod|eq|(not_)?equal|[gl][et]|ne"
    "|(greater|less)(_equal)?|matmul|mod|mul|multiply|neg|negative|pos|positive|pow|power|remainder|sub|subtract"
)


class Loop(NamedTuple):
    """One inner loop of a ufunc."""

    entry: Entry  # the overload that it calls
    dtypes: list[Any]  # of the inputs and then the outputs, as NumPy passes them


def widened(loops: list[Loop]) -> list[Loop]:
    """The loops again, taking int64 for each integer input that has the same dtype in all of them.

    NumPy makes int64 of Python's integers, and would refuse to narrow it. The wrapper checks each value's range.
    """
    int64, first = importlib.import_module("numpy").dtype("int64"), loops[0]
    positions = [
        position
        for position, dtype in enumerate(first.dtypes[: len(first.entry.inputs)])
        if dtype.kind in "iu" and all(loop.dtypes[position] == dtype for loop in loops)
    ]
    return [
        Loop(entry, [int64 if i in positions else dtype for i, dtype in enumerate(dtypes)]) for entry, dtypes in loops
    ]


def reducing(loop: Loop) -> list[Loop]:
    """A further loop on int64, if this one takes two narrower integers and gives a third.

    `reduce` needs one type for both inputs and the result, and NumPy makes a list of integers int64.
    NumPy takes the same loop for a call as for `reduce`, so int64 gives int64 in both.
    """
    int64, dtype = importlib.import_module("numpy").dtype("int64"), loop.dtypes[0]
    is_binary = loop.entry.cores == "(),()->()" and loop.dtypes == [dtype] * 3
    return [Loop(loop.entry, [int64] * 3)] if is_binary and dtype.kind in "iu" and dtype.itemsize < 8 else []


def loops_of(name: str) -> list[Loop]:
    """The loops of a function's ufunc. The narrowest go first, since NumPy takes the first that suits."""
    entries = [entry for entry in ENTRIES[name] if entry.cores is not None]
    if not entries:
        return []
    first = entries[0]  # a ufunc has one signature, so overloads with another are left out
    loops = [
        Loop(entry, entry.dtypes) for entry in entries if (entry.cores, entry.inputs) == (first.cores, first.inputs)
    ]
    loops.sort(key=lambda loop: [_width(dtype) for dtype in loop.dtypes])
    loops += (reducing(loops[0]) if len(loops) == 1 else []) + widened(loops)
    distinct: dict[tuple[int, ...], Loop] = {}
    for loop in loops:
        distinct.setdefault(tuple(dtype.num for dtype in loop.dtypes), loop)
    return list(distinct.values())


def _width(dtype: Any) -> tuple[int, int]:
    """Orders dtypes by kind (bool, integer, float, complex, struct), and then by size."""
    return "bifcV".find(dtype.kind.replace("u", "i")), dtype.itemsize


def suits(operand: Any, dtype: Any) -> bool:
    """Whether the array can be cast to a loop's dtype without harm."""
    np = importlib.import_module("numpy")
    if operand.dtype.names != dtype.names:  # NumPy casts fields by position
        return False
    if dtype.names:
        return bool(np.can_cast(operand.dtype, dtype)) and all(
            suits(operand[name], dtype[name].base) for name in dtype.names
        )
    if not operand.ndim and operand.dtype.kind in "iu" and dtype.kind in "iu":  # it may have been Python's own number
        return bool(np.iinfo(dtype).min <= operand.item() <= np.iinfo(dtype).max)
    return bool(np.can_cast(operand.dtype, dtype, "safe" if operand.ndim else "same_kind"))


def resolve(name: str, loops: list[Loop], operands: Sequence[Any], wanted: Sequence[Any] | None) -> tuple[Any, ...]:
    """Chooses the dtypes of a call for a ufunc that takes structs, since NumPy cannot tell one struct from another."""
    for loop in loops:
        count = len(loop.entry.inputs)
        is_wanted = all(
            own is None or own.num == dtype.num for own, dtype in zip(wanted or (), loop.dtypes, strict=False)
        )
        outputs = [
            (out, dtype) for out, dtype in zip(operands[count:], loop.dtypes[count:], strict=True) if out is not None
        ]
        has_outputs = all(out.dtype == dtype or not (dtype.names or out.dtype.names) for out, dtype in outputs)
        if is_wanted and has_outputs and all(map(suits, operands[:count], loop.dtypes)):
            return tuple(loop.dtypes)
    given = ", ".join(str(operand.dtype) for operand in operands if operand is not None)
    raise TypeError(f"ufunc '{name}' has no loop for the dtypes {given}")


def new_ufunc(name: str, loops: list[Loop]) -> Any:
    first = loops[0].entry
    assert first.cores
    has_cores = any(parameter.core for parameter in first.inputs) or any(first.output_cores)
    has_structs = any(dtype.names for loop in loops for dtype in loop.dtypes)
    return make_ufunc(
        f"{MODULE.__name__}.{name}" if TAKEN_BY_PANDAS.fullmatch(name) else name,
        getattr(MODULE, name).__doc__ or "",
        first.cores if has_cores else None,
        len(first.inputs),
        bytes(dtype.num for loop in loops for dtype in loop.dtypes),
        tuple(loop.entry.capsule for loop in loops),
        tuple(parameter.name for parameter in first.inputs if parameter.keyword_only) or None,
        functools.partial(resolve, name, loops) if has_structs else None,
    )


def teach_pickle(ufuncs: dict[str, Any], ufunc_type: type) -> None:
    """Pickles a ufunc as `module.ufuncs.name`. NumPy would store its bare name, which leads to the plain function."""
    numpys_own = copyreg.dispatch_table[ufunc_type]

    def reduce(ufunc: Any) -> Any:
        name = ufunc.__name__.rpartition(".")[2]
        if ufuncs.get(name) is not ufunc:
            return numpys_own(ufunc)
        return operator.attrgetter(f"__self__.ufuncs.{name}"), (getattr(MODULE, name),)

    copyreg.pickle(ufunc_type, reduce)


class Ufuncs:
    """The object `module.ufuncs`. It has no attributes of its own, so that a function may have any name."""

    def __getattr__(self, name: str) -> Any:
        if name not in ENTRIES:
            raise AttributeError(f"{MODULE.__name__} has no function '{name}' that loops over an input")
        loops = loops_of(name)
        if not loops:
            rule = "every argument vectorised, none written in place, and each output dimension constant or an input's"
            raise AttributeError(f"{name} is no ufunc, which needs {rule}")
        ufunc = new_ufunc(name, loops)
        if not vars(self):
            teach_pickle(vars(self), type(ufunc))
        return vars(self).setdefault(name, ufunc)

    def __dir__(self) -> list[str]:
        return [name for name, entries in ENTRIES.items() if any(entry.cores is not None for entry in entries)]

    def __repr__(self) -> str:
        return f"<ufuncs of {MODULE.__name__}: {', '.join(dir(self))}>"


vars(MODULE)["ufuncs"] = Ufuncs()
