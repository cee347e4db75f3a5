# Every target builds this file, and the tests build it once more without `vectorize`.
headers: [loops.h]
constants: [int WIDTH]
defaults: {vectorize: true}
types:
  Sign: {enum: {negative: NEGATIVE, zero: ZERO, positive: POSITIVE}}
  Body: {struct: [char tag, double mass, "float state[2][3]", int16_t id]}
functions:
  - {name: blend, return: double, arguments: [double a, double b]}
  - name: scaled
    cname: scaled<real>
    dtypes: [float64, float32, int64, int16, complex128]
    return: real
    arguments: [real a, real x, {arg: int shift, default: 1, kwarg_only: true}]
  - name: rotate
    backward: rotate_backward
    arguments: ["const double r[3][3]", "const double p[3]", {arg: double gain, default: 1}, {arg: "double q[3]", output: true}]
  - name: rotate_backward
    arguments:
      - const double r[3][3]
      - const double p[3]
      - double gain
      - const double grad_q[3]
      - {arg: "double grad_r[3][3]", output: true}
      - {arg: "double grad_p[3]", output: true}
      - {arg: double* grad_gain, output: true}
  - name: outer_plus
    arguments:
      - int m
      - int n
      - {arg: "const double a[m][n]", layout: F, convert: true}
      - const double x[m]
      - {arg: "double y[m][n]", layout: F, output: true, uninitialized: true}
  - name: strided_sum
    return: double
    arguments: [int n, {arg: "const double x[n]", layout: strided}, "CONSTANT view_x.stride[0]"]
  - name: split
    return: int
    raises: {when: result == 2, type: ValueError, message: "{arg_x} is too low"}
    warns: {when: result == 1, message: "{arg_x} is high"}
    arguments: [double x, {arg: int32_t* whole, output: true}, {arg: double* rest, output: true}]
  - {name: running, return: double, arguments: [int n, "const double x[n]", {arg: "double work[n]", workspace: true}]}
  - {name: add_to, arguments: [int n, double a, "double y[n]"]}
  - {name: reverse, return: double, arguments: [int n, {arg: "double x[n]", copy: true, output: true}]}
  - {name: last, cname: reverse, return: double, arguments: [int n, {arg: "double x[n]", copy: true}]}
  - name: powers
    before_call: arg_n--;  # it must not count down from one element to the next
    arguments: [double x, int n, {arg: "double y[n]", output: true}]
  - name: horner
    return: double
    backward: horner_backward
    arguments: [int n, {arg: "const double c[n]", vectorize: false}, double x]
  - name: horner_backward
    arguments:
      - int n
      - {arg: "const double c[n]", vectorize: false}
      - double x
      - double grad_result
      - {arg: "double grad_c[n]", output: true}
      - {arg: double* grad_x, output: true}
  - {name: sign_of, return: Sign, arguments: [double x, {arg: Sign flip, default: positive}]}
  - {name: sign_letter, targets: [cpython], arguments: [double x, {arg: char* sign, output: true, value: 0}]}
  - {name: twice, return: int8_t, arguments: [int8_t x]}
  - {name: both, return: bool, arguments: [bool a, bool b]}
  - {name: turn, return: complex128, arguments: [complex128 z]}
  - {name: offset, return: double, arguments: [double x, {arg: double by, default: arg_x / 2}]}
  - {name: weighted, return: double, arguments: ["const double x[2]", {arg: "const double w[2]", default: NULL}]}
  - {name: total, return: float, arguments: ["const float x[WIDTH]"]}
  - {name: nibble_sum, return: int, arguments: [int n, "const int4 packed[n]"]}
  - {name: total_mass, return: double, arguments: [int n, "const Body bodies[n]"]}
  - name: momentum
    return: double
    before_call: CWRAP_CHECK(arg_axis >= 0 && arg_axis < 3, "no axis %d", arg_axis);
    arguments: [const Body* body, int axis]
  - {name: make_body, return: Body, arguments: [double mass, int16_t id]}
  - {name: grow, return: argument 0, arguments: [Body* body, double by]}
  - {name: plus, return: int, arguments: [int a, int b]}
  - {name: product, return: float, arguments: [float a, float b]}
  - {name: width, cname: width<real>, dtypes: [float32, float64], return: int, arguments: [real x]}
  - name: width_once
    cname: width<real>
    vectorize: false
    dtypes: [float16, float32, float64]
    return: int
    arguments:
      - real x
      - {arg: "const real beside[1]", convert: true, default: NULL, pass: false}
      - {arg: "const int index[1]", convert: true, default: NULL, pass: false}
  - {name: add_bytes, return: int, arguments: [int n, "const bool flags[n]"]}
  - {name: add_bytes_converted, cname: add_bytes, vectorize: false, return: int, arguments: [int n, {arg: "const bool flags[n]", convert: true}]}
  - {name: add_bytes_strictly, cname: add_bytes, vectorize: false, return: int, arguments: [int n, "const bool flags[n]"]}
  - {name: dot, return: double, arguments: [int n, "const double a[n]", "const double b[n]"]}
  - name: matrix_dot
    cname: dot
    vectorize: false
    return: double
    arguments: [CONSTANT int(view_a.size), {arg: "const double a[n][n]", convert: true}, {arg: "const double b[n][n]", convert: true}]
