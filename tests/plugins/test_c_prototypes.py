"""`signature.c_prototype` is C's view of a call."""

import pytest

import cwrap
from support import KERNELS, ROOT, run, write


class Collector(cwrap.Plugin):
    def process_module(self, module, out):
        self.signatures = out.signatures


def signatures_of(path, folder, **keywords):
    collector = Collector()
    cwrap.generate(path, folder / "out", plugins=[collector], **keywords)
    return collector.signatures


@pytest.mark.parametrize("target", ["cpython", "jax", "torch"])
def test_the_reference_kernels_agree_with_their_header(tmp_path, target):
    """C refuses a second prototype that differs from the first."""
    header = ROOT / "csrc/kernels.h"
    signatures = signatures_of(KERNELS, tmp_path, target=target)
    on_cpu = [found.c_prototype for found in signatures if all(p.device != "cuda" for p in found.parameters)]
    on_cpu = [found for found in on_cpu if "<" not in found.name and found.name != "mxfp4_quantize"]  # C++ has the rest
    assert len({prototype.name for prototype in on_cpu}) == 11
    lines = [f'#include "{header}"']
    for prototype in on_cpu:
        declared = str(prototype).replace("int window", "int64_t window")  # the declaration takes less than C could
        lines += [f'_Static_assert(sizeof(&{prototype.name}), "the header has it");', f"{declared};"]
    run("cc", "-fsyntax-only", write(tmp_path, {"check.c": "\n".join(lines)}))


TYPES = """
types:
  Thing*: {handle: Thing, free: thing_free}
  Rate: {callback: "float(double t, const double y[2])"}
  point: {struct: [double x, double y]}
  Span: {array: {data: $view.data, size: $view.size}}
"""


@pytest.mark.parametrize(
    ("keys", "prototype"),
    [
        ("return: double", "double f(void)"),
        ("cname: g_$dtype, dtypes: [complex64], return: real_part, arguments: [real z]", "float g_complex64(float _Complex z)"),
        ("arguments: [int n, 'const float32 x[n][3]', {arg: 'uint8 y[n]', output: true}]", "void f(int n, const float* x, uint8_t* y)"),
        ("arguments: [{arg: int* count, output: true}, {arg: int unused, pass: false}]", "void f(int* count)"),
        ("arguments: [{arg: int i, pass: arg_i + 1}, {arg: long twice, value: 2 * i}]", "void f(int i, long twice)"),
        ("arguments: [CONSTANT 1, CONSTANT 0.5f, CONSTANT NULL, 'CONSTANT (short)LIMIT']", "void f(int arg0, float arg1, void* arg2, short arg3)"),
        ("arguments: [CONSTANT LIMIT]", "void f(typeof(LIMIT) arg0)"),
        ("arguments: [double x, argument 0]", "void f(double x, double x_2)"),
        ("arguments: [{arg: char trans, if_true: \"'T'\", if_false: \"'N'\"}]", "void f(char trans)"),
        ("arguments: [int k, {arg: const char* names, list: k}]", "void f(int k, const char** names)"),
        ("arguments: [int k, int n, {arg: 'const float rows[n]', list: k}]", "void f(int k, int n, const float** rows)"),
        ("return: point, arguments: [Thing* thing, const point* at]", "point f(Thing* thing, const point* at)"),
        ("convention: fortran, arguments: [char uplo, int n, 'double a[n]']", "void f_(char* uplo, int* n, double* a, size_t uplo_length)"),
        ("arguments: [CONSTANT 1L, CONSTANT 1u, CONSTANT 0xFFull, {arg: int j, pass: (long)arg_j}]", "void f(long arg0, unsigned int arg1, unsigned long long arg2, long j)"),
        ("arguments: [{arg: bool t, if_true: Trans, if_false: NoTrans}]", "void f(typeof(Trans) t)"),
        ("arguments: ['const bfloat16 x[2]', 'float8_e5m2 y[2]', 'int4 w[2]']", "void f(const uint16_t* x, uint8_t* y, uint8_t* w)"),
        ("cast_const: true, arguments: ['const double x[3]']", "void f(double* x)"),
        ("arguments: [int k, {arg: int64_t sizes, list: k}]", "void f(int k, const int64_t* sizes)"),
        ("arguments: [{arg: const Params* p, fields: [int n, 'const float x[n]']}, int k]", "void f(const Params* p, int k)"),
        ("arguments: [{arg: 'const float x[n]', as: const Span*}, {arg: 'float y[n]', as: Span}]", "void f(const Span* x, Span y)"),
        ("arguments: [Rate rate]", "void f(float (*rate)(double, const double*))"),
        ("arguments: [{arg: Rate rate, pass: '(int (*)(void*))arg_rate'}]", "void f(int (*rate)(void*))"),
        ("convention: f2c, return: float, arguments: [Rate rate]", "double f_(double (*rate)(double*, const double*))"),
        ("convention: fortran, return: bool, arguments: [{arg: int t, pass: '\"NT\"[arg_t]'}]", "int f_(char* t, size_t t_length)"),
        ("convention: fortran, arguments: [int k, {arg: const char* names, list: k}]", "void f_(int* k, const char* names, size_t names_length)"),
        ("convention: intel_fortran, return: complex128, arguments: [int n]", "void f_(double _Complex* result, int* n)"),
    ],
)  # fmt: skip
def test_a_prototype_is_what_c_would_declare(tmp_path, keys, prototype):
    path = write(tmp_path, {"m.yaml": f"{TYPES}functions: [{{name: f, {keys}}}]"})
    (signature,) = signatures_of(path, tmp_path)
    assert str(signature.c_prototype) == prototype


def test_the_parts_have_public_types(tmp_path):
    path = write(tmp_path, {"m.yaml": "functions: [{name: f, return: int, arguments: [int n, 'double x[n]']}]"})
    (signature,) = signatures_of(path, tmp_path)
    prototype = signature.c_prototype
    assert (prototype.name, prototype.result) == ("f", "int")
    assert [(parameter.name, parameter.type) for parameter in prototype.parameters] == [("n", "int"), ("x", "double*")]
    assert isinstance(signature.parameters[0], cwrap.Parameter)
    assert isinstance(signature.results[0], cwrap.Result)
