code: |
  static void axpy(int n, double alpha, const double* x, double* y) {
    for (int i = 0; i < n; i++) y[i] += alpha * x[i];
  }
functions:
  - name: axpy
    doc: Add alpha * x to y, in place.
    before_call: CWRAP_CHECK(!isnan(arg_alpha), "alpha is not a number");
    arguments:
      - int n               # names a dimension, so it is inferred and hidden
      - double alpha
      - const double x[n]   # const: only read
      - double y[n]         # not const: must be writable, and is never a copy
