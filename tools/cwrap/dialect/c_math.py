"""The functions of math.h that C++ overloads, and macros that give them C's meaning there.

In C, `exp(x)` of a float computes a double. In C++ it computes a float, and so overflows at 89. A C header's inline
functions are compiled as C++, so that loops can inline them. While the header is read, a macro converts the arguments
as C's prototype would. Where the macro cannot compile, the build falls back on compiling the header as C.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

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


class MathCall(NamedTuple):
    """A function of math.h that a C header calls."""

    name: str
    is_parenthesised: bool = False  # some call is spelled `(exp)(x)`, which a macro with parameters does not see


def _macro(call: MathCall) -> str:
    """The `#define` that converts a call's arguments as C's prototype would."""
    name = call.name
    if name == "abs":  # only the C compiler may cut off a fraction, in case the header is C++ after all
        parameters, arguments = "n", ["(n) | 0"]
        remark = "  // C's abs takes an integer: for a real number, write fabs"
    else:
        parameters, remark = _PARAMETERS[name], ""
        arguments = [parameter if parameter == "n" else f"static_cast<double>({parameter})" for parameter in parameters]
    body = f"({name})({', '.join(arguments)})"
    if call.is_parenthesised:
        lambda_parameters = ", ".join(f"auto {parameter}" for parameter in parameters)
        return f"#define {name} ([]({lambda_parameters}) {{ return {body}; }}){remark}"
    return f"#define {name}({', '.join(parameters)}) {body}{remark}"


def defines(calls: Iterable[MathCall]) -> list[str]:
    """The lines that give these functions C's meaning."""
    return [_macro(call) for call in calls]


def undefines(calls: Iterable[MathCall]) -> list[str]:
    """The lines that give them C++'s meaning back."""
    return [f"#undef {call.name}" for call in calls]
