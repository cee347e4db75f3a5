# `layout: rows`, the values of `convert`, and `like`, on a GPU.
module: gpu_strides
headers: [gpu_kernels.cuh]
cuda: {archs: [90]}
defaults: {cname: doubled_strided, launch: {grid: m, block: 32}}
functions:
  - name: of_rows
    arguments:
      - int n
      - {arg: "const float x[m][n]", layout: rows}
      - &x0 {arg: int x0, value: "view_x.stride[0]"}
      - CONSTANT 1
      - &y {arg: "float y[m][n]", output: true, like: x}
      - &y0 {arg: int y0, value: "view_y.stride[0]"}
      - CONSTANT 1
  - name: of_strided
    arguments:
      - int n
      - {arg: "const float x[m][n]", layout: strided}
      - *x0
      - {arg: int x1, value: "view_x.stride[1]"}
      - *y
      - *y0
      - &y1 {arg: int y1, value: "view_y.stride[1]"}
  - {name: relaid, arguments: [int n, {arg: "const float x[m][n]", convert: layout}, *x0, CONSTANT 1, *y, *y0, *y1]}
  - {name: rounded, arguments: [int n, {arg: "const float x[m][n]", convert: unsafe}, *x0, CONSTANT 1, *y, *y0, *y1]}
