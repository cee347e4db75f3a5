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
  // Asks the driver, which binds no context by itself.
  static int device_of_context() {
    static void* function;
    if (!function) cudaGetDriverEntryPointByVersion("cuCtxGetDevice", &function, 12000, cudaEnableDefault);
    int gpu;
    return reinterpret_cast<int (*)(int*)>(function)(&gpu) ? -1 : gpu;
  }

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
  - name: replayed
    graph: true
    stateful: true
    cname: two_steps
    device: cuda
    return: cudaError_t
    arguments: [int64_t n, float a, "const float x[n]", {arg: "float scratch[n]", workspace: true}, {arg: "float y[n]", output: true}, cudaStream_t stream]
  - name: replayed_if
    graph: true
    cname: doubled
    launch: {grid: "wanted * ceil_div(n, 32)", block: 32}
    arguments: [int n, "const float x[n]", {arg: bool wanted, pass: false}, {arg: "float y[n]", output: true, uninitialized: true}]
  - name: never_replayed
    graph: false
    arguments: [int n, float a, "const float x[n]", {arg: "float y[n]", output: true}]
    options: [{cname: scale_on_cpu}, {cname: add_scaled, launch: {grid: "ceil_div(n, 32)", block: 32}}]
  - name: counted
    cname: count_up
    launch: {grid: 1, block: n}
    arguments:
      - {arg: int n, pass: false}
      - {arg: "float scratch[n]", workspace: true}
      - {arg: "float y[n]", output: true}
      - {arg: "float z[n]", output: true, uninitialized: true}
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
    sets_stream: true
    arguments: [int a, int b, int c, {arg: "float y[a][b][c]", output: true, layout: strided}]
  - name: where
    cname: same
    device: cuda
    sets_stream: true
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
  - name: with_squares
    backward: with_squares_backward
    launch: {grid: "ceil_div(n, 32)", block: 32}
    arguments:
      - int n
      - const float x[n]
      - {arg: "float calls[1]", differentiable: false}
      - {arg: "float y[n]", output: true}
      - {arg: "float squares[n]", output: true, when: wanted, differentiable: false}
      - {arg: "float scratch[n]", workspace: true, when: "!wanted"}
      - {arg: bool wanted, pass: false}
  - name: with_squares_backward
    cname: add_scaled<float>
    launch: {grid: "ceil_div(n, 32)", block: 32}
    arguments: [int n, CONSTANT 2.0f, "const float grad_y[n]", {arg: "float grad_x[n]", output: true}]
  - name: count_blocks
    device: cuda
    arguments: [int n, "const float x[n]", {arg: int* blocks, output: true, when: n > 0}, cudaStream_t stream]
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
    launch: {grid: "blocks_of(n, 2)", block: 1}
    arguments: [int64_t n, "const float x[n][4]", float factor]
  - name: on_default_stream
    device: cuda
    arguments: ["float y[1]", int status]
  - name: without_a_stream
    cname: add_on_default_stream
    device: cuda
    before_call: (void)stream;  # naming it tells C nothing
    arguments: [int n, float a, "const float x[n]", {arg: "float y[n]", output: true}]
  - name: device_of_context
    device: cuda
    sets_stream: true
    return: int
    arguments: [{arg: "const float x[1]", pass: false}]
  - name: doubled
    dtypes: [float16, bfloat16, complex64]
    cname: {float16: doubled, bfloat16: doubled, complex64: doubled_complex}
    launch: {grid: (n + 31) / 32, block: 32}
    arguments: [int n, "const real x[n]", {arg: "real y[n]", output: true, uninitialized: true}]
  - name: double_all
    device: cuda
    dtypes: [float16, bfloat16]
    cname: {float16: double_all, bfloat16: double_all<real>}
    arguments: [int n, "const real x[n]", {arg: "real y[n]", output: true, uninitialized: true}, cudaStream_t stream]
  - name: with_locals
    cname: add_scaled
    dtypes: [float32]
    launch: {grid: blocks, block: kWarp}
    before_call: |
      constexpr int kWarp = 32;
      int blocks = arg_n / kWarp + 1, spare = same(0);  // a comment; with a semicolon
      if (arg_n < 0) { double factor = 0; (void)factor; }
      const real half = 0.5f;
      auto factor = arg_a * half + spare;
      const auto* source = view_x.data;
    arguments:
      - int n
      - {arg: float a, pass: factor * SPREAD}
      - {arg: "const float x[n]", pass: source}
      - {arg: "float y[n]", output: true}
  - name: casting
    targets: [cpython]
    cast_const: true
    dtypes: [float32, bfloat16]
    options:
      - {python_name: take_marked, cname: take, launch: {grid: 1, block: 1}, arguments: [int64_t n, "const real x[n]"]}
      - python_name: take_unmarked
        cname: take_unmarked
        launch: {grid: 1, block: 1}
        arguments: [int64_t n, "const real x[n]", "real y[n]"]
      - python_name: take_writable
        cname: take_writable<real>
        device: cuda
        dtypes: [float16, bfloat16]
        arguments: [int n, "const real x[n]", cudaStream_t stream]
  - name: take_real
    cname: take_real<real>
    targets: [cpython]
    device: cuda
    dtypes: [complex64]
    arguments: [int n, real a, "const real x[n]", cudaStream_t stream]
  - name: on_own_stream
    cname: two_steps
    targets: [cpython]
    device: cuda
    return: cudaError_t
    arguments:
      - int64_t n
      - CONSTANT 2
      - const float x[n]
      - {arg: "float scratch[n]", workspace: true}
      - {arg: "float y[n]", output: true}
      - {arg: int64_t handle, pass: false}
      - {arg: cudaStream_t own, value: cudaStream_t(arg_handle)}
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
  - name: flagged
    cname: idle
    launch: {grid: "ceil_div(per_sm * sm_count, 2) + more", block: threads, shared: shared, cooperative: together, programmatic: early}
    arguments:
      - {arg: int per_sm, pass: false}
      - {arg: int more, default: 0, pass: false}
      - {arg: int threads, default: 1024, pass: false}
      - {arg: int shared, default: 0, pass: false}
      - {arg: bool together, default: false, pass: false}
      - {arg: bool early, default: false, pass: false}
      - {arg: "float y[4]", output: true, pass: false}
  - name: all_flags
    cname: idle
    launch: {grid: sm_count, block: 1024, cluster: 4, cooperative: true, programmatic: true}
    arguments: [{arg: int sm_count, pass: false}]
  - name: early_on_an_older_gpu
    cname: for_an_older_gpu
    launch: {grid: sm_count, block: 1, cooperative: false, programmatic: true}
    before_call: int sm_count = 3;
  - name: sized_by_items
    cname: idle
    targets: [cpython]
    launch: {grid: "sizes[i]", block: 1}
    arguments:
      - {arg: int i, pass: false}
      - {arg: "const int32_t sizes[2]", device: cpu, pass: false}
  - name: take_first
    cname: take_real<float>
    targets: [cpython]
    device: cuda
    arguments: [CONSTANT view_x.size, CONSTANT 0, {arg: "const float x[1]", list: 2, pass: "arg_x[0]"}, cudaStream_t stream]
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
  - name: affine
    cname: affine<real>
    dtypes: [float32, float16]
    launch: {grid: (n + 31) / 32, block: 32}
    arguments:
      - arg: Affine<real> p
        fields: [int n, real factor, {arg: float terms, list: count}, "const real x[n]", {arg: "real y[n]", output: true}]
  - name: transposed
    launch: {grid: m, block: n}
    arguments:
      - {arg: "const float a[m][n]", layout: C_padded, as: Block}
      - {arg: "float b[n][m]", output: true, as: Block}
  - name: add_in_steps
    device: cuda
    targets: [cpython, torch]
    arguments:
      - arg: Steps* p
        init: default_steps
        fields: [int n, "const float x[n]", float a, {arg: "float y[n]", output: true}, {arg: int blocks, output: true}]
      - cudaStream_t stream
  - name: add_blocks
    device: cuda
    arguments:
      - int count
      - {arg: "const float a[m][n]", list: count, as: Block}
      - {arg: "float b[m][n]", list: count, as: Block*}
      - cudaStream_t stream
  - name: affine_of_object
    cname: affine<float>
    targets: [cpython]
    launch: {grid: (p.n + 31) / 32, block: 32}
    arguments: [Affine<float> p]
  - name: tiled
    dtypes: {in_t: float16, out_t: [bfloat16, float32]}
    cname: tiled<in_t, out_t, $width, $wide>
    launch: {grid: "$wide ? 2 * rows : rows", block: ["Tile<in_t, $width>::threads"], shared: tile_bytes<$width>(rows)}
    cases:
      - {when: arg_rows == 1, cname: "untiled<in_t, out_t>", launch: {grid: 1, block: sizeof(out_t)}}
      - {}
    arguments:
      - int64_t rows
      - {arg: int width, values: [8, 16], pass: false}
      - {arg: bool wide, value: arg_rows > 2, values: [false, true], pass: false}
      - const in_t x[rows][width]
      - {arg: dtype out_t, default: float32}
      - {arg: "out_t y[rows]", output: true, uninitialized: true}
  - name: width_from_nvcc
    cname: width_from_nvcc<$width>
    device: cuda
    targets: [cpython]
    return: int
    arguments: [{arg: int width, values: [8, 16], pass: false}, "const float x[width]"]

types:
  Block: {array: {data: $view.data, shape: $view.shape, step: $view.ld}}
  Affine<float>:
    python_name: Affine
    struct: [int n, float factor, "const float x[n]", {arg: "float y[n]", output: true}]
