"""Lowering: from a function's `Signature` to the tree of its wrapper, and from a module to its C++ around the wrappers.

The work is done by *passes*. A pass is a name and up to three plain functions (see `Pass` in passes.py). This one would
count the calls of every function:

    def _count(wrapper: WrapperBuilder) -> None:
        wrapper.add(Stage.COMMIT, "calls++;")

    def _declare(out: ModuleBuilder) -> None:
        out.variables.append("long calls")

    COUNTING = Pass("Counting", lower=_count, finish=_declare)

order.py lists all the passes. They are in folders by subject:

    calls/       what every wrapper does: unpack, compute, allocate, call, return; and the GIL
    arrays/      the dimensions of arrays and lists, and the checks that keep C within their memory
    objects/     handles, callbacks, structs and memory that C returns: who frees what
    composites/  structs that are filled from other arguments, and descriptors
    loops/       `vectorize`
    cuda/        functions that run on a GPU
    module/      what a module has once: headers, classes, constants and build settings

Passes may use all of cwrap's internals and each other's helpers. A feature that needs neither is a plugin instead.
"""
