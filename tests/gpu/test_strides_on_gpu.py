"""`layout: rows`, `convert: layout`, `convert: unsafe` and `like`, on a GPU and on every target."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support import MODULES

pytestmark = pytest.mark.gpu_on_stand_in

X = np.arange(15, dtype="f4").reshape(3, 5)


def load(subject):
    return subject.library.load(MODULES / "cuda/strides.yaml", subject.target)


def strides_of(array):
    return array.stride() if hasattr(array, "stride") else tuple(step // 4 for step in array.strides)


def test_rows_of_a_packed_array(with_streams):
    library, qkv = with_streams.library, np.arange(45, dtype="f4").reshape(3, 3, 5)
    y = load(with_streams).of_rows(library.part(library.to_gpu(qkv), np.s_[:, 1]))
    assert_array_equal(library.to_host(y), 2 * qkv[:, 1])
    with pytest.raises(ValueError, match="x must have a contiguous last axis"):
        load(with_streams).of_rows(library.part(library.to_gpu(qkv), np.s_[:, :, 1]))


@pytest.mark.parametrize("name", ["of_strided", "relaid", "rounded"])
def test_the_output_follows_the_callers_array(subject, name):
    for x, strides in ((X, (5, 1)), (X.T, (1, 5))):
        y = getattr(load(subject), name)(subject.library.to_gpu(x))
        assert_array_equal(subject.library.to_host(y), 2 * x)
        assert subject.target == "jax" or strides_of(y) == strides


def test_only_unsafe_changes_the_dtype(subject):
    m, to_gpu, to_host = load(subject), subject.library.to_gpu, subject.library.to_host
    with pytest.raises(TypeError, match="x must be an array of float32"):
        m.relaid(to_gpu(X, "float16"))
    wide = 2**24 + X.astype("i4")
    assert_array_equal(to_host(m.rounded(to_gpu(wide))), 2 * wide.astype("f4"))
