"""A library of random functions, and the source that binds it with each tool."""

import json
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

DTYPES = {"float": "float32", "double": "float64", "int32_t": "int32", "int64_t": "int64"}
SAMPLES = {"int32_t": -2, "int64_t": 11, "uint32_t": 300, "float": 1.5, "double": 0.125, "bool": True}


class Function(NamedTuple):
    """Its kernel adds up the scalars and the last element of each array."""

    name: str
    arrays: dict[str, str]  # C types, by parameter name
    scalars: dict[str, str]

    def spell(self, array: str, scalar: str) -> list[str]:
        """Each parameter through the template for its kind, which may use {name} and {type}."""
        kinds = (array, self.arrays), (scalar, self.scalars)
        return [template.format(name=name, type=type) for template, kind in kinds for name, type in kind.items()]

    def listed(self, array: str, scalar: str = "{type} {name}") -> str:
        return ", ".join(self.spell(array, scalar))

    def prototype(self) -> str:
        return f"double kernel_{self.name}({self.listed('const {type}* {name}')}, int64_t n)"

    def call(self, pointer: str, length: str) -> str:
        return f"kernel_{self.name}({self.listed(pointer, '{name}')}, {length})"


def random_functions(count: int, seed: int) -> list[Function]:
    generator = random.Random(seed)

    def parameters(names: str, types: list[str]) -> dict[str, str]:
        return {name: generator.choice(types) for name in names[: generator.randint(1, len(names))]}

    return [Function(f"f{i}", parameters("xy", [*DTYPES]), parameters("abcd", [*SAMPLES])) for i in range(count)]


def header(functions: Sequence[Function]) -> Iterator[str]:
    yield '#include <stdbool.h>\n#include <stdint.h>\n#ifdef __cplusplus\nextern "C" {\n#endif'
    yield from (f"{function.prototype()};" for function in functions)
    yield "#ifdef __cplusplus\n}\n#endif"


def kernels(functions: Sequence[Function]) -> Iterator[str]:
    yield '#include "library.h"'
    for function in functions:
        terms = function.spell("(double){name}[n - 1]", "{name}")
        yield f"{function.prototype()} {{ return {' + '.join(terms)}; }}"


def floor(module: str, functions: Sequence[Function]) -> Iterator[str]:
    yield '#include "floor.h"\n#include "library.h"'
    for function in functions:
        letters = "".join([*function.arrays, *function.scalars])
        yield f'FUNCTION({function.name}, "{letters}") {{'
        yield from function.spell("  Vector {name};", "  {type} {name};")
        for name, type in function.arrays.items():
            yield f"  if (!read_vector(args[{letters.index(name)}], {DTYPES[type].upper()}, &{name})) return NULL;"
        for name, type in function.scalars.items():
            yield f"  if (!read_{type}(args[{letters.index(name)}], &{name})) return NULL;"
        if "y" in function.arrays:
            yield "  if (!same_length(x, y)) return NULL;"
        yield f"  return PyFloat_FromDouble({function.call('{name}.data', 'x.length')});\n}}"
    yield f"MODULE({module}, {', '.join(f'ENTRY({function.name})' for function in functions)})"


def cwrap(module: str, functions: Sequence[Function]) -> Iterator[str]:
    yield f"module: {module}\nheaders: [library.h]\ndefaults: {{return: double, release_gil: false}}\nfunctions:"
    for function in functions:
        arguments = [*function.spell("const {type} {name}[n]", "{type} {name}"), "int64_t n"]
        yield f"  - name: {function.name}\n    cname: kernel_{function.name}\n    arguments: {json.dumps(arguments)}"


def _definitions(tool: str, module: str, functions: Sequence[Function], check_rank: bool) -> Iterator[str]:
    """What nanobind and pybind11 spell alike. The throw is out of line, to keep it out of every wrapper."""
    yield f'#include "library.h"\nusing {tool}::arg;'
    yield f'[[noreturn, gnu::noinline]] static void wrong_shape() {{ throw {tool}::value_error("wrong shape"); }}'
    yield f"{module} {{"
    for function in functions:
        yield f'  m.def("{function.name}", []({function.listed("const Vector<{type}>& {name}")}) {{'
        if check_rank:
            yield from (f"    if ({name}.ndim() != 1) wrong_shape();" for name in function.arrays)
        if "y" in function.arrays:
            yield "    if (x.shape(0) != y.shape(0)) wrong_shape();"
        yield f"    return {function.call('{name}.data()', 'x.shape(0)')};"
        yield "  }, " + function.listed('arg("{name}").noconvert()', 'arg("{name}")') + ");"
    yield "}"


def nanobind(module: str, functions: Sequence[Function]) -> Iterator[str]:
    yield "#include <nanobind/nanobind.h>\n#include <nanobind/ndarray.h>\nnamespace nb = nanobind;"
    yield "template <class T> using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;"
    yield from _definitions("nb", f"NB_MODULE({module}, m)", functions, check_rank=False)


def pybind11(module: str, functions: Sequence[Function]) -> Iterator[str]:
    yield "#include <pybind11/numpy.h>\nnamespace py = pybind11;"
    yield "template <class T> using Vector = py::array_t<T, py::array::c_style>;"
    yield from _definitions("py", f"PYBIND11_MODULE({module}, m)", functions, check_rank=True)


def cython(module: str, functions: Sequence[Function]) -> Iterator[str]:
    yield "from libc.stdint cimport int32_t, int64_t, uint32_t"
    yield 'cdef extern from "library.h":\n    ctypedef bint bool'
    yield from (f"    {function.prototype()}" for function in functions)
    for function in functions:
        yield f"def {function.name}({function.listed('const {type}[::1] {name} not None')}):"
        if "y" in function.arrays:
            yield '    if x.shape[0] != y.shape[0]:\n        raise ValueError("wrong shape")'
        yield f"    return {function.call('&{name}[0]', 'x.shape[0]')}"
