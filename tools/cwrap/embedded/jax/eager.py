"""The quick route of an eager call with JAX's own arrays and plain Python values.

Choosing an overload and checking the arguments takes far longer than a small kernel. Their outcome depends only on the
arrays' types and the other values. So the whole call is jitted once for each set of those values, and jit's own cache
remembers the checks. Any other call takes the general route.
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ..shared.plan import Overload
from .devices import defaults_to_gpu, is_on_gpu

# A call's key has a pair for each argument: its type and its value, or ARRAY.
ARRAY = (None, None)
MOST_KEYS = 256  # that one function keeps a jitted call for
CONSTANTS = (int, bool, str, type(None))
CONSTANT_CLASSES = (enum.Enum, np.dtype, type)  # the last two are for a `dtype` argument


@functools.cache
def is_concrete_array(kind: type) -> bool:
    return issubclass(kind, jax.Array) and not issubclass(kind, jax.core.Tracer)


def places_of_arrays(overloads: Sequence[Overload]) -> dict[int | str, bool]:
    """By position and by name: whether all overloads take an array there. Where they differ, there is no entry."""
    kinds: dict[int | str, set[bool]] = {}
    for overload in overloads:
        for position, parameter in enumerate(overload.parameters):
            for place in (position, parameter.name):
                kinds.setdefault(place, set()).add(parameter.kind == "array")
    return {place: found.pop() for place, found in kinds.items() if len(found) == 1}


def with_eager_route(
    general: Callable[..., Any], overloads: Sequence[Overload], raise_kernel_error: Callable[[Exception], None]
) -> Callable[..., Any]:
    """The function `general`, with the quick route before it."""
    if any(set(overload.returns) - {result.name for result in overload.results} for overload in overloads):
        return general  # jit would make an array of an argument that comes back
    takes_array, devices = places_of_arrays(overloads), {overload.on_gpu for overload in overloads}

    @functools.lru_cache(MOST_KEYS)
    def compiled(names: tuple[str, ...], *key: tuple[Any, Any]) -> Any:
        """The call as a jitted function of its arrays. The last entries of `key` are for the keywords in `names`."""

        def call(*arrays: Any) -> Any:
            remaining = iter(arrays)
            values = []
            for kind, value in key:
                if kind is None:
                    value = next(remaining)
                values.append(float.fromhex(value) if kind is float else value)
            count = len(values) - len(names)
            return general(*values[:count], **dict(zip(names, values[count:], strict=True)))

        call.__name__ = call.__qualname__ = overloads[0].name
        return jax.jit(call, inline=True)

    def call_eagerly(*args: Any, **kwargs: Any) -> Any:
        key: list[tuple[Any, Any]] = []
        arrays = []
        given: list[tuple[Any, Any]] = [*enumerate(args), *kwargs.items()]
        for place, value in given:
            kind: Any = type(value)
            is_array = takes_array.get(place)
            if is_array and is_concrete_array(kind):
                key.append(ARRAY)
                arrays.append(value)
            elif value is None or (is_array is False and (kind in CONSTANTS or isinstance(value, CONSTANT_CLASSES))):
                key.append((kind, value))
            elif is_array is False and kind is float:
                key.append((float, value.hex()))  # which tells 0.0 from -0.0
            else:
                return general(*args, **kwargs)
        # Under jit, nothing could tell that an array is not on the default device, so that is asked here.
        on_gpu = defaults_to_gpu()
        if on_gpu not in devices or (True in devices and any(is_on_gpu(array) != on_gpu for array in arrays)):
            return general(*args, **kwargs)
        try:
            return compiled(tuple(kwargs), *key)(*arrays)
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            raise_kernel_error(error)
            raise

    return call_eagerly
