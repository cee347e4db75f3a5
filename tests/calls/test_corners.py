"""Where C, C++ and Python disagree about a spelling, a width or a lifetime."""

import gc
import math
import weakref

import numpy as np
import pytest

import cwrap
from cwrap.testing import build
from support import assert_no_leak, faults, module_fixture, write

m = module_fixture("calls/corners.yaml")


def test_a_c99_header(m):
    assert (m.is_positive(1), m.twice(1 + 2j), m.unsigned_text()) == (True, 2 + 4j, "text")
    assert m.last(np.arange(6.0).reshape(2, 3)) == 5
    with pytest.raises(RuntimeError, match=r"bad \(-1-0.5j\)"):
        m.twice(-1 - 0.5j)


def test_capitals_are_constants_only_where_c_defines_them(m):
    assert m.capitals(np.ones((5, 3)), np.ones(2)).shape == (5,)
    for a, b, expected in (((5, 4), 2, "WIDTH=3"), ((5, 3), 3, "N=2")):
        with pytest.raises(ValueError, match=expected):
            m.capitals(np.ones(a), np.ones(b))


def test_nothing_is_truncated(m):
    assert (m.bounded(3).shape, m.small(5), m.mask(2**63)) == ((4,), 5, 2**63 + 1)
    for function, value in ((m.bounded, 2**32 + 1), (m.small, 2**32 + 5), (m.bump, (9,))):
        with pytest.raises(OverflowError):
            function(value)


def test_a_flag_in_the_sign_bit(m):
    both = m.Flags.low | m.Flags.high
    assert (m.flags(both), m.flags_value(both), m.flags("high")) == (both, -(2**31) + 1, m.Flags.high)


def test_a_struct_that_c_writes_to(m, tmp_path):
    assert m.bump((2,)) == m.Bits(3)
    for argument in ("P* p", "P& p"):
        said = faults(
            tmp_path, f"types: {{P: {{struct: [int x]}}}}\nfunctions: [{{name: f, arguments: [int n, {argument}]}}]"
        )
        assert "error: whatever C writes to 'p' is lost" in said and "`return: argument 1`" in said


def test_free_under_another_spelling_consumes(m):
    box = m.Box()
    m.free(box)
    assert box.closed


def test_replaced_handles_do_not_pile_up_but_pass_on_what_they_keep(m):
    boxes, data = [m.Box()], bytearray(1)
    boxes[0].hold(data)
    assert_no_leak(lambda: boxes.append(boxes.pop().replace()))
    with pytest.raises(BufferError):
        data.append(0)


def test_a_cycle_through_a_kept_buffer_is_collected(m):
    class Data(bytearray):
        pass

    data = Data(1)
    data.box = m.Box()
    data.box.hold(data)
    gone = weakref.ref(data.box)
    del data
    gc.collect()
    assert gone() is None


def test_two_callbacks_share_one_context(m):
    assert m.shared_context(lambda: 1, lambda: 2) == 12


def test_a_tuple_of_outputs_chooses_the_dtype(m):
    assert m.pair(out=(None, np.ones(1)))[0].dtype == np.float64


def test_two_hooks_declare_one_name(m):
    assert m.locals() == 3


def test_types_that_lean_on_others():
    text = """
        headers: [cmath]
        code: |
          #define GROW arg_n *= 2
          using Name = const char*;
          using Fn = double (*)(double);
          struct W { double v; };
          static Name nobody() { return nullptr; }
          static double at_one(Fn f) { return f(1); }
          static void visit(void (*f)(W)) { f({1.5}); }
          static void ignore(int, const double*) {}
        types:
          Name: {via: const char*}
          Fn: {callback: double(double x)}
          W: {via: double, pack: real($result.v)}
          Visitor: {callback: void(W w)}
        functions:
          - {name: nobody, return: {type: Name, nullable: false}}
          - {name: at_one, return: double, arguments: [{arg: Fn f, value: std::sin}]}
          - {name: visit, dtypes: [int32], arguments: [Visitor f]}
          - {name: ignore, before_call: GROW;, arguments: [int n, "const double x[n]"]}
    """
    module, seen = build(text), []
    module.visit(seen.append)
    assert (module.at_one(), seen) == (math.sin(1), [1])
    with pytest.raises(RuntimeError, match="returned a null pointer"):
        module.nobody()
    with pytest.raises(ValueError, match="or larger"):
        module.ignore(np.ones(2))


def test_an_inlined_kernel_may_write_under_another_spelling(tmp_path):
    text = """
        compile_args: [-O2, -Wno-format]
        code: |
          struct Pair { float real, imag; };
          static void fill(Pair* z, long long* n) { z->imag = 2, *n = 3; }
        functions:
          - {name: fill, arguments: [{arg: complex64* z, output: true}, {arg: int64_t* n, output: true}]}
          - {name: sscanf, arguments: [const char* text, const char* format, {arg: "int64_t x[1]", output: true}]}
    """
    m = cwrap.load(write(tmp_path, {"m.yaml": text}))
    assert (m.fill(), m.sscanf("42", "%ld")) == ((2j, 3), 42)
