"""The functions of math.h that C++ overloads, and macros that give them C's meaning there.

In C, `exp(x)` of a float computes a double. In C++ it computes a float, and so overflows at 89. A C header's inline
functions are compiled as C++, so that loops can inline them. While it is read, a macro converts the arguments as C's
prototype would. Where the macro cannot compile, the build falls back on compiling the header as C.
"""

from __future__ import annotations

from collections.abc import Iterable

# For each function, its parameters. Those named x, y and z are doubles in C.
_PARAMETERS = {
    name: parameters
    for parameters, names in (
        ("x", "acos asin atan cos sin tan acosh asinh atanh cosh sinh tanh exp exp2 expm1 log log10 log1p log2 logb"),
        ("x", "ilogb cbrt fabs sqrt erf erfc lgamma tgamma ceil floor nearbyint rint lrint llrint round lround"),
        ("x", "llround trunc"),
        ("xy", "atan2 pow hypot fmod remainder copysign nextafter fdim fmax fmin"),
        ("xn", "frexp ldexp modf nexttoward scalbn scalbln"),
        ("xyn", "remquo"),
        ("xyz", "fma"),
    )
    for name in names.split()
}
NAMES = frozenset({*_PARAMETERS, "abs"})


def _macro(name: str) -> str:
    if name == "abs":  # only the C compiler may cut off a fraction, in case the header is C++ after all
        return "#define abs(n) (abs)((n) | 0)  // C's abs takes an integer: for a real number, write fabs"
    parameters = _PARAMETERS[name]
    arguments = [parameter if parameter == "n" else f"static_cast<double>({parameter})" for parameter in parameters]
    return f"#define {name}({', '.join(parameters)}) ({name})({', '.join(arguments)})"


def defines(names: Iterable[str]) -> list[str]:
    return [_macro(name) for name in names]


def undefines(names: Iterable[str]) -> list[str]:
    return [f"#undef {name}" for name in names]
