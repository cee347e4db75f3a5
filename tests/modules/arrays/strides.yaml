headers: [strides.h]
functions:
  # `layout: rows`
  - name: product
    backward: product_backward
    arguments:
      - int b
      - int s
      - int d
      - &x {arg: "const float x[b][s][d]", layout: rows}
      - CONSTANT view_x.stride[0]
      - {arg: int64_t x1, value: "view_x.stride[1]"}
      - &y {arg: "const float y[b][s][d]", layout: rows}
      - CONSTANT view_y.stride
      - {arg: "float z[b][s][d]", output: true}
  - name: product_backward
    arguments:
      - int b
      - int s
      - int d
      - *x
      - CONSTANT view_x.stride
      - *y
      - CONSTANT view_y.stride
      - {arg: "const float grad_z[b][s][d]", layout: rows}
      - CONSTANT view_grad_z.stride
      - {arg: "float grad_x[b][s][d]", output: true}
      - {arg: "float grad_y[b][s][d]", output: true}
  - {name: count_up, targets: [cpython, torch], arguments: [int m, int n, {arg: "float x[m][n]", layout: rows}, CONSTANT view_x.ld]}
  - name: counted
    cname: count_up
    targets: [cpython]
    arguments: [int m, int n, {arg: "float x[m][n]", layout: rows, output: true}, CONSTANT view_x.ld]
  - name: corner
    vectorize: true
    targets: [cpython]
    return: float
    arguments: [int m, int n, {arg: "const float x[m][n]", layout: rows}, CONSTANT view_x.ld]
  - name: address_of_rows
    targets: [cpython, torch]
    cname: low_address
    return: int
    arguments: [{arg: "const float x[...]", layout: rows, any_length: true, pass: "(&view_x)->data"}]

  # `convert: layout` and `convert: unsafe`
  - name: relaid_squares
    cname: squares<real>
    dtypes: [float32, bfloat16]
    backward: squares_backward
    arguments: [&size CONSTANT view_x.size, {arg: "const real x[...]", convert: layout}, &result {arg: "real y[...]", output: true}]
  - name: rounded_squares
    cname: squares<real>
    dtypes: [bfloat16]
    backward: squares_backward
    arguments: [*size, &rounded {arg: "const real x[...]", convert: unsafe}, *result]
  - name: squares_backward
    cname: squares_backward<real>
    dtypes: [float32, bfloat16]
    arguments: [*size, "const real x[...]", "const real grad_y[...]", {arg: "real grad_x[...]", output: true}]
  - name: address_of_relaid
    targets: [cpython, torch]
    cname: low_address
    return: int
    arguments: [{arg: "const float x[...]", convert: layout, any_length: true}]
  - {name: widest, cname: copy<real>, dtypes: [float32, float64], targets: [jax], arguments: [*size, *rounded, *result]}
  - name: rounded_like
    cname: copy<real>
    options: [{dtypes: [int16, float16, float32]}, {dtypes: [complex64], targets: [cpython]}]
    before_call: (void)arg_like;
    arguments: [*size, *rounded, {arg: "const real like[1]", pass: false}, *result]
  - {name: rounded, cname: copy<real>, dtypes: [float16, float32], arguments: [*size, *rounded, *result]}
  - {name: counted_copy, cname: count_up, arguments: [int m, int n, {arg: "float x[m][n]", copy: true, convert: layout, output: true}, CONSTANT arg_n]}

  # `like`
  - name: twice
    cname: add_twice<float>
    batched: true
    backward: twice_backward
    arguments:
      - CONSTANT view_x.ndim
      - CONSTANT view_x.shape
      - {arg: "const float x[...]", layout: any}
      - CONSTANT view_x.stride
      - CONSTANT view_y.shape
      - {arg: "float y[...]", output: true, like: x}
      - CONSTANT view_y.stride
  - name: twice_backward
    cname: add_twice<float>
    arguments:
      - CONSTANT view_grad_y.ndim
      - CONSTANT view_grad_y.shape
      - {arg: "const float grad_y[...]", layout: strided}
      - CONSTANT view_grad_y.stride
      - CONSTANT view_grad_x.shape
      - {arg: "float grad_x[...]", output: true, like: grad_y, nullable: true}
      - CONSTANT view_grad_x.stride
  - name: tiled
    cname: add_twice<float>
    arguments:
      - CONSTANT 3
      - CONSTANT view_x.shape
      - {arg: "const float x[a][b][c]", convert: layout, layout: F, nullable: true}
      - CONSTANT view_x.stride
      - CONSTANT view_y.shape
      - {arg: "float y[a + 1][b][2 * c]", output: true, like: x, align: 64}
      - CONSTANT view_y.stride
  - name: twice_rows
    cname: add_twice<float>
    arguments:
      - CONSTANT 3
      - CONSTANT view_x.shape
      - {arg: "const float x[a][b][c]", convert: layout, layout: rows}
      - CONSTANT view_x.stride
      - CONSTANT view_y.shape
      - {arg: "float y[a][b][c]", output: true, like: x}
      - CONSTANT view_y.stride
