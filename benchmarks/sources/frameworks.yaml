module: timed
headers: [kernels.h]
sources: [kernels.c]
functions:
  - name: scale
    cname: kernel_scale
    arguments:
      - const double x[n]
      - double a
      - {arg: "double y[n]", output: true, uninitialized: true}
      - int64_t n
