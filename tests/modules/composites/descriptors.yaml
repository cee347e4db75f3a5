# Arrays with `as`. Those functions without `targets` are built for every target.
headers: [descriptors.h]
defaults: {stateful: false}
types:
  Matrix: {array: {rows: "$view.shape[0]", columns: "$view.shape[1]", step: $view.ld, data: $view.data, block: NULL}}
  Tensor:
    array: tensor_create($view.data, $view.ndim, $view.shape, $dtype)
    dtypes: {float32: TENSOR_F32, float64: TENSOR_F64}
    free: tensor_destroy
  Strided: {array: {data: $view.data, ndim: $view.ndim, shape: $view.shape, strides: $view.stride}}
  Slice: {array: "{$view.data, size_t($view.size)}"}
  Short: {array: "make_short($view.data, $view.size)"}
functions:
  - name: transpose
    arguments:
      - {arg: "const double a[m][n]", layout: C_padded, as: const Matrix*}
      - {arg: "double b[n][m]", layout: C_padded, output: true, as: Matrix*}
  - {name: trace, return: double, vectorize: true, arguments: [{arg: "const double a[n][n]", as: Matrix}]}
  - name: trace_or_minus_one
    targets: [cpython]
    return: double
    arguments: [{arg: "const double a[n][n]", as: const Matrix*, default: NULL, convert: true}]
  - {name: traces, targets: [cpython], return: double, arguments: &many [int count, {arg: "const double a[2][2]", list: count, as: const Matrix*}]}
  - {name: traces_in_a_row, targets: [cpython], return: double, arguments: *many}
  - name: two_traces
    targets: [cpython]
    return: double
    arguments:
      - {arg: Product p, fields: [{arg: "const double a[n][n]", as: Matrix}, {arg: "const double b[n][n]", as: Matrix*}]}
  - {name: live_tensors, return: int, stateful: true}
  - name: negate
    dtypes: [float32, float64]
    batched: true
    arguments: [{arg: "const real x[...][n]", as: Tensor}, {arg: "real y[...][n]", output: true, as: Tensor}]
  - {name: first, targets: [cpython], return: double, arguments: [{arg: "const float x[...]", as: Tensor, nullable: true}]}
  - name: first_and_trace
    targets: [cpython]
    return: int
    raises: {when: result < 0}
    keep_result: true
    arguments: [{arg: "const float x[1]", as: Tensor}, {arg: "const double a[n][n]", layout: C_padded, as: Matrix}]
  - {name: firsts, return: double, arguments: [{arg: "const float x[...]", list: count, as: Tensor}]}
  - {name: last, targets: [cpython], return: float, arguments: [{arg: "const float x[...]", layout: any, as: const Strided&}]}
  - {name: total, targets: [cpython], return: double, arguments: [{arg: "const double x[n]", as: Slice<const double>}]}
  - {name: length, targets: [cpython], return: int, arguments: [{arg: "const double x[n]", as: Short}]}
