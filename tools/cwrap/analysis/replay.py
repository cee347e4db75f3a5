"""Whether a CUDA graph can replay a call. A replay repeats only the work that was queued on the caller's stream."""

from __future__ import annotations

from cwrap.analysis.keys import GRAPH
from cwrap.analysis.offers import made_results
from cwrap.analysis.signature import Signature


def declared_graph(signature: Signature) -> bool | None:
    """The key `graph`. It is None if the declaration does not say, and for an overload on the CPU."""
    declared: bool | None = signature.option.get(GRAPH)
    return declared if signature.runs_on_gpu else None


def values_on_host(signature: Signature) -> list[str]:
    """The names of the arrays and results on the CPU, which a replay would neither read nor compute again."""
    arrays = (binding for binding in signature.bindings.values() if binding.item.array or binding.is_traced)
    names = [binding.name for binding in arrays if binding.is_given and not binding.is_on_gpu]
    return names + [result.name for result in made_results(signature) if result.device != "cuda"]
