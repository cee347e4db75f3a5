"""An eager call with JAX's own arrays and plain numbers, for which jit's cache can remember all the checks."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax

from .jax_devices import defaults_to_gpu, is_on_gpu
from .overloads import Overload

ARRAY = (None, None)  # in a key, where a number has its type and value
MOST_KEYS = 256
CONSTANTS = (int, bool, str, type(None))


@functools.cache
def is_concrete_array(kind: type) -> bool:
    return issubclass(kind, jax.Array) and not issubclass(kind, jax.core.Tracer)


def places_of_arrays(overloads: Sequence[Overload]) -> dict[int | str, bool]:
    """By position and by name: whether all overloads take an array there. Where they differ, there is no entry."""
    kinds: dict[int | str, set[bool]] = {}
    for overload in overloads:
        for position, each in enumerate(overload.parameters):
            for place in (position, each.name):
                kinds.setdefault(place, set()).add(each.kind == "array")
    return {place: found.pop() for place, found in kinds.items() if len(found) == 1}


def with_shortcut(
    entry: Callable[..., Any], overloads: Sequence[Overload], explain: Callable[[Exception], None]
) -> Callable[..., Any]:
    """`explain` raises a better error for that of a kernel."""
    if any(set(each.returns) - {result.name for result in each.results} for each in overloads):
        return entry  # jit would make an array of an argument that comes back
    takes_array, devices = places_of_arrays(overloads), {each.on_gpu for each in overloads}

    @functools.lru_cache(MOST_KEYS)
    def compiled(names: tuple[str, ...], *key: tuple[Any, Any]) -> Any:
        def call(*arrays: Any) -> Any:
            remaining = iter(arrays)
            values = [
                next(remaining) if kind is None else float.fromhex(value) if kind is float else value
                for kind, value in key
            ]
            count = len(values) - len(names)
            return entry(*values[:count], **dict(zip(names, values[count:], strict=True)))

        call.__name__ = call.__qualname__ = overloads[0].name
        return jax.jit(call, inline=True)

    def shortcut(*args: Any, **kwargs: Any) -> Any:
        key: list[tuple[Any, Any]] = []
        arrays = []
        given: list[tuple[Any, Any]] = [*enumerate(args), *kwargs.items()]
        for place, value in given:
            kind: Any = type(value)
            is_array = takes_array.get(place)
            if is_array and is_concrete_array(kind):
                key.append(ARRAY)
                arrays.append(value)
            elif value is None or (is_array is False and (kind in CONSTANTS or isinstance(value, enum.Enum))):
                key.append((kind, value))
            elif is_array is False and kind is float:
                key.append((float, value.hex()))  # which tells 0.0 from -0.0
            else:
                return entry(*args, **kwargs)
        on_gpu = defaults_to_gpu()  # under jit, nothing could tell that an array is elsewhere
        if on_gpu not in devices or (True in devices and any(is_on_gpu(each) != on_gpu for each in arrays)):
            return entry(*args, **kwargs)
        try:
            return compiled(tuple(kwargs), *key)(*arrays)
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            explain(error)
            raise

    return shortcut
