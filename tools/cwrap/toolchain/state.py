"""Finds the state that compiled code keeps between calls, and tells the user's from cwrap's and the compiler's.

The object file decides, and not the source's text: it has every variable, whichever macro or header made it.
"""

from __future__ import annotations

import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from cwrap.toolchain.object_files import Symbol, symbols_of, users_of
from cwrap.toolchain.running import run_tool

# In a mangled name, what precedes the outermost namespace or function: `Z` for a local, `N` for a scope, and so on.
_START = r"_Z(?:GR)?Z*N?[KVRO]*L?"
_OF_CWRAP = re.compile(rf"{_START}(?:5cwrap|\d+cwrap_)|cwrap_")
_OF_A_LIBRARY = re.compile(rf"{_START}(?:S[tabsiod]|9__gnu_cxx|8pybind11|4cuda|6thrust|3cub)")
_OF_THE_COMPILER = re.compile(
    r"_Z(?:GV|T[ISV])"  # a variable's guard, a vtable, or type information
    r"|\.(?!_anon_|compoundliteral)"  # any local label, except the storage of a user's compound literal
    r"|DW\.ref\.|__+(?:odr_)?[a-z]+san[_.]|__(?:gcov|gnu_lto|prof|covrec|llvm_|sancov|unnamed_|tls_guard|dso_handle|emutls_t)"
)
# nvcc registers each kernel through variables of its own, and CUB brings those of NVIDIA's profiler.
_OF_NVCC = re.compile(r"(?:^|\d)(?:__|_INTERNAL_)|[nN]vtx")
_IN_A_WRAPPER = re.compile(r"\dwrap_")  # cwrap's templates may inline a wrapper's lambda, and so a kernel
_RANDOM_NUMBERS = re.compile(
    r"s?rand(?:om)?|[dlms]rand48|seed48|lcong48|(?:init|set)state|arc4random(?:_buf|_uniform)?|get(?:random|entropy)"
    r"|rand_s|_ZNSt(?:3__1)?13random_device.*"
)
_CLOCK = re.compile(
    r"_*(?:time|clock|clock_gettime|gettimeofday|timespec_get|ftime|times)(?:64)?|getrusage|omp_get_wtime"
    r"|mach_absolute_time|QueryPerformanceCounter|_ZNSt(?:3__1)?6chrono.*3nowEv"
)
_RUNTIME_CLOCK = re.compile(r"clock_gettime|.*steady_clock.*")  # see core/system.h


def _is_users(name: str, is_cuda: bool) -> bool:
    """Whether a symbol is the user's, and not that of cwrap, a well-known library or the compiler."""
    patterns = (_OF_CWRAP, _OF_A_LIBRARY, _OF_THE_COMPILER)
    return not any(pattern.match(name) for pattern in patterns) and not (is_cuda and _OF_NVCC.search(name))


def users_symbols(path: Path, is_cuda: bool = False) -> list[Symbol]:
    """The symbols that the user's code defines in an object file."""
    return [symbol for symbol in symbols_of(path) if symbol.is_defined and _is_users(symbol.name, is_cuda)]


def variables_in(path: Path, generated: Collection[str], is_cuda: bool) -> Iterator[str]:
    """Yields the user's writable variables. `generated` names those of cwrap's that look like the user's."""
    ours = {spelling for name in generated for spelling in (name, f"_ZL{len(name)}{name}")}
    for symbol in users_symbols(path, is_cuda):
        if symbol.is_writable and symbol.name.partition(".")[0] not in ours:
            yield symbol.name


def may_be_computed_constant(name: str, symbols: Collection[str]) -> bool:
    """Whether a writable variable may really be a constant that C++ computes when the module loads.

    That takes initialising code, which shows among `symbols`, the symbols of the same object file.
    """
    if name.startswith("_ZZ"):  # A function's static variable has a guard if code initialises it.
        return f"_ZGV{name[2:]}" in symbols
    return name.startswith("_Z") and any(symbol.startswith(("_GLOBAL__sub_I", "__cxx_global")) for symbol in symbols)


def is_named(symbol: str, names: Iterable[str]) -> bool:
    """Whether the last part of a mangled symbol, without its namespace or function, is one of `names`."""
    return any(re.search(rf"{len(name)}{re.escape(name)}(?:B\d\w+?)?E?(?:_\d+)?$", symbol) for name in names)


def _only_cwrap_calls(path: Path, name: str) -> bool:
    """Whether all calls of a clock come from cwrap's runtime, whose timing changes no result."""
    users = users_of(path, name) if _RUNTIME_CLOCK.fullmatch(name) else {""}
    return users is None or all(_OF_CWRAP.match(user) and not _IN_A_WRAPPER.search(user) for user in users)


def impure_calls_in(path: Path, has_runtime: bool) -> Iterator[str]:
    """Yields the functions for random numbers or for the time that the user's code calls.

    `has_runtime` says that the object file also holds cwrap's runtime, which reads the clock itself.
    """
    for symbol in symbols_of(path):
        is_impure = not symbol.is_defined and (_RANDOM_NUMBERS.fullmatch(symbol.name) or _CLOCK.fullmatch(symbol.name))
        if is_impure and not (has_runtime and _only_cwrap_calls(path, symbol.name)):
            yield symbol.name


def readable(name: str) -> str:
    """Turns a symbol into the name that the source has.

    It demangles C++. In C, GCC adds a number to the name of a static variable in a function, as in `count.0`.
    """
    name = re.sub(r"^__emutls_v\.|(?:\.(?:\d+|b))+$", "", name)
    if name.startswith("_Z") and shutil.which("c++filt"):
        return run_tool(["c++filt", "-n", name]).out.strip() or name
    return name
