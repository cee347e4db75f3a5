"""What XLA's real GPU compiler makes of cwrap's CUDA functions. The GPUs are only described, so nothing runs."""

import os
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import topologies
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from cwrap.toolchain.environment import nvidia_wheel_folders
from support import KERNELS, module_fixture

pytestmark = pytest.mark.xla_gpu

kernels = module_fixture(KERNELS, target="jax")
operands = module_fixture(Path(__file__).parent / "xla_gpu" / "operands.yaml", target="jax")

# An H100 SXM, in the fields of XLA's GpuDeviceInfoProto.
H100 = {
    "core_count": 132,
    "fpus_per_core": 128,
    "clock_rate_ghz": 1.98,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
    "registers_per_block_limit": 2**16,
    "registers_per_core_limit": 2**16,
    "shared_memory_per_block": 48 << 10,
    "shared_memory_per_block_optin": 227 << 10,
    "shared_memory_per_core": 228 << 10,
    "l2_cache_size": 50 << 20,
    "device_memory_size": 80 * 10**9,
    "memory_bandwidth": 3350 * 10**9,
    "cuda_compute_capability": "{major: 9}",
}
COLLECTIVES = re.compile(r"\b(?:all-gather|all-reduce|all-to-all|collective-permute)")


@pytest.fixture(scope="module")
def gpus():
    toolkit = next(folder for folder in nvidia_wheel_folders() if (folder / "nvvm").is_dir())  # ptxas and libdevice
    os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={toolkit} --xla_gpu_autotune_level=0"
    fields = " ".join(f"{name}: {value}" for name, value in H100.items())
    description = f'platform_name: "CUDA" device_description_str: "H100" gpu_device_info {{{fields}}}'
    return topologies.get_topology_desc(platform="cuda", target_config=description, topology="1x1x2").devices


@pytest.fixture
def array(gpus):
    """Describes an array on the first GPU."""
    first = jax.sharding.SingleDeviceSharding(gpus[0])
    return lambda *shape, dtype="float32": jax.ShapeDtypeStruct(shape, dtype, sharding=first)


class Program:
    """A function, as XLA has optimised it."""

    def __init__(self, function, *arguments, **options):
        self.compiled = jax.jit(function, **options).lower(*arguments).compile()
        self.text = self.compiled.as_text()
        self.calls = [line for line in self.text.splitlines() if " custom-call(" in line]
        self.targets = [re.search(r'custom_call_target="(.*?)"', call)[1] for call in self.calls]
        entry = self.text[self.text.index("\nENTRY") :].partition("\n}")[0]
        opcodes = re.findall(r" = .*? ([a-z-]+)\(", entry)
        # All that costs time beside the calls themselves, such as copies and fusions.
        free = ("parameter", "constant", "tuple", "get-tuple-element", "bitcast", "custom-call", "after-all")
        self.other_work = [opcode for opcode in opcodes if opcode not in free]


def test_the_platform_chooses_the_cuda_overload_and_nothing_is_copied(kernels, array):
    program = Program(lambda x: kernels.softmax(kernels.softmax(x)), array(8, 5))
    assert (program.targets, program.other_work) == (["kernels.softmax_cuda_float32"] * 2, [])


def test_the_compiler_looks_for_each_handler(kernels, array):
    with pytest.raises(jax.errors.JaxRuntimeError, match="kernels.absent"):
        Program(lambda x: jax.ffi.ffi_call("kernels.absent", x)(x), array(3))


def test_every_reference_kernel_has_its_handler(kernels, array):
    assert Program(kernels.swap_pairs, array(3, 2, 4)).targets == ["kernels.swap_pairs"]
    packed = Program(kernels.int4_matvec, array(3, 8, dtype=jnp.int4), array(3), array(8))
    assert (packed.targets, packed.other_work) == (["kernels.int4_matvec_cuda"], [])
    assert "s4[3,8]{1,0:E(4)} parameter(0)" in packed.text  # two to a byte, and passed on as it is
    with jax.enable_x64():
        assert Program(kernels.softmax, array(3, dtype="float64")).targets == ["kernels.softmax_cuda_float64"]


