"""Joins the layers: from a declaration file to generated files, and from those to a module.

The commands, `cwrap.load` and the setuptools build are all thin callers of these three steps:

    generation = Generation(Path("kernels.yaml"), target="cpython")    # generation.py reads and plans
    OutputFolder(Path("out"), [generation]).write()                    # folder.py writes the C++ and the stub
    built = build(generation, Path("work"))                            # building.py compiles and links them

The toolchain knows nothing of declarations, and generation runs no compiler. So whatever needs both lives here:

| subject                                   | files                                       |
| ----------------------------------------- | ------------------------------------------- |
| asking the compiler about headers         | adapting, splitting                         |
| tracing a compiler's error to its cause   | compiler_faults, compiler_blame             |
| checking what was compiled                | conversions, hidden_state, inspect_objects  |
| serving other build systems               | build_info, depfile                         |
"""
