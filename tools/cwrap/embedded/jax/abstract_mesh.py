"""Says what to do when JAX refuses to lower a `batched` function for an AbstractMesh.

On an Auto mesh such a function uses `custom_partitioning`, which needs real devices. JAX's refusal names neither the
function nor a remedy. While tracing, an abstract mesh looks just like a real one, and JAX refuses before it calls any
rule of ours. So the only place to say more is around `Traced.lower`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
from jax.extend.core import jaxprs_in_params

_REMEDY = (
    "give the mesh AxisType.Explicit, call the function inside jax.shard_map, or lower for a Mesh of devices. "
    "jax.export also works, and gathers the rows"
)


def explain_refusal_of_abstract_mesh(partition: Callable[..., Any], function: str) -> None:
    """`partition` is the callback of a custom_partitioning that serves `function`."""
    vars(partition)["cwrap_function"] = function
    # One wrapper serves all the modules in a process.
    if not vars(jax.ffi).get("_cwrap_explains_lowering"):
        vars(jax.ffi)["_cwrap_explains_lowering"] = True
        _wrap_lower()


def _wrap_lower() -> None:
    lower = jax.stages.Traced.lower

    @functools.wraps(lower)
    def lower_or_explain(traced: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return lower(traced, *args, **kwargs)
        except ValueError as error:
            is_refusal = "AbstractMesh cannot be used" in str(error)
            if is_refusal and (function := next(_partitioned_functions(traced.jaxpr), None)):
                problem = f"{function}() is split by rows, and on an Auto mesh that needs devices, not an AbstractMesh"
                raise ValueError(f"{problem}: {_REMEDY}") from error
            raise

    jax.stages.Traced.lower = lower_or_explain


def _partitioned_functions(jaxpr: Any) -> Iterator[str]:
    for equation in jaxpr.eqns:
        if function := getattr(equation.params.get("partition"), "cwrap_function", None):
            yield function
        for inner in jaxprs_in_params(equation.params):
            yield from _partitioned_functions(inner)
