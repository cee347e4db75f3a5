"""Calls of a function with `vectorize` on pandas, xarray, Dask or masked arrays, whose results have the same types.

loops/protocols.h hands such a call to `call`, at the end of this file. Each library then calls the function again with
plain NumPy arrays. No library is imported here: a value can be of its type only if the program has imported it.
"""

from __future__ import annotations

import enum
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .. import MODULE
from .entries import ENTRIES, Entry, Input

Key = int | str  # an argument's position or keyword, as the caller gave it


def is_instance(value: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def is_masked(value: Any) -> bool:
    return is_instance(value, "numpy.ma", "MaskedArray")


def is_lazy(value: Any) -> bool:
    return is_instance(value, "dask.array", "Array")


def is_nullable(value: Any) -> bool:
    """Whether it is an array or a Series of pandas' numbers that may hold `pd.NA`, as Float64 and Arrow's types do."""
    if not is_instance(getattr(value, "dtype", None), "pandas.api.extensions", "ExtensionDtype"):
        return False
    return hasattr(value.dtype, "numpy_dtype") and hasattr(value, "isna") and value.dtype.kind in "biuf"


def has_missing_values(value: Any) -> bool:
    return is_nullable(value) and bool(value.isna().any())


def overrides_ufuncs(value: Any) -> bool:
    ordinary = sys.modules["numpy"].ndarray.__array_ufunc__
    return getattr(type(value), "__array_ufunc__", None) not in (None, ordinary)


def bound_to(function: Callable[..., Any], keys: Sequence[Key], constants: dict[Key, Any]) -> Callable[..., Any]:
    """The function with its `constants` filled in, so that it takes only the arguments at `keys`.

    This is a closure that uses no global name, since Dask can then pickle it for a worker that lacks this package.
    """

    def bound(*operands: Any, **keywords: Any) -> Any:
        given = {**constants, **dict(zip(keys, operands, strict=True))}
        args = [given.pop(position) for position in range(sum(isinstance(key, int) for key in given))]
        return function(*args, **{str(key): value for key, value in given.items()}, **keywords)

    bound.__name__ = function.__name__
    return bound


def is_operand(value: Any, core: int, dtype: Any) -> bool:
    """Whether the loop goes through this value. Python's own numbers stay constants, and so keep out of promotion."""
    if isinstance(value, tuple) and dtype.names and not core:  # it is one struct
        return False
    return (
        isinstance(value, list | tuple | range)
        or is_masked(value)
        or overrides_ufuncs(value)
        or getattr(value, "ndim", 0) > core
    )


def listed_numbers(value: Any, dtypes: list[Any], what: str) -> Any:
    """A list as an array that one of `dtypes` takes. Python's numbers have no width, so they may become float32."""
    np = sys.modules["numpy"]
    array = np.asarray(value)
    narrower = [dtype for dtype in dtypes if dtype.kind in "fc" and np.can_cast(array.dtype, dtype, "same_kind")]
    has_integers = array.dtype.kind in "iu" and any(dtype.kind in "iu" for dtype in dtypes)
    if not narrower or has_integers or any(np.can_cast(array.dtype, dtype) for dtype in dtypes):
        return array
    widest = max(narrower, key=lambda dtype: (dtype.kind == "f", dtype.itemsize))
    with np.errstate(over="ignore"):
        rounded = array.astype(widest)
    if (np.isinf(rounded) & ~np.isinf(array)).any():
        raise OverflowError(f"{what} must fit {widest}")
    return rounded


class Call:
    """One call, split into the `operands` that the loop goes through, and a `function` that takes just those."""

    def __init__(
        self, function: Callable[..., Any], entry: Entry, inputs: dict[Key, Input], given: dict[Key, Any]
    ) -> None:
        self.entry, self.name = entry, function.__name__
        self.out = None if "out" in inputs else given.get("out")
        dtypes = dict(zip(entry.looped, entry.dtypes, strict=False))
        keys = [
            key
            for key, parameter in inputs.items()
            if parameter.core is not None and is_operand(given[key], parameter.core, dtypes[parameter])
        ]
        self.cores = [inputs[key].core or 0 for key in keys]
        self.structs = [dtypes[inputs[key]] if dtypes[inputs[key]].names else None for key in keys]
        self.names = [inputs[key].name for key in keys]
        self.operands = [given[key] for key in keys]
        self.function = bound_to(function, keys, {key: given[key] for key in inputs if key not in keys})

    @property
    def is_elementwise(self) -> bool:
        entry = self.entry
        has_cores = any(parameter.core for parameter in entry.looped) or any(entry.output_cores)
        return bool(entry.output_cores) and not has_cores and not entry.writes_in_place

    def arrays(self) -> list[Any]:
        return list(map(self._array, self.operands, self.names, self.structs))

    def _array(self, value: Any, name: str, struct: Any) -> Any:
        if is_lazy(value) or is_masked(value):
            return value
        if struct is None and isinstance(value, list | tuple | range):
            dtypes = [
                dtype
                for entry in ENTRIES[self.entry.name]
                for looped, dtype in zip(entry.looped, entry.dtypes, strict=False)
                if looped.name == name
            ]
            return listed_numbers(value, dtypes, f"{self.name}(): each element of {name}")
        return sys.modules["numpy"].asarray(value, struct if isinstance(value, list) else None)

    def refuse_out(self, kind: str) -> None:
        if self.out is not None:
            raise TypeError(f"{self.name}(): out cannot be used with {kind}")


def as_tuple(results: Any, count: int) -> tuple[Any, ...]:
    return (results,) if count == 1 else tuple(results)


def on_masked(call: Call) -> Any:
    """Calls the function on the elements that no operand masks. C never sees the others, which may hold anything."""
    np = sys.modules["numpy"]
    call.refuse_out("masked arrays")
    arrays = call.arrays()
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    mask = np.zeros(shape, bool)
    for array in filter(is_masked, arrays):
        own = np.ma.getmaskarray(array)  # for structs it has a flag for each field, and any one masks the element
        mask |= own.reshape(*own.shape, 1).view(bool).any(-1) if own.dtype.names else own
    shown = ~mask
    try:
        found = call.function(*(np.broadcast_to(np.ma.getdata(array), shape)[shown] for array in arrays))
    except Exception as error:  # its index counts only the elements that are shown

        def among_all(match: re.Match[str]) -> str:
            index = tuple(np.argwhere(shown)[int(match[1])].tolist())
            return f"(at index {index[0] if len(index) == 1 else index})"

        error.args = tuple(
            re.sub(r"\(at index (\d+)\)$", among_all, text) if isinstance(text, str) else text for text in error.args
        )
        raise
    results = []
    for values in as_tuple(found, len(call.entry.output_cores)):
        data = np.zeros(shape, values.dtype)
        data[shown] = values
        results.append(np.ma.MaskedArray(data, mask.copy()))
    return results[0] if len(results) == 1 else tuple(results)


def on_missing_values(call: Call) -> Any:
    """For pandas' nullable arrays. pandas itself would call C with whatever lies beneath a missing value."""
    np, pandas = sys.modules["numpy"], sys.modules["pandas"]
    call.refuse_out("missing values")
    call.operands = [
        np.ma.MaskedArray(
            value.to_numpy(value.dtype.numpy_dtype, na_value=value.dtype.numpy_dtype.type(0)), value.isna()
        )
        if is_nullable(value)
        else value
        for value in call.operands
    ]
    results = []
    for masked in as_tuple(on_masked(call), len(call.entry.output_cores)):
        data, kind = masked.data, masked.dtype.kind
        if kind in "biu":
            results.append(
                (pandas.arrays.BooleanArray if kind == "b" else pandas.arrays.IntegerArray)(data, masked.mask)
            )
        elif kind == "f":  # it has no float16
            results.append(pandas.arrays.FloatingArray(data.astype(np.promote_types(data.dtype, "f4")), masked.mask))
        else:
            results.append(as_objects(data).astype(object))
            results[-1][masked.mask] = pandas.NA
    return results[0] if len(results) == 1 else tuple(results)


def on_dask(call: Call) -> Any:
    """Gives lazy results, for which Dask later calls the function on each chunk."""
    np, dask = sys.modules["numpy"], sys.modules["dask.array"]
    call.refuse_out("Dask arrays")
    if call.entry.writes_in_place or not call.entry.output_cores:
        raise TypeError(
            f"{call.name}(): a Dask array needs a function that returns its results, and writes nothing in place"
        )
    if sum(hasattr(type(value), "reindex_like") for value in call.operands) > 1:
        raise TypeError(f"{call.name}(): beside a Dask array, labels are lost: align the others, and pass .to_numpy()")
    arrays = call.arrays()
    inputs = [[f"in{number}_{axis}" for axis in range(core)] for number, core in enumerate(call.cores)]
    outputs = [[f"out{number}_{axis}" for axis in range(core)] for number, core in enumerate(call.entry.output_cores)]

    # With no elements, C is not called, but the shapes are checked and the outputs made.
    empty = []
    for array, core in zip(arrays, call.cores, strict=True):
        lengths = array.shape[max(array.ndim - core, 0) :]
        if not all(isinstance(length, int | np.integer) for length in lengths):
            raise ValueError(
                f"{call.name}(): the last dimensions of a Dask array must be known: use compute_chunk_sizes()"
            )
        empty.append(np.zeros((0,) * (array.ndim >= core) + lengths, array.dtype))
    samples = as_tuple(call.function(*empty), len(outputs))
    sizes = {
        name: length
        for names, sample in zip(outputs, samples, strict=True)
        for name, length in zip(names, sample.shape[1:], strict=True)
    }
    if any(is_masked(getattr(array, "_meta", array)) for array in arrays):
        samples = tuple(map(np.ma.MaskedArray, samples))

    whole = [
        dask.asanyarray(array).rechunk(dict.fromkeys(range(array.ndim - core, array.ndim), -1))
        for array, core in zip(arrays, call.cores, strict=True)
    ]
    signature = "->".join(",".join(f"({','.join(names)})" for names in side) for side in (inputs, outputs))
    meta = samples[0] if len(samples) == 1 else samples
    return dask.apply_gufunc(call.function, signature, *whole, meta=meta, output_sizes=sizes, allow_rechunk=True)


def as_objects(result: Any) -> Any:
    """An array of structs as one of objects, since pandas has no structured dtypes."""
    np = sys.modules["numpy"]
    if not isinstance(result, np.ndarray) or not result.dtype.names:
        return result
    return np.fromiter(result.flat, object, result.size).reshape(result.shape)


class BoundUfunc:
    """A call in the guise of a ufunc, with the attributes that libraries read in their `__array_ufunc__`."""

    signature = identity = None

    def __init__(self, call: Call, is_for_pandas: bool) -> None:
        self.__name__ = f"{MODULE.__name__}.{call.name}"  # pandas takes a plain `add` for NumPy's
        self.nin, self.nout = len(call.operands), len(call.entry.output_cores)
        self.nargs = self.nin + self.nout
        self._function, self._is_for_pandas = call.function, is_for_pandas

    def __call__(self, *operands: Any, **keywords: Any) -> Any:
        results = self._function(*operands, **keywords)
        if not self._is_for_pandas:
            return results
        return as_objects(results) if self.nout == 1 else tuple(map(as_objects, results))


def through_protocol(call: Call, foreign: list[Any]) -> Any:
    """Offers the call to each `__array_ufunc__`, in NumPy's order: a subclass before its base, else left to right."""
    ufunc = BoundUfunc(call, all(type(value).__module__.startswith("pandas") for value in foreign))
    keywords = {} if call.out is None else {"out": call.out if isinstance(call.out, tuple) else (call.out,)}
    waiting = list({type(value): value for value in reversed(foreign)}.values())[::-1]  # the first of each type
    while waiting:
        first = next(a for a in waiting if not any(b is not a and isinstance(b, type(a)) for b in waiting))
        waiting = [value for value in waiting if value is not first]
        result = type(first).__array_ufunc__(first, ufunc, "__call__", *call.operands, **keywords)
        if result is not NotImplemented:
            return result
    names = " and ".join(dict.fromkeys(type(value).__name__ for value in foreign))
    raise TypeError(f"{call.name}(): {names} cannot apply this function: pass NumPy arrays")


def inputs_by_key(entry: Entry, given: dict[Key, Any]) -> dict[Key, Input] | None:
    """The parameter that each argument is for. None if the call cannot be meant for this overload."""
    known: dict[Key, Input] = {parameter.name: parameter for parameter in entry.inputs}
    known.update({position: parameter for position, parameter in enumerate(entry.inputs) if not parameter.keyword_only})
    inputs = {key: known[key] for key in given if key in known}
    has_out = "out" in given and "out" not in known and bool(entry.output_cores)
    if len(set(inputs.values())) != len(given) - has_out:  # an argument is unknown, or is given twice
        return None
    if any(parameter.is_required and parameter not in inputs.values() for parameter in entry.inputs):
        return None
    for key, parameter in inputs.items():
        if parameter.core is not None and isinstance(given[key], str | bytes | enum.Enum):  # no loop takes these
            return None
    return inputs


def call(name: str, owner: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Calls the function `name` of `owner`. Returns NotImplemented if the C++ wrapper is to make the call after all."""
    function, arguments = getattr(owner, name.rpartition(".")[2]), dict[Key, Any]([*enumerate(args), *kwargs.items()])
    candidates = [
        Call(function, entry, inputs, arguments)
        for entry in ENTRIES.get(name, ())
        if (inputs := inputs_by_key(entry, arguments)) is not None
    ]
    if not candidates:
        return NotImplemented
    given = max(candidates, key=lambda call: len(call.operands))  # the function itself still chooses the overload
    foreign = [value for value in given.operands if overrides_ufuncs(value) and not is_lazy(value)]
    if any(map(has_missing_values, given.operands)):
        if not given.is_elementwise:
            raise ValueError(f"{name}(): a missing value cannot be skipped here: use fillna() or dropna() first")
        if all(is_instance(value, "pandas.api.extensions", "ExtensionArray") for value in foreign):
            return on_missing_values(given)  # a Series aligns its labels first, and then comes back with its array
    if foreign and given.is_elementwise:
        return through_protocol(given, foreign)
    if any(map(is_lazy, given.operands)):
        return on_dask(given)
    if any(map(is_masked, given.operands)) and given.is_elementwise:
        return on_masked(given)
    return NotImplemented
