headers: [training.h]
functions:
  - name: centre
    dtypes: [float32, float64]
    backward: centre_backward
    arguments:
      - CONSTANT view_x.batch
      - int64_t n
      - const real x[...][n]
      - const real w[n]
      - {arg: "real y[...][n]", output: true}
      - {arg: "real mean[...]", output: true, saved: true}
  - name: centre_backward
    dtypes: [float32, float64]
    arguments:
      - CONSTANT view_x.batch
      - int64_t n
      - const real x[...][n]
      - const real w[n]
      - const real mean[...]
      - const real grad_y[...][n]
      - {arg: "real grad_x[...][n]", output: true, nullable: true}
      - {arg: "real grad_w[n]", output: true, nullable: true}
  - {name: last_computed, return: int}

  - name: product
    batched: true
    backward: product_backward
    autocast: float32
    arguments: [CONSTANT view_a.size, "const float a[...]", "const float b[...]", &y {arg: "float y[...]", output: true}]
  - name: product_backward
    batched: true
    backward: product_twice
    arguments:
      - CONSTANT view_a.size
      - const float a[...]
      - const float b[...]
      - const float grad_y[...]
      - {arg: "float grad_a[...]", output: true, nullable: true}
      - {arg: "float grad_b[...]", output: true, nullable: true}
  - name: product_twice
    arguments:
      - CONSTANT view_a.size
      - const float a[...]
      - const float b[...]
      - const float grad_y[...]
      - const float grad_grad_a[...]
      - const float grad_grad_b[...]
      - {arg: "float grad_a[...]", output: true}
      - {arg: "float grad_b[...]", output: true}
      - {arg: "float grad_grad_y[...]", output: true}

  - name: gather
    backward: scatter
    arguments: [int64_t n, "const float table[rows]", &at {arg: "const int at[n]", bounds: [0, rows]}, {arg: "float y[n]", output: true}]
  - name: scatter
    arguments: [int64_t n, {arg: int rows, pass: false}, *at, "const float grad_y[n]", {arg: "float grad_table[rows]", output: true}]

  - name: scale
    dtypes: [float32, bfloat16]
    autocast: bfloat16
    backward: scale_backward
    arguments: [CONSTANT view_x.size, "const real x[...]", &factor {arg: float factor, traced: true, default: 2}, {arg: "real y[...]", output: true}]
  - name: scale_backward
    cname: scale
    dtypes: [float32, bfloat16]
    arguments: [CONSTANT view_grad_y.size, "const real grad_y[...]", *factor, {arg: "real grad_x[...]", output: true}]
  - name: split
    arguments: [{arg: const double* x, traced: true}, {arg: int64_t whole, traced: true, kwarg_only: true}, {arg: "uint32_t bits[4]", output: true}]
  - {name: scale_into, cname: scale, arguments: [int64_t n, "const float x[n]", float factor, "float out[n]"]}
  - {name: copy_into, cname: cast, signature: "(x, *, to)", autocast: float32, arguments: [int64_t n, "const float x[n]", "float to[n]"]}

  - name: descend
    dtypes: [float32, float64]
    arguments:
      - int k
      - {arg: int64_t n, list: k}
      - {arg: "real p[n]", list: k}
      - {arg: "const real g[n]", list: k}
      - {arg: real rate, traced: true}
  - name: tile
    backward: tile_backward
    arguments: [&size {arg: int64_t size, list: 2}, "const float x[1]", {arg: "float y[size[0]][size[1]]", output: true}]
  - name: tile_backward
    arguments: [*size, "const float grad_y[size[0]][size[1]]", {arg: "float grad_x[1]", output: true}]
  - name: mix
    arguments:
      - int k
      - int64_t n
      - {arg: "const float parts[n]", list: k, convert: true}
      - {arg: double weights, list: k}
      - {arg: const char* words, list: k, default: NULL}
      - {arg: "float y[n]", output: true}
  - name: bump
    arguments:
      - int k
      - int64_t n
      - {arg: "float columns[n]", list: k, layout: strided}
      - {arg: int64_t steps, list: k, value: "view_columns.stride[0]"}

  - {name: seed, stateful: true, autocast: float32, arguments: [int value]}
  - {name: peek, return: int}  # stateful, since it has no inputs
  - name: draw
    stateful: true
    backward: draw_backward
    before_call: CWRAP_CHECK(counter >= 0, "not seeded");
    arguments: [CONSTANT view_x.size, "const float x[...]", *y]
  - {name: draw_backward, cname: cast, arguments: [CONSTANT view_grad_y.size, "const float grad_y[...]", {arg: "float grad_x[...]", output: true}]}
  - {name: draw_into, stateful: true, arguments: [int64_t n, "float y[n]"]}

  - name: widen
    cname: cast
    dtypes: [float8_e4m3fn, float8_e5m2]
    arguments: [int64_t n, "const real x[n]", {arg: "float y[n]", output: true}]
  - {name: to_e4m3, cname: cast, arguments: [int64_t n, &wide {arg: "const float x[n]", convert: true}, {arg: "float8_e4m3fn y[n]", output: true}]}
  - {name: to_e5m2, cname: cast, arguments: [int64_t n, *wide, {arg: "float8_e5m2 y[n]", output: true}]}
  - {name: bits_of, arguments: [int64_t n, {arg: "const float8_e4m3fn x[n]", convert: true}, {arg: "uint8_t y[n]", output: true}]}

  - name: square
    backward: square_backward
    arguments: [int64_t n, "const float x[n]", {arg: "float y[n]", output: true}, {arg: "float slope[n]", output: true, saved: true}]
  - {name: square_backward, cname: product, arguments: [int64_t n, "const float slope[n]", "const float grad_y[n]", {arg: "float grad_x[n]", output: true}]}
  - {name: head, cname: cast, backward: head_backward, arguments: [int64_t n, "const float x[>= n]", {arg: "float y[n]", output: true}]}
  - {name: head_backward, cname: cast, arguments: [int64_t n, "const float grad_y[n]", {arg: "float grad_x[n]", output: true}]}
