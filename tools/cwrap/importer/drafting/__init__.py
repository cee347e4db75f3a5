"""Turns a prototype and the rules' answers into an entry of `functions`, or into questions.

For `double sum(const double* x, int n)`, the answer `shape: "[n]"` gives the argument `const double x[n]`. Without an
answer it is `const double x[?]`, and there is a `Question` that suggests `[n]`.

| file | job |
| --- | --- |
| `functions.py` | drafts one function, from the parts below |
| `arguments.py`, `pointers.py`, `results.py` | draft each parameter, and the result |
| `open_types.py` | asks about the handles and callbacks that have no entry of `types` |
| `composites.py` | drafts a parameter whose struct the wrapper fills |
| `open_structs.py`, `struct_entries.py` | ask about the structs that hold pointers, and write what they suggest |
| `unmade_handles.py` | asks about a handle that no function gives to Python |
| `doubts.py` | asks about what is still unsafe once every argument is drafted, such as an unchecked length |
| `hints.py`, `member_hints.py` | guess from names, to decide what to ask and what to suggest |
| `questions.py` | merges equal questions, and puts the most useful first |
"""