def test_a_donated_array_is_written_in_place_and_another_is_copied_first(kernels, array):
    def axpy(x, y):
        return kernels.axpy(2, x, y)

    donated, kept = Program(axpy, array(64), array(64), donate_argnums=1), Program(axpy, array(64), array(64))
    assert "output_to_operand_aliasing={{}: (1, {})}" in donated.calls[0]
    assert (donated.other_work, donated.compiled.memory_analysis().alias_size_in_bytes) == ([], 64 * 4)
    assert (len(kept.other_work), kept.compiled.memory_analysis().alias_size_in_bytes) == (1, 0)


def test_a_gradient_is_the_two_kernels(kernels, array):
    program = Program(lambda x, grad_y: jax.vjp(kernels.softmax, x)[1](grad_y), array(8, 5), array(8, 5))
    assert program.targets == ["kernels.softmax_cuda_float32", "kernels.softmax_backward_cuda_float32"]
    assert program.other_work == []


def test_vmap_makes_one_call_if_batched_and_a_loop_if_not(kernels, array):
    batched = Program(jax.vmap(kernels.softmax), array(3, 8, 5))
    assert (len(batched.calls), batched.other_work) == (1, [])
    assert "f32[3,8,5]" in batched.calls[0]
    assert "while" in Program(jax.vmap(kernels.swap_pairs), array(5, 3, 2, 4)).other_work


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
def test_rows_stay_on_their_gpus_though_this_process_has_one_device(kernels, gpus, axis_type):
    assert jax.device_count() == 1
    mesh = Mesh(np.array(gpus), ("rows",), axis_types=(axis_type,))
    x = jax.ShapeDtypeStruct((8, 5), "float32", sharding=NamedSharding(mesh, PartitionSpec("rows")))
    program = Program(lambda x, grad_y: jax.vjp(kernels.softmax, x)[1](grad_y), x, x)
    assert not COLLECTIVES.search(program.text)
    assert ["= f32[4,5]" in call for call in program.calls] == [True, True]


def test_a_row_that_is_split_is_gathered(kernels, gpus):
    columns = NamedSharding(Mesh(np.array(gpus), ("columns",)), PartitionSpec(None, "columns"))
    program = Program(kernels.softmax, jax.ShapeDtypeStruct((3, 8), "float32", sharding=columns))
    assert COLLECTIVES.search(program.text)
    assert "= f32[3,8]" in program.calls[0]


def test_f_order_is_a_layout_so_a_transpose_is_free(operands, array):
    program = Program(lambda x: operands.by_columns(x.T).T, array(5, 3))
    assert "= f32[3,5]{0,1}" in program.calls[0]
    assert "operand_layout_constraints={f32[3,5]{0,1}}" in program.calls[0]
    assert program.other_work == []


def test_xla_converts_an_operand(operands, array):
    program = Program(lambda x: operands.by_columns(x.T).T, array(5, 3, dtype="int16"))
    assert "operand_layout_constraints={f32[3,5]{0,1}}" in program.calls[0]
    assert len(program.other_work) == 1


def test_xla_plans_a_workspace(operands, array):
    program = Program(operands.with_workspace, array(1000))
    assert "u8[24000]" in program.calls[0]
    assert program.compiled.memory_analysis().temp_size_in_bytes >= 24000
    assert program.other_work == []


def test_a_traced_double_travels_as_its_bytes(operands, array):
    program = Program(lambda x: operands.with_rate(x, 0.1), array(4))
    assert "operand_layout_constraints={f32[4]{0}, u8[8]{0}}" in program.calls[0]
    assert f"constant({{{', '.join(map(str, np.float64(0.1).tobytes()))}}})" in program.text


def test_only_stateful_calls_survive_merging_and_pruning(kernels, operands, array):
    def thrice(function):
        return lambda x: [function(x), function(x), function(x)][:2]

    assert Program(thrice(operands.in_turn), array(4)).targets == ["operands.in_turn"] * 3
    assert len(Program(thrice(kernels.softmax), array(4)).targets) == 1
