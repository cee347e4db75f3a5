# Arguments with `fields`. Those without `targets` are built for every target.
headers: [fields.h]
types:
  Method: {enum: {bisect: BISECT, newton: NEWTON}}
  Function: {callback: "double(double x, void* data)", userdata: data}
functions:
  - name: copy_rows
    arguments:
      - arg: Rows& p
        fields: &rows
          - int batch
          - int length
          - {arg: "const float x[batch][length]", member: x_ptr, layout: C_padded}
          - {arg: uint32_t x_stride, value: view_x.ld}
          - {arg: "float y[batch][length]", member: out_ptr, output: true}
          - {arg: bool negate, default: false}
  - {name: copy_rows_by_address, targets: [cpython], arguments: [{arg: Rows* p, fields: *rows}]}
  - {name: copy_rows_by_value, targets: [cpython], arguments: [{arg: Rows p, fields: *rows}]}
  - name: copy_rows_hooked
    cname: copy_rows
    targets: [cpython]
    before_call: |
      arg_p.undeclared = 100;
      arg_negate = true;
      arg_batch += arg_more;
    arguments: [{arg: Rows& p, fields: *rows}, {arg: int more, default: 0, pass: false}]
  - name: sum_settings
    return: double
    arguments:
      - arg: Settings* s
        init: set_defaults
        fields:
          - double tolerance
          - Method method
          - {arg: int steps, default: 3}
          - {arg: Limits limits, fields: [int most]}
          - unsigned flags
          - {arg: int used, output: true}
          - {arg: double error, output: true}
  - name: sum_without_init
    cname: sum_settings
    targets: [cpython]
    return: double
    raises: {when: arg_used > 5, type: ValueError, message: "{arg_used} steps"}
    keep_result: true
    arguments:
      - arg: Settings* s
        fields:
          - int steps
          - {arg: int least, member: limits.least, bounds: [0, 10]}
          - {arg: Limits* other, fields: [{arg: int most, default: 0}]}
          - {arg: Method method, if_true: NEWTON, if_false: BISECT, default: false}
          - {arg: int used, output: true, value: 1}
  - name: scale
    dtypes: [float32, float64]
    backward: scale_backward
    arguments:
      - {arg: Scaling<real> p, fields: [int64_t n, real factor, "const real x[n]", {arg: "real y[n]", output: true}]}
  - name: scale_backward
    dtypes: [float32, float64]
    arguments:
      - arg: Scaling<real> p
        fields:
          - int64_t n
          - real factor
          - {arg: "const real grad_y[n]", member: x}
          - {arg: "real grad_x[n]", member: y, output: true}
  - name: on_line
    vectorize: true
    return: double
    arguments: [{arg: Line* line, init: default_line, fields: [double x, {arg: double slope, vectorize: false}]}]
  - name: on_any_line
    cname: on_line
    targets: [cpython]
    vectorize: true
    return: double
    arguments: [{arg: Line* line, init: default_line, fields: [double x, double slope]}]
  - name: sum_packed
    return: double
    arguments:
      - arg: const Packed* p
        fields:
          - char tag
          - {arg: int sizes, list: count}
          - const char* name
          - "const float weights[2][2]"
          - "const double x[n]"
          - int n
    targets: [cpython]
  - name: dot
    return: double
    arguments:
      - {arg: Span a, fields: [int n, {arg: "const double x[n]", member: data}]}
      - {arg: Span b, fields: [int n, {arg: "const double y[n]", member: data}]}
    targets: [cpython]
  - name: at_ends
    targets: [cpython]
    return: double
    arguments:
      - {arg: const Integrand* f, fields: [Function function, {arg: void* params, value: userdata_function}]}
      - double a
      - argument 1
  - name: sum_spelled
    targets: [cpython]
    return: double
    arguments:
      - {arg: Spelled p, fields: ["const int64_t counts[n]", "const double points[n][3]", "const complex128 z[n]", int n]}
  - name: in_cells
    cname: last_of_first_row
    targets: [cpython]
    return: double
    arguments:
      - arg: Grid* grid
        kwarg_only: true
        fields: [{arg: "const double cells[m][n]", any_length: true}]
  - name: in_columns
    cname: last_of_first_row
    targets: [cpython]
    return: double
    arguments: [{arg: Grid* grid, fields: [{arg: "const double cells[m][n]", layout: F, any_length: true}]}]
  - name: in_rows
    cname: last_of_first_row
    targets: [cpython]
    return: double
    arguments: [{arg: Grid* grid, fields: [{arg: "double rows[m][n]", layout: strided, any_length: true}]}]
