headers: [structs.h]
sources: [structs.c]
types:
  Matrix: {array: {rows: "$view.shape[0]", columns: "$view.shape[1]", step: $view.ld, data: $view.data}}
  Span:
    array: make_span($view.data, $view.size)
    struct: [size_t size, "const float data[size]"]
functions:
  - name: affine_flat
    arguments: &affine
      - int rows
      - int columns
      - {arg: uint32_t step, value: view_x.ld}
      - float scale
      - float shift
      - const float x[rows][columns]
      - {arg: "float y[rows][columns]", output: true}
  - {name: affine_params, arguments: [{arg: const Params* p, fields: *affine}]}
  - name: corner_flat
    arguments:
      - int rows
      - int columns
      - const float x[rows][columns]
      - {arg: int x_step, value: view_x.ld}
      - float y[rows][columns]
      - {arg: int y_step, value: view_y.ld}
  - name: corner_of_matrices
    arguments: [{arg: "const float x[rows][columns]", as: const Matrix*}, {arg: "float y[rows][columns]", as: Matrix*}]
  - {name: last_flat, return: float, arguments: ["const float x[n]", size_t n]}
  - {name: last_of_span, return: float, arguments: [{arg: "const float x[n]", as: Span}]}
  - {name: last_of_address, targets: [cpython], return: float, arguments: [const Span* x]}
