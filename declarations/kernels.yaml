doc: Reference kernels for NumPy, PyTorch and JAX, on the CPU and on a GPU.
headers: [kernels.h, fused_attention.h, mxfp4.h]
include_dirs: [../csrc]
sources: [../csrc/kernels.c, ../csrc/kernels.cu, ../csrc/mxfp4.cpp]
libraries: [m]
cuda: {optional: true}
defaults: {release_gil: true}  # the kernels keep no state, so calls may overlap

functions:
  - name: axpy
    doc: Add alpha * x to y, in place.
    dtypes: [float32, float64]
    arguments:
      - int64_t n
      - real alpha
      - arg: const real x[n]
        layout: strided
      - CONSTANT view_x.stride[0]
      - arg: real y[n]
        layout: strided
      - CONSTANT view_y.stride[0]
    options:
      - cname: axpy_$dtype
      - cname: axpy_kernel
        launch: {grid: (n + kThreads - 1) / kThreads, block: kThreads}

  - name: gemm
    cname: gemm_$dtype
    doc: The matrix product alpha * a @ b.
    dtypes: [float32, float64]
    arguments:
      - int64_t m
      - int64_t n
      - int64_t k
      - {arg: real alpha, default: 1}
      - arg: const real a[m][k]
        layout: C_padded
      - {arg: int64_t lda, value: view_a.ld}
      - arg: const real b[k][n]
        layout: C_padded
      - {arg: int64_t ldb, value: view_b.ld}
      - arg: real c[m][n]
        layout: C_padded
        output: true
      - {arg: int64_t ldc, value: view_c.ld}

  - name: softmax
    doc: Softmax over the last axis.
    dtypes: [float32, float64]
    batched: true
    backward: softmax_backward
    arguments:
      - CONSTANT view_x.batch
      - int64_t n
      - const real x[...][n]
      - arg: real y[...][n]
        output: true
        uninitialized: true
    options:
      - cname: softmax_$dtype
      - cname: softmax_kernel
        launch: {grid: (view_x.batch + kThreads - 1) / kThreads, block: kThreads}

  - name: softmax_backward
    doc: The gradient of softmax, from its result.
    dtypes: [float32, float64]
    batched: true
    arguments:
      - CONSTANT view_y.batch
      - int64_t n
      - const real y[...][n]
      - const real grad_y[...][n]
      - arg: real grad_x[...][n]
        output: true
        uninitialized: true
    options:
      - cname: softmax_backward_$dtype
      - cname: softmax_backward_kernel
        launch: {grid: (view_y.batch + kThreads - 1) / kThreads, block: kThreads}

  - name: attention
    cname: attention_$dtype
    doc: |
      Scaled dot-product attention. The scale defaults to 1 / sqrt(depth).

      With causal, query i sees the keys up to i. With a window, it sees only the last so many of its keys.
    dtypes: [float32, float64]
    batched: true
    before_call: CWRAP_CHECK(arg_window >= 0, "window must not be negative, got %d", arg_window);
    arguments:
      - CONSTANT view_q.batch
      - int64_t queries
      - int64_t keys
      - int64_t depth
      - int64_t width
      - const real q[...][queries][depth]
      - const real k[...][keys][depth]
      - const real v[...][keys][width]
      - arg: real scale
        default: "arg_depth ? 1 / sqrt(arg_depth) : 1"
        kwarg_only: true
      - {arg: bool causal, default: false, kwarg_only: true}
      - {arg: int window, default: 0, kwarg_only: true}
      - arg: real scores[keys]
        workspace: true
        uninitialized: true
      - arg: real y[...][queries][width]
        output: true

  - name: fused_attention
    doc: |
      Self-attention that stores no scores. q, k and v may be slices of one packed tensor, and are not copied.

      Returns the result, in out_t or else in the inputs' dtype, and with return_lse each row's log-sum-exp.
    dtypes: {in_t: [float16, float32], out_t: [float16, float32]}
    arguments:
      - int64_t batch
      - int64_t length
      - {arg: int depth, values: [32, 64], pass: false}
      - {arg: "const in_t q[batch][length][depth]", layout: rows}
      - CONSTANT view_q.stride[0], view_q.stride[1]
      - {arg: "const in_t k[batch][length][depth]", layout: rows}
      - CONSTANT view_k.stride[0], view_k.stride[1]
      - {arg: "const in_t v[batch][length][depth]", layout: rows}
      - CONSTANT view_v.stride[0], view_v.stride[1]
      - {arg: bool causal, values: [false, true], default: false, kwarg_only: true, pass: false}
      - {arg: dtype out_t, default: in_t, kwarg_only: true}
      - {arg: bool return_lse, default: false, kwarg_only: true, pass: false}
      - arg: out_t y[batch][length][depth]
        output: true
        uninitialized: true
      - arg: float lse[batch][length]
        output: true
        uninitialized: true
        when: return_lse
        differentiable: false
    options:
      - cname: fused_attention<in_t, out_t, $depth, $causal>
      - cname: fused_attention_kernel<in_t, out_t, $depth, $causal>
        launch: {grid: ["ceil_div(batch * length, kThreads)"], block: kThreads}

  - name: int4_matvec
    doc: The product of a quantised matrix, whose row i is scales[i] * w[i], with the vector x.
    arguments:
      - int64_t m
      - int64_t n
      - const int4 w[m][n]
      - const float scales[m]
      - const float x[n]
      - arg: float y[m]
        output: true
        uninitialized: true
    options:
      - cname: int4_matvec
      - cname: int4_matvec_kernel
        launch: {grid: (m + kThreads - 1) / kThreads, block: kThreads}

  - name: to_mxfp4
    doc: Quantise the last axis to MXFP4, which has packed float4, and a power of two to scale each block of 32.
    batched: true
    arguments:
      - CONSTANT view_scales.size
      - const float x[...][32 * blocks]
      - arg: float4_e2m1fn w[...][32 * blocks]
        output: true
      - arg: float8_e8m0fnu scales[...][blocks]
        output: true
        uninitialized: true
    options:
      - cname: mxfp4_quantize
      - cname: mxfp4_quantize_kernel
        launch: {grid: "ceil_div(view_scales.size, kThreads)", block: kThreads}

  - name: from_mxfp4
    doc: The inverse of to_mxfp4, in the dtype out_t. The scales may be given as uint8.
    dtypes: {scale_t: [float8_e8m0fnu, uint8], out_t: [float32, float16, bfloat16]}
    batched: true
    arguments:
      - CONSTANT view_y.size
      - const float4_e2m1fn w[...][32 * blocks]
      - const scale_t scales[...][blocks]
      - {arg: dtype out_t, default: float32}
      - arg: out_t y[...][32 * blocks]
        output: true
        uninitialized: true
    options:
      - cname: mxfp4_dequantize<out_t>
      - cname: mxfp4_dequantize_kernel<out_t>
        launch: {grid: "ceil_div(view_y.size, kThreads)", block: kThreads}

  - name: swap_pairs
    cname: swap_pairs_kernel
    doc: Swap the two rows of each pair, through the shared memory of a cluster. It needs compute capability 9.0.
    launch: {grid: 2 * pairs, cluster: 2, block: kThreads, shared: n * sizeof(float)}
    arguments:
      - int64_t n
      - const float x[pairs][2][n]
      - arg: float y[pairs][2][n]
        output: true
        uninitialized: true
