"""Reads what a header states, with libclang and the build's own compiler.

    void fill(int n, double x[n]) __attribute__((nonnull));

becomes a `Prototype` whose parameter `x` has the shape `[n]` and is not nullable. No parameter's meaning is guessed
from its name here.

| file | job |
| --- | --- |
| `locating.py`, `parser.py` | find the header, and parse it |
| `contents.py`, `comments.py` | which declarations are the library's, and the comment of each |
| `functions.py`, `attributes.py` | a function's prototype, with what its attributes and Doxygen marks add |
| `types.py`, `value_types.py`, `clang_types.py` | how a declaration would take each C type |
| `structs.py` | the members of a struct that holds pointers |
| `constants.py` | the macros and enumerators that are constants |
| `bodies.py`, `linking.py` | what the library's sources do through a pointer, and which functions it lacks |
"""
