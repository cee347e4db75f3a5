"""The Python of a `torch` module: it registers each function as an op, and makes the Python function that calls it.

A call takes one of two routes. Both end in PyTorch's dispatcher, so modes and the profiler see the op either way.

    kernels.softmax(x)
      |-- fast route     fast_route.py, fast_autograd.py    plain tensors and numbers, outside any transform or tracer
      `-- general route  registry.py, arguments.py          all else, and all that torch.compile traces

The general route chooses an overload, converts the arguments, and calls `torch.ops.kernels.softmax`. `ops.py` gives
that op its C++ kernel and its fake one, and these files give it the kernels that run before those:

    autocast.py    casts the inputs inside torch.autocast
    autograd.py    records the call, and `gradients.py` later calls its `backward`
    snapshots.py   copies what is written in place, if that `backward` reads it
    vmap.py        maps it over an axis
    effects.py     keeps a `stateful` op in its order in a compiled graph
"""
