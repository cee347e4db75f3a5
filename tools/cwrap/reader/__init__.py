"""Reads `.yaml` and `.cwrap` files into the model, and reports each fault at its line and column.

Reading has two steps, because a file names the plugins whose keys it may use:

    documents = read_documents(Path("kernels.yaml"), report)   # follows `extends`; no key has a meaning yet
    ...                                                        # the caller loads `documents.plugins`
    module = build_module(documents, table_of_keys, report)    # checks every key, and gives it its type

| file | job |
| --- | --- |
| `sources.py` | turns a file into text |
| `blocks.py` | splits a .cwrap file into C++ and YAML |
| `tree.py` | parses YAML into a tree in which every node knows its location |
| `traps.py` | refuses C++ that YAML has silently cut or folded |
| `documents.py` | the first step |
| `modules.py`, `functions.py`, `arguments.py`, `values.py` | the second step, from the module down to one value |
| `edits.py` | puts what a plugin adds or changes through the same checks |
"""
