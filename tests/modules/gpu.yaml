# Functions for a GPU, which run over the stand-in and on hardware.
headers: [gpu.h, gpu_kernels.cuh]
sources: [gpu.cu]
cuda: {archs: [90]}
code: |
  template <class T> static void scale_on_cpu(int64_t n, T a, const T* x, T* y) {
    for (int64_t i = 0; i < n; i++) y[i] = a * x[i];
  }
  static void scaled_on_cpu(int n, const double* a, const double* x, double* y) { if (y) scale_on_cpu(n, *a, x, y); }
  static int64_t same(int64_t value) { return value; }

functions:
  - name: scale
    dtypes: [float32, float64]
    arguments: [int64_t n, real a, "const real x[n]", {arg: "real y[n]", output: true}]
    options:
      - cname: scale_on_cpu
      - {cname: add_scaled<real>, launch: {grid: (n + 31) / 32, block: 32}}
  - name: saxpy
    cname: add_scaled
    launch: {grid: (n + 31) / 32, block: 32}
    arguments: [int n, float a, "const float x[n]", "float y[n]"]
  - name: with_workspace
    cname: two_steps
    device: cuda
    return: cudaError_t
    arguments:
      - int64_t n
      - float a
      - const float x[n]
      - {arg: "float scratch[n]", workspace: true}
      - {arg: "float y[n]", output: true}
      - cudaStream_t stream
  - name: converting
    cname: add_scaled
    launch: {grid: (view_x.size + 31) / 32, block: 32}
    arguments:
      - {arg: int n, value: view_x.size}
      - CONSTANT 1.0f
      - {arg: "const float x[rows][columns]", convert: true, layout: F}
      - {arg: "float y[rows][columns]", copy: true, output: true, layout: F}
  - name: private_copy
    cname: two_steps
    device: cuda
    return: cudaError_t
    arguments:
      - int64_t n
      - CONSTANT 1
      - const float x[n]
      - {arg: "float start[n]", copy: true}
      - {arg: "float y[n]", output: true}
      - cudaStream_t stream
  - name: zeros
    cname: nothing
    device: cuda
    arguments: [int a, int b, int c, {arg: "float y[a][b][c]", output: true, layout: strided}]
  - name: where
    cname: same
    device: cuda
    return: int64_t
    before_call: |
      int current;
      CWRAP_CHECK(!cudaGetDevice(&current) && current == device, "another device is current");
    arguments: [{arg: "const float x[...]", default: NULL, pass: false}, CONSTANT 1000 * device + int64_t(stream) + 0 * view_x.size]
  - name: with_host_array
    cname: nothing
    device: cuda
    targets: [cpython, torch]
    before_call: if (arg_n) arg_last[0] = view_sizes.get(arg_n - 1);
    arguments:
      - int n
      - {arg: "const int32_t sizes[n]", device: cpu}
      - const float x[n]
      - {arg: "int32_t last[1]", output: true, device: cpu}
  - name: scaled_by
    arguments: [int n, &traced {arg: const double* a, traced: true, default: 0.1}, "const double x[n]", {arg: "double y[n]", output: true}]
    backward: scaled_by_backward
    options: &on_both
      - cname: scaled_on_cpu
      - {cname: scaled_by, launch: {grid: (n + 31) / 32, block: 32}}
  - name: scaled_by_backward
    options: *on_both
    arguments: [int n, *traced, "const double grad_y[n]", {arg: "double grad_x[n]", output: true, nullable: true}]
  - name: add_each
    device: cuda
    stateful: true
    arguments:
      - int count
      - {arg: int n, list: count}
      - {arg: "const float x[n]", list: count, convert: true}
      - {arg: "float y[n]", list: count}
      - {arg: "float unused[3]", workspace: true, pass: false}
      - cudaStream_t stream
  - name: launch_unchecked
    device: cuda
    arguments: [int blocks, "const float x[1]", cudaStream_t stream]
  - name: hidden_launcher
    cname: hidden_launcher<real>
    device: cuda
    dtypes: [float32, float16]
    return: int
    arguments: [int64_t n, "const real x[n]", {arg: int* blocks, output: true}, cudaStream_t stream]
  - name: take
    dtypes: [float16, bfloat16, float8_e4m3fn, int8, complex64]
    cname: {float16: take, bfloat16: take<real>, float8_e4m3fn: take<real>, int8: take, complex64: take_complex}
    launch: {grid: n * SPREAD, block: 1}
    arguments: [int64_t n, "const real x[n]"]
  - name: take_fours
    launch: {grid: "ceil_div(n, 2)", block: 1}
    arguments: [int64_t n, "const float x[n][4]", float factor]
  - name: on_default_stream
    device: cuda
    arguments: ["float y[1]", int status]
  - name: sized
    cname: idle
    launch: {grid: [gx, gy, gz], block: [bx, by, bz], shared: shared}
    arguments:
      - {arg: int64_t gx, default: 1, pass: false}
      - {arg: int64_t gy, default: 1, pass: false}
      - {arg: int64_t gz, default: 1, pass: false}
      - {arg: int64_t bx, default: 1, pass: false}
      - {arg: int64_t by, default: 1, pass: false}
      - {arg: int64_t bz, default: 1, pass: false}
      - {arg: int64_t shared, default: 0, pass: false}
  - name: clustered
    launch: {grid: [grid, 4], block: 1, cluster: [x, y]}
    arguments: [{arg: int grid, pass: false}, {arg: int x, pass: false}, {arg: int y, default: 1, pass: false}]
    options:
      - {python_name: clustered, cname: idle}
      - {python_name: in_pairs, cname: in_pairs}
      - {python_name: for_an_older_gpu, cname: for_an_older_gpu}
  - name: at_most_64
    launch: {grid: 1, block: threads}
    arguments: [{arg: int threads, pass: false}, {arg: "float y[4]", output: true, pass: false}]
  - {name: never_loaded, launch: {grid: 1, block: 1}}
  - name: spin
    cname: spin_kernel
    doc: Keeps the stream of x busy.
    launch: {grid: 1, block: 1}
    arguments: [int64_t nanoseconds, {arg: "const float x[...]", pass: false, nullable: true}]
    before_call: (void)view_x;
  - {name: set_device, cname: cudaSetDevice, return: cudaError_t, arguments: [int device]}
