"""Bridges the differences between C and C++. The wrappers are C++, but most headers are written in C.

Some headers are valid in both languages, yet mean something else in C++: `exp(x)` of a float overflows sooner there.
`c_math.py` has the macros that keep C's meaning.

Other headers only C accepts. A build has the C compiler preprocess them, and `translation.py` writes two files:

    static inline int twice(int new) { return 2 * new; }          // the header

    typedef int cwrap_type_twice(int new_);                       // the C++ that stands in for it
    extern cwrap_type_twice* const cwrap_c_twice;

    __typeof__(twice)* const cwrap_c_twice = &twice;              // the C file, which includes the real header

| file | its step in a translation |
| --- | --- |
| `preprocessed.py` | separates the library's code and macros from the standard headers |
| `tokens.py`, `declarations.py` | parse that code, as far as respelling needs |
| `respelling.py` | rewrites one declaration for C++ |
| `layouts.py` | lists the sizes and offsets on which both languages must agree |
"""
