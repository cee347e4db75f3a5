"""The Python of a `jax` module: from a call with Python's values to a custom call in XLA.

`registry.py` leads a call through the other files, from the outside in:

    eager.py       a call with JAX's own arrays goes straight to a jitted copy of all the steps below
    choosing.py    chooses the overload, with `devices.py` for the CPU or a GPU
    arguments.py   makes operands of arrays, and attributes of scalars
    gradients.py   jax.custom_vjp, from the function's `backward`
    batching.py    jax.custom_batching.custom_vmap, and `sharding.py` for several devices
    ffi.py         jax.ffi.ffi_call

`wide.py` keeps 64-bit numbers exact while `jax_enable_x64` is off. `effects.py`, `control_flow.py` and `hoisting.py`
make sure that a `stateful` function is called as often as plain Python would call it.
"""
