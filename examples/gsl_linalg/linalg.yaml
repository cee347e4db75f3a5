doc: Linear algebra from the GNU Scientific Library, on NumPy arrays and on slices of them.
headers: [gsl/gsl_blas.h, gsl/gsl_errno.h, gsl/gsl_linalg.h]
pkg_config: [gsl]
init: gsl_set_error_handler_off();  # by default GSL aborts
exceptions: {GslError: RuntimeError}
types:
  gsl_vector: {array: {size: "$view.shape[0]", stride: "$view.stride[0]", data: $view.data}}
  gsl_matrix: {array: {size1: "$view.shape[0]", size2: "$view.shape[1]", tda: $view.ld, data: $view.data}}
  gsl_permutation: {array: {size: $view.size, data: $view.data}}
defaults:
  release_gil: true  # none of these has any state
  return: int
  raises: {when: result, type: GslError, message: "{gsl_strerror(result)}"}

functions:
  - name: dot
    cname: gsl_blas_ddot
    arguments:
      - &x {arg: "const double x[n]", layout: strided, as: const gsl_vector*}
      - {arg: "const double y[n]", layout: strided, as: const gsl_vector*}
      - {arg: double* product, output: true}

  - name: axpy
    cname: gsl_blas_daxpy
    doc: Adds alpha * x to y, in place.
    arguments: [double alpha, *x, {arg: "double y[n]", layout: strided, as: gsl_vector*}]

  - name: matmul
    cname: gsl_blas_dgemm
    arguments:
      - CONSTANT CblasNoTrans
      - CONSTANT CblasNoTrans
      - CONSTANT 1
      - {arg: "const double a[m][k]", layout: C_padded, as: const gsl_matrix*}
      - {arg: "const double b[k][n]", layout: C_padded, as: const gsl_matrix*}
      - CONSTANT 0
      - {arg: "double c[m][n]", layout: C_padded, output: true, as: gsl_matrix*}

  - name: lu
    cname: gsl_linalg_LU_decomp
    doc: The factors L and U in one matrix, the order of the rows, and the sign of that permutation.
    before_call: &not_empty CWRAP_CHECK(arg_n > 0, "GSL takes no empty matrix");
    arguments:
      - {arg: "double a[n][n]", copy: true, output: true, as: gsl_matrix*}
      - {arg: "size_t order[n]", output: true, as: gsl_permutation*}
      - {arg: int* sign, output: true}

  - name: cholesky
    cname: gsl_linalg_cholesky_decomp1
    doc: Writes the factor L over the lower triangle of a.
    before_call: *not_empty
    arguments: [{arg: "double a[n][n]", layout: C_padded, as: gsl_matrix*}]

  - name: cholesky_solve
    cname: gsl_linalg_cholesky_solve
    before_call: *not_empty
    arguments:
      - {arg: "const double factor[n][n]", layout: C_padded, as: const gsl_matrix*}
      - {arg: "const double b[n]", layout: strided, convert: true, as: const gsl_vector*}
      - {arg: "double x[n]", layout: strided, output: true, as: gsl_vector*}

  - name: svd
    cname: gsl_linalg_SV_decomp
    doc: U, V and the singular values of a matrix with at least as many rows as columns.
    before_call: *not_empty
    arguments:
      - {arg: "double a[m][n]", copy: true, output: true, as: gsl_matrix*}
      - {arg: "double v[n][n]", output: true, as: gsl_matrix*}
      - {arg: "double s[n]", output: true, as: gsl_vector*}
      - {arg: "double work[n]", workspace: true, as: gsl_vector*}
