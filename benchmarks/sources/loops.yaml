headers: [loops.h]
defaults: {vectorize: true}
functions:
  - {name: blend, return: double, arguments: [double a, double b]}
  - name: rotate
    arguments: ["const double r[3][3]", "const double p[3]", {arg: "double q[3]", output: true, uninitialized: true}]
