doc: Each feature that all three targets have.
plugins: [portable_plugin.py:Portable]
code: |
  enum Side { LEFT = 10, RIGHT = 20 };
  #define PAD 2
  static void nothing(...) {}
  template <class T> static void copy(int64_t n, const T* x, T* y) { for (int64_t i = 0; i < n; i++) y[i] = x[i]; }
  template <class T> static T total(int64_t n, const T* x) { T sum = 0; while (n--) sum += x[n]; return sum; }
  template <class T> static void total_backward(int64_t n, const T* g, T* out) { while (n--) out[n] = *g; }
  template <class T> static void iota(int64_t n, T* x) { for (int64_t i = 0; i < n; i++) x[i] += i; }
  template <class T> static void affine(int64_t rows, int64_t n, T k, const T* x, const T* w, T* y, T* squares) {
    for (int64_t i = 0; i < rows * n; i++) y[i] = k * x[i] * w[i % n], squares[i] = x[i] * x[i];
  }
  template <class T> static void affine_backward(int64_t rows, int64_t n, T k, const T* w, const T* g, T* out) {
    for (int64_t i = 0; i < rows * n; i++) out[i] = k * g[i] * w[i % n];
  }
  template <class... T> static void record(float* y, T... x) { ((*y++ = float(x)), ...); }
  template <class View> static void widen(const View& w, int8_t* y) { for (int64_t i = 0; i < w.size; i++) y[i] = w.get(i); }
  static int64_t big(int64_t x) { return x << 20; }
  template <class T> static void scaled(int n, T k, const T* x, T* y) { while (n--) y[n] = k * x[n]; }
  static int calls;
  static void counted(int64_t n, const float* x, float* y) { calls++; while (n--) y[n] = x[n] * 0 + calls; }
constants: [int PAD]
exceptions: {PortableError: ValueError}
types:
  Side: {enum: {left: LEFT, right: RIGHT}}
functions:
  - name: scalars
    cname: record
    arguments:
      - {arg: "float y[12]", output: true}
      - {arg: int8_t small, positive: true}
      - float single
      - bool flag
      - {arg: complex128 z, default: 1+2j, pass: "arg_z.real(), arg_z.imag()"}
      - {arg: char letter, default: A}
      - {arg: const char* text, default: NULL, pass: "arg_text ? strlen(arg_text) : 99"}
      - {arg: Side side, default: right}
      - {arg: uint3 bits, default: 7}
      - {arg: double computed, default: arg_small * 2, kwarg_only: true}
      - {arg: Percent share, default: 50, kwarg_only: true}
      - CONSTANT signbit(arg_single) != 0
  - name: total
    cname: total<real>
    dtypes: [float32, float64, int32]
    return: real
    before_call: CWRAP_CHECK(arg_n != 13, "unlucky %d", int(arg_n));
    raises: {when: result < 0, type: PortableError, message: "negative: {result}", keep_result: true}
    after_call: result += 1;
    arguments: [int64_t n, "const real x[n]"]
  - name: sum
    cname: total<real>
    dtypes: [float32, float64]
    return: real
    backward: sum_backward
    arguments: [int64_t n, "const real x[n]"]
  - name: sum_backward
    cname: total_backward<real>
    dtypes: [float32, float64]
    arguments: [int64_t n, {arg: "const real x[n]", pass: false}, "const real grad_result[1]", {arg: "real grad_x[n]", output: true}]
  - name: affine
    cname: affine<real>
    dtypes: [float32, float64]
    batched: true
    backward: affine_backward
    arguments:
      - CONSTANT view_x.batch
      - int64_t n
      - {arg: real k, default: 2}
      - const real x[...][n]
      - const real w[n]
      - {arg: "real y[...][n]", output: true}
      - {arg: "real squares[...][n]", output: true}
  - name: affine_backward
    cname: affine_backward<real>
    dtypes: [float32, float64]
    batched: true
    arguments: [CONSTANT view_grad_y.batch, int64_t n, real k, "const real w[n]", "const real grad_y[...][n]", {arg: "real grad_x[...][n]", output: true}]
  - {name: counted, stateful: false, batched: true, arguments: [CONSTANT view_x.size, "const float x[...]", {arg: "float y[...]", output: true}]}
  - {name: ramp, cname: iota, batched: true, arguments: [CONSTANT view_x.size, "float x[...][1]"]}
  - {name: range, cname: iota, arguments: [int n, {arg: "float y[n]", output: true}]}
  - {name: range64, cname: iota, arguments: [int n, {arg: "double y[n]", output: true}]}
  - {name: big, return: int64_t, arguments: [int64_t x]}
  - {name: in_place, cname: iota, return: argument 1, arguments: [int n, "float x[n]"]}
  - {name: columns, cname: iota, arguments: [CONSTANT view_a.size, {arg: "float a[m][n]", layout: F, copy: true, output: true}]}
  - {name: converted, cname: copy, arguments: [int n, {arg: "const float x[n]", convert: true}, {arg: "float y[n]", output: true}]}
  - name: optional
    cname: record
    arguments: [{arg: "float y[2]", output: true}, int n, {arg: "const float x[n]", default: NULL, pass: "!!arg_x"}]
  - name: shaped
    cname: nothing
    arguments:
      - {arg: "const float x[m + 1][n]", any_length: true}
      - Side side
      - {arg: int axis, wrap_dim: x, default: -1}
      - {arg: int half, value: n / 2}
      - {arg: "float y[side == LEFT ? m : half][min(m, n) + PAD][view_x.shape[axis]]", output: true}
  - {name: widen4, cname: widen, arguments: [{arg: "const int4 w[m][n]", pass: view_w}, {arg: "int8_t y[m][n]", output: true}]}
  - {name: widen2, cname: widen, arguments: [{arg: "const int2 w[n]", pass: view_w}, {arg: "int8_t y[n]", output: true}]}
  - {name: bytes, cname: copy<uint8_t>, arguments: [int n, "const void x[n]", {arg: "void y[n]", output: true}]}
  - name: overloaded
    cname: record
    options:
      - arguments: [{arg: "float y[1]", output: true}, {arg: int x, pass: arg_x + 100}]
      - arguments: [{arg: "float y[1]", output: true}, {arg: double x, pass: arg_x + 200}]
      - arguments: [{arg: "float y[1]", output: true}, {arg: "const float x[1]", pass: "*arg_x + 300"}]
  - name: times
    cname: scaled<float>
    backward: times_backward
    options:
      - arguments: [int n, CONSTANT 1, "const float x[n]", &y {arg: "float y[n]", output: true}]
      - arguments: [int n, float k, "const float x[n]", *y]
  - name: times_backward
    cname: scaled<float>
    options:
      - arguments: [int n, CONSTANT 1, "const float grad_y[n]", &grad_x {arg: "float grad_x[n]", output: true}]
      - arguments: [int n, float k, "const float grad_y[n]", *grad_x]
  - name: turn
    cname: scaled<std::complex<float>>
    backward: turn_backward
    arguments: [int n, complex64 k, "const complex64 x[n]", {arg: "complex64 y[n]", output: true}]
  - name: turn_backward
    cname: scaled<std::complex<float>>
    arguments: [int n, {arg: complex64 k, pass: "std::conj(arg_k)"}, "const complex64 grad_y[n]", {arg: "complex64 grad_x[n]", output: true}]
  - {name: low_bits, cname: int, return: int, arguments: [{arg: uint64_t seed, pass: arg_seed % 256}]}
  - {name: absent, defined_if: "0"}
  - {name: python_only, cname: nothing, targets: [cpython], before_call: (void)$arg0;, arguments: [int x]}
