module: timed
headers: [kernels.h]
sources: [kernels.c]
defaults: {cname: kernel_scale, release_gil: false}
functions:
  - name: scale
    release_gil: true
    arguments: [&x "const double x[n]", double a, &y {arg: "double y[n]", output: true, uninitialized: true}, int64_t n]
  - {name: kept, arguments: [*x, double a, *y, int64_t n]}
  - {name: flattened, arguments: ["const double x[m][n]", double a, {arg: "double y[m * n]", output: true, uninitialized: true}, CONSTANT arg_m * arg_n]}
  - {name: converting, arguments: [{arg: *x, convert: true}, double a, *y, int64_t n]}
  - {name: into, arguments: [*x, double a, "double y[n]", int64_t n]}
  - {name: traced, arguments: [*x, {arg: double a, traced: true}, *y, int64_t n]}
  - {name: recorded, backward: recorded_backward, arguments: [*x, double a, *y, int64_t n]}
  - {name: converted_and_recorded, backward: recorded_backward, arguments: [{arg: *x, convert: true}, double a, *y, int64_t n]}
  - name: recorded_backward
    arguments: ["const double grad_y[n]", double a, {arg: "double grad_x[n]", output: true, uninitialized: true}, int64_t n]
