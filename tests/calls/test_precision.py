"""What C gets for a number or a bool is the value that the caller meant, on every target."""

import jax
import numpy as np
import pytest
import torch

from looping import looped


@pytest.fixture(params=["cpython", "torch", "jax"])
def target(request):
    jax.config.update("jax_enable_x64", True)
    yield looped(request.param), torch.from_numpy if request.param == "torch" else np.asarray
    jax.config.update("jax_enable_x64", False)


@pytest.mark.parametrize("value", [16777217, 1, 2**70, np.int32(16777217), np.uint64(2**63), 0.1])
def test_a_number_takes_the_type_that_keeps_its_digits(target, value):
    m, _ = target
    assert (int(m.width(value)), int(m.width_once(value))) == (8, 8)


def test_so_it_does_on_jax_without_64_bits():
    m = looped("jax")
    assert [int(m.width(value)) for value in (16777217, 16777217, 0.1, np.float32(1), np.ones((), "f4"))] == [
        8,
        8,
        8,
        4,
        4,
    ]


def test_a_narrow_number_takes_the_first_type_that_holds_it(target):
    m, _ = target
    assert [int(m.width_once(value)) for value in (True, np.int8(1), np.int16(2049), np.float32(1))] == [2, 2, 4, 4]


def test_a_number_does_not_get_an_array_converted(target):
    m, array = target
    for value in (2049, 0.1):
        assert [int(m.width_once(value, array(np.ones(1, dtype)))) for dtype in ("f2", "f4", "f8")] == [2, 4, 8]


def test_an_argument_that_suits_all_overloads_alike_has_no_say(target):
    m, array = target
    wide_index = array(np.zeros(1, "i8"))
    assert int(m.width_once(0.1, index=wide_index)) == int(m.width_once(1, [0.1], wide_index)) == 8


def test_any_byte_but_zero_is_true(target):
    m, array = target
    flags = array(np.frombuffer(bytearray([255, 0, 2, 1] * 50), bool))
    assert int(m.add_bytes(flags)) == int(m.add_bytes_converted(flags)) == 150
    assert np.asarray(m.add_bytes(flags.reshape(50, 4))).tolist() == [3] * 50
    assert int(m.add_bytes_converted(flags[::2])) == 100
    assert np.asarray(m.both(flags, flags)).view("u1").tolist() == [1, 0, 1, 1] * 50


@pytest.mark.parametrize("target", ["cpython", "torch"], indirect=True)
def test_a_bool_array_that_is_never_copied_must_be_valid(target):
    m, array = target
    assert int(m.add_bytes_strictly(array(np.array([True, False])))) == 1
    with pytest.raises(ValueError, match="flags has a byte that is neither 0 nor 1"):
        m.add_bytes_strictly(array(np.frombuffer(bytearray([0, 255]), bool)))
