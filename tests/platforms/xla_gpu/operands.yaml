# The kinds of operand and result that the reference kernels lack.
headers: [kernels.cuh]
defaults:
  cname: add<float>
  launch: {grid: (view_x.size + 31) / 32, block: 32}
functions:
  - name: by_columns
    arguments:
      - &size {arg: int size, value: view_x.size}
      - {arg: "const float x[m][n]", layout: F, convert: true}
      - {arg: "float y[m][n]", layout: F, output: true}
  - name: with_workspace
    arguments:
      - *size
      - const float x[n]
      - {arg: "double scratch[3 * n]", workspace: true, pass: false}
      - {arg: "float y[n]", output: true}
  - name: with_rate
    cname: add_scaled
    arguments:
      - *size
      - const float x[n]
      - {arg: const double* rate, traced: true}
      - {arg: "float y[n]", output: true}
  - name: in_turn
    stateful: true
    arguments: [*size, "const float x[n]", {arg: "float y[n]", output: true}]
