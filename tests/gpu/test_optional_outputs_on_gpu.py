"""`when` and `differentiable: false`, on a GPU and on every target."""

import numpy as np
import pytest
from test_reference_on_gpu import assert_close, normal

pytestmark = pytest.mark.gpu_on_stand_in


@pytest.mark.parametrize("wanted", [False, True])
def test_an_output_and_a_workspace_of_a_launch(subject, wanted):
    to_gpu, x = subject.library.to_gpu, normal(100)
    calls = to_gpu(np.float32([4]))
    *written, y, squares = subject.gpu.with_squares(to_gpu(x), calls, wanted)
    assert_close(subject, y, 2 * x + (not wanted))
    assert_close(subject, written[0] if written else calls, [5])
    if wanted:
        assert_close(subject, squares, x * x)
    else:
        assert squares is None


def test_a_number_that_a_host_function_gives(subject):
    to_gpu = subject.library.to_gpu
    assert subject.gpu.count_blocks(to_gpu(normal(0))) is None
    blocks = subject.gpu.count_blocks(to_gpu(normal(100)))
    assert (subject.library.to_host(blocks) if subject.target == "jax" else blocks) == 4


def test_out_for_an_output_that_is_off(on_cpython):
    x, calls, y, squares = (on_cpython.library.to_gpu(normal(n)) for n in (3, 1, 3, 3))
    with pytest.raises(ValueError, match="out must have None for squares"):
        on_cpython.gpu.with_squares(x, calls, False, out=(y, squares))
    assert on_cpython.gpu.with_squares(x, calls, False, out=(y, None))[0] is y
