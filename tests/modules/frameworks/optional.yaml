# Outputs with `when`, and arrays with `differentiable: false`, for every target.
headers: [optional.h]
constants: [int LONGEST = 4]
types:
  Span: {struct: [float low, float high]}
  Row: {array: {data: $view.data, n: $view.size}}
functions:
  - name: softmax
    backward: softmax_backward
    batched: true
    arguments:
      - CONSTANT view_x.batch
      - int n
      - const float x[...][n]
      - {arg: "float lse[...]", output: true, when: return_lse, differentiable: false}
      - {arg: "float y[...][n]", output: true}
      - {arg: bool return_lse, default: false, pass: false}
  - name: softmax_backward
    batched: true
    arguments:
      - CONSTANT view_x.batch
      - int n
      - const float x[...][n]
      - {arg: "const float lse[...]", nullable: true}
      - CONSTANT nullptr
      - const float grad_y[...][n]
      - {arg: "float grad_x[...][n]", output: true}

  # The optional output has a gradient, which the backward function can do without.
  - name: softmax_and_lse
    cname: softmax
    backward: softmax_and_lse_backward
    arguments:
      - CONSTANT 1
      - int n
      - const float x[n]
      - {arg: float* lse, output: true, when: return_lse}
      - {arg: "float y[n]", output: true}
      - {arg: bool return_lse, pass: false}
  - name: softmax_and_lse_backward
    cname: softmax_backward
    arguments:
      - CONSTANT 1
      - int n
      - const float x[n]
      - CONSTANT nullptr
      - {arg: "const float grad_lse[1]", nullable: true}
      - const float grad_y[n]
      - {arg: "float grad_x[n]", output: true}

  # This one cannot do without it.
  - name: powers
    backward: powers_backward
    arguments:
      - int n
      - const float x[n]
      - {arg: "float square[n]", output: true}
      - {arg: "float cube[n]", output: true, when: degree >= 3}
      - {arg: int degree, pass: false}
  - name: powers_backward
    arguments: [int n, "const float x[n]", "const float grad_square[n]", "const float grad_cube[n]", {arg: "float grad_x[n]", output: true}]

  # These two cannot do without the output itself.
  - name: grow
    backward: grow_backward
    arguments:
      - int n
      - const float x[n]
      - {arg: "float y[n]", output: true}
      - {arg: "float slope[n]", output: true, saved: true, when: training}
      - {arg: bool training, pass: false}
  - name: grow_and_slope
    cname: grow
    backward: grow_backward
    arguments: [int n, "const float x[n]", {arg: "float y[n]", output: true}, {arg: "float slope[n]", output: true, differentiable: false}]
  - name: grow_backward
    backward: grow_backward_backward
    arguments: [int n, "const float slope[n]", "const float grad_y[n]", {arg: "float grad_x[n]", output: true}]
  - name: grow_backward_backward
    cname: grow_backward
    after_call: grow_backward(arg_n, arg_grad_y, arg_grad_grad_x, arg_grad_slope);
    arguments:
      - int n
      - const float slope[n]
      - {arg: "const float grad_y[n]", pass: false}
      - const float grad_grad_x[n]
      - {arg: "float grad_slope[n]", output: true, pass: false}
      - {arg: "float grad_grad_y[n]", output: true}

  # Here the backward function says that the slope is a constant.
  - name: grow_steadily
    cname: grow
    backward: steady_backward
    arguments: [int n, "const float x[n]", {arg: "float y[n]", output: true}, {arg: "float slope[n]", output: true, saved: true}]
  - name: steady_backward
    cname: grow_backward
    backward: steady_backward_backward
    arguments: [int n, {arg: "const float slope[n]", differentiable: false}, "const float grad_y[n]", {arg: "float grad_x[n]", output: true}]
  - name: steady_backward_backward
    cname: grow_backward
    arguments: [int n, "const float slope[n]", "const float grad_grad_x[n]", {arg: "float grad_grad_y[n]", output: true}]

  - name: shift
    backward: shift_backward
    arguments:
      - int n
      - const float x[n]
      - {arg: "const float bias[n]", nullable: true}
      - {arg: "float y[n]", output: true}
      - {arg: bool frozen, default: false, pass: false}
    before_call: (void)arg_frozen;
  - name: shift_backward
    arguments:
      - int n
      - {arg: "const float bias[n]", nullable: true, pass: false}
      - {arg: bool frozen, pass: false}
      - const float grad_y[n]
      - {arg: "float grad_x[n]", output: true, nullable: true}
      - {arg: "float grad_bias[n]", output: true, nullable: true, when: bias && !frozen}

  - name: survey
    return: int
    arguments:
      - int n
      - const float x[n]
      - {arg: "float steps[n - 1]", output: true, when: n > 0 && n <= LONGEST}
      - {arg: "bool positive[n]", output: true, when: wanted & 2}
      - {arg: "Span span[1]", output: true, when: wanted & 4}
      - {arg: float* total, output: true, when: wanted & 8}
      - {arg: bool* any, output: true, when: "job == 'A'"}
      - {arg: "float scratch[n]", workspace: true, when: wanted & 32}
      - {arg: int wanted, pass: false}
      - {arg: char job, default: N, pass: false}

  - name: run_job
    arguments:
      - arg: Job& job
        fields:
          - int n
          - const float x[n]
          - {arg: "float twice[n]", output: true, when: doubles}
          - {arg: int* count, output: true, when: "!doubles"}
      - {arg: bool doubles, pass: false}

  - name: positives
    targets: [cpython, pybind11]
    return: int
    arguments: [int n, "const float x[n]", {arg: "float kept[n]", output: true, trim: result, when: keeps}, {arg: bool keeps, pass: false}]

  - name: copied
    cname: copied<real, $wanted>
    dtypes: [float32, bool]
    arguments: [int n, "const real x[n]", {arg: "real y[n]", output: true, when: wanted}, {arg: bool wanted, values: [false, true], pass: false}]

  - name: followed
    cname: strides_of
    return: int
    arguments:
      - {arg: "const float x[m][n]", layout: strided, pass: view_x.stride}
      - {arg: "float y[m][n]", output: true, like: x, when: wanted, any_length: true}
      - CONSTANT view_y.stride
      - {arg: bool wanted, pass: false}

  - name: described
    return: int
    arguments:
      - {arg: "const float x[n]", pass: false}
      - {arg: "float y[n]", output: true, as: Row*, when: wanted}
      - {arg: "float z[n]", output: true, as: Row, when: wanted}
      - {arg: bool wanted, pass: false}

  - name: seeded
    cname: grow
    arguments: [int n, "const float x[n]", {arg: "float y[n]", output: true}, {arg: "float slope[n]", output: true, when: seed}, {arg: uint64_t seed, pass: false}]

  # The hook comes after the wrapper has decided.
  - name: meddled
    cname: grow
    before_call: arg_wanted = arg_n == 2;
    arguments: [int n, "const float x[n]", {arg: "float y[n]", output: true}, {arg: "float slope[n]", output: true, when: wanted}, {arg: bool wanted, pass: false}]

  - name: plus_scratch
    vectorize: true
    return: float
    arguments: [float x, {arg: "float scratch[1]", workspace: true, when: uses}, {arg: bool uses, pass: false}]

  - name: scaled
    backward: scaled_backward
    arguments:
      - int n
      - const float x[n]
      - {arg: "const float scale[1]", differentiable: false}
      - {arg: "float amax[1]", nullable: true, differentiable: false}
      - {arg: "float y[n]", output: true}
  - name: times
    cname: scaled
    backward: scaled_backward
    arguments: [int n, "const float x[n]", {arg: "const float scale[1]", differentiable: false}, CONSTANT nullptr, {arg: "float y[n]", output: true}]
  - name: scaled_backward
    arguments: [int n, "const float scale[1]", "const float grad_y[n]", {arg: "float grad_x[n]", output: true}]

  - {name: observe, arguments: [int n, "const float x[n]", {arg: "float amax[1]", differentiable: false}]}
  - {name: largest, cname: observe, arguments: [int n, "const float x[n]", {arg: "float amax[1]", output: true, differentiable: false}]}

  - name: normalised
    backward: normalised_backward
    arguments: [int n, "const float x[n]", {arg: "float amax[1]", differentiable: false}, {arg: "float y[n]", output: true}]
  - name: normalised_backward
    arguments: [int n, "const float amax[1]", "const float grad_y[n]", {arg: "float grad_x[n]", output: true}]

  - name: count_calls
    backward: same_backward
    arguments: [int k, int n, "const float x[n]", {arg: "float counts[1]", list: k, differentiable: false}, {arg: "float y[n]", output: true}]
  - name: passed_on
    cname: shift
    backward: same_backward
    batched: true
    arguments: [CONSTANT int(view_x.size), "const float x[...]", CONSTANT nullptr, {arg: "float y[...]", output: true}]
  - name: same_backward
    cname: shift_backward
    batched: true
    arguments: [CONSTANT int(view_grad_y.size), "const float grad_y[...]", {arg: "float grad_x[...]", output: true}, CONSTANT nullptr]
