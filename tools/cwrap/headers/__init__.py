"""What a module's C headers, sources and `code` contain.

A declaration does not say everything that its wrapper depends on. Does `fast.h` need `extern "C"`? Is `BLOCK` a macro?
Does the header keep a `static` variable, or call `exp` on a float? This package answers such questions:

    headers = ModuleHeaders(ModuleInputs(header_names=["fast.h"], folders=[Path("csrc")]))
    headers.describe("fast.h", sources=[]).needs_c_linkage   # True, if fast.h has no `extern "C"` of its own

It runs no compiler, because generation must give the same text on a machine that has none, or has no CUDA toolkit. So
it cannot know the macros of the compiler or of CFLAGS, and it reads code in two ways:

- A search for a danger, such as state or a call of `exp`, covers every branch of every `#if` (`files.py`).
- A finding that would switch a protection off, such as "this is C++", counts only in the branches that the
  preprocessor is known to take (`preprocessor.py`).

| file | job |
| --- | --- |
| `contents.py` | `ModuleHeaders`, which the `headers` key asks |
| `files.py` | finds and reads files, and lists all that one may include |
| `preprocessor.py`, `macros.py` | which code is compiled, under which conditions |
| `signs.py` | searches of code for C++, variables and macros |
| `math_calls.py` | the calls of math.h that must keep C's meaning |
| `c_names.py`, `own_code.py` | what kind of thing a name is |
| `device_code.py`, `kernels.py` | which headers need CUDA, and which file has a kernel |
"""
