"""Runs the compiler and the linker, and keeps their results so that the next build repeats only what has changed.

This package knows nothing of declarations. It is given C++ files and `BuildSettings`, and returns a module:

    compiler = Compiler(settings, abi3=False, wrappers_hold_kernels=False, toolkit=None)
    with cache.workspace(Path("kernels.yaml"), "cpython") as workspace:
        product = steps.build_module("kernels", [wrappers], compiler, workspace.folder, called={"axpy"}, runtime=None)
        binary = product.path.read_bytes()

It runs the tools itself, and not through ninja or make, because it decides what is out of date by the contents of files
and not by their times.

| subject                     | files                                                                        |
| --------------------------- | ---------------------------------------------------------------------------- |
| what to run                 | environment, platforms, compiler, cuda, gpus, dependencies                   |
| running it                  | steps (start here), precompiled, probing, running, progress                  |
| knowing what is out of date | stamps, searches                                                             |
| the per-user cache          | cache, eviction, importing, files                                            |
| explaining a failure        | diagnostics, diagnostic_blocks, symbols, try_loading                         |
| reading object files        | object_files, elf, state, constant_tables                                    |
"""
