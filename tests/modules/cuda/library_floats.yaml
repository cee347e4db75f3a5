# Small floats in a library's own types, on a GPU. The wrappers see bf16_t, and only nvcc sees the others.
headers: [../arrays/library_floats.h, library_floats.cuh]
cuda: {archs: [90]}
types:
  bf16_t: bfloat16
  raw_half: float16
  __nv_bfloat16: bfloat16

functions:
  - name: interleave
    launch: {grid: 1, block: 32}
    cname: interleave<real>
    dtypes: [bf16_t, raw_half]
    arguments: [int n, "const real x[n]", {arg: real fill, default: 3}, {arg: "real y[n]", output: true}]
  - name: interleave_deduced
    launch: {grid: 1, block: 32}
    cname: interleave
    arguments: [int n, "const __nv_bfloat16 x[n]", __nv_bfloat16 fill, {arg: "__nv_bfloat16 y[n]", output: true}]
  - name: interleave_local
    launch: {grid: 1, block: 32}
    cname: interleave<real>
    dtypes: [raw_half]
    before_call: const real fill = arg_given;
    arguments: [int n, "const real x[n]", {arg: real given, pass: fill}, {arg: "real y[n]", output: true}]
  - name: scale_float4
    launch: {grid: 1, block: 32}
    arguments: [int n, "const float4_e2m1fn w[n]", float8_e8m0fnu scale, float4_e2m1fn offset, {arg: "float y[n]", output: true}]
  - name: interleave_raw
    device: cuda
    targets: [cpython]
    return: raw_half
    arguments:
      - int n
      - {arg: RawParams p, fields: ["const raw_half x[n]", raw_half fill]}
      - {arg: "raw_half y[n]", output: true}
      - {arg: raw_half* same, output: true}
      - cudaStream_t stream
