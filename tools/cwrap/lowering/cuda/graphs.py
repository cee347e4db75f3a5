"""CudaGraphs: the key `graph`. It refuses a promise that the function cannot keep, and a capture that it forbids.

What the key tells a framework is printed by its target: a tag on PyTorch's op, and a trait of XLA's handler.
"""

from __future__ import annotations

from cwrap.analysis.devices import DEFAULT_STREAM, other_streams
from cwrap.analysis.keys import GRAPH
from cwrap.analysis.replay import declared_graph, values_on_host
from cwrap.analysis.signature import Signature
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.tree.stages import Stage


def _check_replayable(signature: Signature) -> None:
    start, at = f"a graph cannot replay '{signature.name}'", signature.option.where(GRAPH)
    if DEFAULT_STREAM in other_streams(signature):
        hint = "give it a `cudaStream_t` argument, or add `sets_stream: true` if a hook hands `stream` over"
        raise Error(f"{start}, which works on the default stream", at, hint)
    if names := values_on_host(signature):
        hint = "make it an array on the GPU, or write `graph: false` for this function"
        raise Error(f"{start}, since '{names[0]}' is on the CPU", at, hint)


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    declared = declared_graph(signature)
    if declared:
        _check_replayable(signature)
    elif declared is False:
        wrapper.add(Stage.ACQUIRE, "call.refuse_capture();", signature.option.where(GRAPH))


CUDA_GRAPHS = Pass("CudaGraphs", keys=(GRAPH,), lower=_lower)
