# For every target. A test calls each function, and sees from the result which kernel has run.
headers: [choosing.h]
types:
  Rounding: {enum: {down: ROUND_DOWN, nearest: ROUND_NEAREST, up: ROUND_UP}}
functions:
  - name: scaled
    dtypes: {in_t: [float16, float32], out_t: [float16, bfloat16, float32]}
    cname: scaled<in_t, out_t>
    arguments:
      - int n
      - const in_t x[n]
      - {arg: double by, default: 1}
      - {arg: dtype out_t, default: in_t}
      - {arg: "out_t y[n]", output: true}

  - name: product
    dtypes: &pairs
      - {x_t: float32, w_t: [float16, float32], out_t: float32}
      - {w_t: float16, x_t: float16, out_t: [float16, float32]}
    cname: product<x_t, w_t, out_t>
    backward: product_backward
    arguments:
      - int n
      - const x_t x[n]
      - const w_t w[n]
      - {arg: dtype out_t, default: float32, kwarg_only: true}
      - {arg: "out_t y[n]", output: true}
  - name: product_backward
    dtypes: *pairs
    cname: product_backward<x_t, w_t, out_t>
    arguments:
      - int n
      - const x_t x[n]
      - const w_t w[n]
      - const out_t grad_y[n]
      - {arg: "x_t grad_x[n]", output: true}
      - {arg: "w_t grad_w[n]", output: true}

  # No array has the chosen type.
  - name: sum_in
    dtypes: {sum_t: [float16, float32]}
    cname: sum_in<sum_t>
    backward: sum_in_backward
    arguments: [int n, "const float x[n]", dtype sum_t, {arg: "float y[1]", output: true}]
  - name: sum_in_backward
    dtypes: {sum_t: [float16, float32]}
    cname: sum_in_backward<sum_t>
    arguments: [int n, dtype sum_t, "const float grad_y[1]", {arg: "float grad_x[n]", output: true}]

  - name: count_up
    dtypes: [float32, int8]
    cname: count_up<real>
    arguments: [int n, {arg: dtype dtype, default: float32}, {arg: "real y[n]", output: true}]

  - name: sizes
    dtypes: [{a_t: [int8, int16], b_t: float32}, {a_t: int16, b_t: float16}]
    cname: sizes_$a_t_$b_t
    python_name: {int8_float32: sizes_bf, int16_float32: sizes_hf, int16_float16: sizes_he}
    return: int
    stateful: false
    before_call: if (sizeof(a_t) + sizeof(b_t_part) > 6) CWRAP_RAISE(ValueError, "too wide");

  - name: times
    vectorize: true
    dtypes: {count_t: [int8, int32], value_t: [float16, float32]}
    cname: "[](count_t k, value_t x) { return value_t(float(x) * k + sizeof(k)); }"
    return: value_t
    arguments: [count_t k, value_t x]

  - name: row_sums
    cname: row_sums<$width, $negated>
    backward: row_sums_backward
    arguments:
      - int rows
      - {arg: int width, values: &widths [2, 3, kWide], pass: false}
      - const float x[rows][width]
      - {arg: bool negated, values: [false, true], default: false, pass: false}
      - {arg: "float y[rows]", output: true}
  - name: row_sums_backward
    cname: row_sums_backward<$width, $negated>
    arguments:
      - int rows
      - {arg: int width, values: *widths, pass: false}
      - const float grad_y[rows]
      - {arg: bool negated, values: [false, true], pass: false}
      - {arg: "float grad_x[rows][width]", output: true}

  - name: rounding_value
    cname: constant<$mode>
    return: int
    arguments: [{arg: Rounding mode, values: [down, ROUND_UP], default: up, pass: false}]

  # The hook rounds up to a size that there is a kernel for.
  - name: tile_for
    cname: constant<$size>
    return: int
    before_call: if (arg_size > 0 && arg_size < 16) arg_size = 16;
    arguments: [{arg: long size, values: [-1, 16, 0x20], pass: false}]

  - name: shift
    vectorize: true
    cname: shifted<$by>
    return: int
    arguments: [int x, {arg: int by, values: [1, 4], pass: false}]

  - name: narrow
    cname: narrow_$bytes
    return: int
    arguments: [int x, {arg: int bytes, values: [1, 2], pass: false}]

  - name: first_case
    return: int
    before_call: const bool is_even = arg_x % 2 == 0;
    cases:
      - {when: arg_x < 0, cname: narrow_1}
      - {when: is_even && 100 / arg_x < 5, cname: shifted<$by>}
      - {when: arg_x < 100}
    cname: shifted<0>
    arguments: [int x, {arg: int by, values: [1, 4], default: 1, pass: false}]

  - name: last_resort
    dtypes: {t: [float32, int8]}
    cases:
      - {when: arg_n > 2, cname: count_up<t>}
      - {cname: "[](int n, t* y) { if (n) *y = sizeof(t); }"}
    arguments: [int n, dtype t, {arg: "t y[n]", output: true}]
