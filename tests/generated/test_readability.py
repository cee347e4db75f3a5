"""Generated code is for people too."""

import pytest

from cwrap.testing import build
from support import KERNELS, ROOT, command, generated

TARGETS = ["cpython", "jax", "torch"]


@pytest.mark.parametrize("path", sorted((ROOT / "generated").glob("*.cpp")), ids=lambda path: path.name)
def test_the_reference_output_is_tidy(path):
    text = path.read_text()
    assert [line for line in text.splitlines() if len(line) > 125 and not line.startswith("//")] == []
    assert "using real" not in text
    assert "class Registry" not in text


@pytest.mark.parametrize("target", TARGETS)
def test_moving_a_declaration_changes_nothing(tmp_path, target):
    text = "functions:\n  - {name: f, before_call: g();, arguments: [int n, float a, 'float x[n]']}"
    assert generated(tmp_path, text, target=target) == generated(tmp_path, f"# One.\n# Two.\n{text}", target=target)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["fp8", "fused_attention_backward"])
def test_long_dtypes_leave_lines_short(tmp_path, name, target):
    text = f"""
        functions:
          - name: {name}
            dtypes: {{a: &some [float8_e4m3fn, bfloat16], b: *some, c: *some}}
            arguments: [int n, "const a x[n]", "const b w[n]", dtype c, {{arg: "c y[n]", output: true}}]
    """
    lines = generated(tmp_path, text, target=target).splitlines()
    assert [line for line in lines if len(line) > 125 and not line.startswith("//")] == []


def test_real_is_there_for_whatever_may_name_it():
    text = """
        code: |
          #define HALF (real(1) / 2)
          template <class T> T same(T x) { return x; }
        defaults: {dtypes: [float32], cname: same, return: real}
        functions:
          - {name: half, arguments: [CONSTANT HALF]}
    """
    assert build(text).half() == 0.5
    text = """
        code: template <class T> void nothing(T*) {}
        functions: [{name: bytes, cname: nothing, dtypes: [float32], arguments: [{arg: "uint8_t y[sizeof(real)]", output: true}]}]
    """
    assert build(text).bytes().shape == (4,)


def test_show_prints_the_schema_and_the_shape_rule():
    shown = command("show", KERNELS, "gemm", "--target", "torch").stdout
    assert "gemm(Tensor a, Tensor b, float alpha=1.0) -> Tensor" in shown
    assert "call.expect(view_b, 0, arg_k)" in shown
    assert "shape_c = [arg_m, arg_n]" in command("show", KERNELS, "gemm", "--target", "jax").stdout
