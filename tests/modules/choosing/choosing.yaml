# For every target. A test calls each function, and sees from the result which kernel has run.
headers: [choosing.h]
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
