headers: [kernels.h]
extends: [calls_cwrap_in_turn.yaml]
defaults:
  release_gil: false  # as the other contenders do, unless asked
functions:
  - name: nothing
    cname: kernel_nothing
  - name: subtract
    cname: kernel_subtract
    return: int64_t
    arguments: [int64_t a, int64_t b]
  - name: subtract_nogil
    cname: kernel_subtract
    release_gil: true
    return: int64_t
    arguments: [int64_t a, int64_t b]
  - name: digits
    cname: kernel_digits
    return: double
    arguments: [int32_t a, int64_t b, float c, double d, bool e, uint32_t f]
  - name: dot
    cname: kernel_dot
    return: double
    arguments: ["const double x[n]", "const double y[n]", int64_t n]
  - name: scale
    cname: kernel_scale
    arguments:
      - const double x[n]
      - double a
      - {arg: "double y[n]", output: true, uninitialized: true}
      - int64_t n
  - name: total
    cname: kernel_sum_$dtype
    dtypes: [float32, float64, int32, int64]
    return: double
    arguments: ["const real x[n]", int64_t n]
