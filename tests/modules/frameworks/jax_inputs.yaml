# Functions that show exactly which numbers C got from JAX.
code: |
  #include <math.h>
  static double fraction(double x) { return x - floor(x); }
  static double weigh(double x, double day) { return x * fraction(day); }
  static void weigh_backward(double day, double grad_result, double* grad_x) { *grad_x = grad_result * fraction(day); }
  static float square(float x) { return x * x; }
  static void square_backward(float x, float grad_result, float* grad_x) { *grad_x = 2 * x * grad_result; }
  static float log_of(float x) { return logf(x); }
  static void copy_bytes(int64_t size, const void* x, uint8_t* y) { memcpy(y, x, size); }
  static void first_bytes(const double** x, uint8_t* y) { memcpy(y, x[0], 8); }
  static void ignore(const double*) {}
  static int room_for(int n) { return 2 * n + 1; }
  static void doubled(int n, const float* x, float* scratch, float* y) {
    for (int i = 0; i < n; i++) scratch[2 * n - i] = 2 * x[i];
    for (int i = 0; i < n; i++) y[i] = scratch[2 * n - i];
  }
  template <class T> static T fraction_of(T x) { return x - floor(x); }
  template <class T> static T first_fraction(const T* x) { return fraction_of(*x); }
  template <class T> static T listed_fraction(const T** x) { return fraction_of(**x); }
  template <class T> static void fractions(int n, const T* x, T* y) { while (n--) y[n] = fraction_of(x[n]); }
  template <class T> static T weigh_any(T x, T day) { return x * fraction_of(day); }
  template <class T> static void weigh_any_backward(T day, T grad_result, T* grad_x) { *grad_x = grad_result * fraction_of(day); }
functions:
  - {name: weigh, vectorize: true, return: double, backward: weigh_backward, arguments: [double x, double day]}
  - {name: weigh_backward, vectorize: true, arguments: [double day, double grad_result, {arg: double* grad_x, output: true}]}
  - {name: square, vectorize: true, return: float, backward: square_backward, arguments: [float x]}
  - {name: square_backward, vectorize: true, arguments: [float x, float grad_result, {arg: float* grad_x, output: true}]}
  - {name: log_of, return: float, arguments: [{arg: float x, traced: true}]}
  - {name: log_of_constant, cname: log_of, return: float, arguments: [float x]}
  - name: matrix_bytes
    cname: copy_bytes
    arguments: [CONSTANT view_y.size, {arg: "const double x[m][n]", convert: true, layout: F}, {arg: "uint8_t y[8 * m * n]", output: true}]
  - name: integer_bytes
    cname: copy_bytes
    arguments: [CONSTANT view_y.size, {arg: "const int64_t x[n]", convert: true}, {arg: "uint8_t y[8 * n]", output: true}]
  - name: complex_bytes
    cname: copy_bytes
    arguments: [CONSTANT view_y.size, {arg: "const complex128 x[n]", convert: true}, {arg: "uint8_t y[16 * n]", output: true}]
  - {name: same, cname: ignore, return: argument 0, arguments: [{arg: "const double x[1]", convert: true}]}
  - {name: first_bytes, arguments: [{arg: "const double x[1]", list: 2, convert: true}, {arg: "uint8_t y[8]", output: true}]}
  - name: doubled
    backward: doubled_backward
    arguments: [int n, {arg: "const float x[n]", convert: true}, &scratch {arg: "float scratch[room_for(n)]", workspace: true}, {arg: "float y[n]", output: true}]
  - {name: doubled_backward, cname: doubled, arguments: [int n, "const float grad_y[n]", *scratch, {arg: "float grad_x[n]", output: true}]}

  # These have an overload for each width.
  - {name: weigh_any, dtypes: &widths [float32, float64], vectorize: true, return: real, backward: weigh_any_backward, arguments: [real x, real day]}
  - {name: weigh_any_backward, dtypes: *widths, vectorize: true, arguments: [real day, real grad_result, {arg: real* grad_x, output: true}]}
  - {name: fraction_of, dtypes: *widths, return: real, arguments: [real x]}
  - {name: first_fraction, dtypes: *widths, return: real, arguments: [{arg: "const real x[1]", convert: true}]}
  - {name: listed_fraction, dtypes: *widths, return: real, arguments: [{arg: "const real x[1]", list: 1, convert: true}]}
  - {name: strict_fraction, cname: first_fraction, dtypes: *widths, return: real, arguments: ["const real x[1]"]}
  - {name: fractions, dtypes: *widths, arguments: [int n, {arg: "const real x[n]", convert: true}, {arg: "real y[n]", output: true}]}
