doc: dot, gemv and gemm from CBLAS, in four precisions. Views of larger arrays are passed uncopied.
headers: [cblas.h]
pkg_config: [openblas]
types:
  blasint: int
  CBLAS_TRANSPOSE:
    enum: {none: CblasNoTrans, transpose: CblasTrans, adjoint: CblasConjTrans}
    python_name: Transpose
defaults:
  release_gil: true  # OpenBLAS is thread-safe

functions:
  - name: dot
    doc: The sum of x[i] * y[i], with no conjugation.
    options:
      - dtypes: [float32, float64]
        cname: {float32: cblas_sdot, float64: cblas_ddot}
        return: real
        arguments:
          - blasint n
          - &x {arg: "const real x[n]", layout: strided}
          - &incx {arg: blasint incx, value: "view_x.stride[0]"}
          - &y {arg: "const real y[n]", layout: strided}
          - &incy {arg: blasint incy, value: "view_y.stride[0]"}
      - dtypes: [complex64, complex128]
        cname: {complex64: cblas_cdotu_sub, complex128: cblas_zdotu_sub}
        arguments: [blasint n, *x, *incx, *y, *incy, {arg: real* sum, output: true}]

  - name: gemv
    doc: alpha * op(a) @ x.
    options:
      - dtypes: [float32, float64]
        cname: {float32: cblas_sgemv, float64: cblas_dgemv}
        arguments:
          - CONSTANT CblasRowMajor
          - &trans {arg: CBLAS_TRANSPOSE trans, default: none, kwarg_only: true}
          - blasint m
          - blasint n
          - &alpha {arg: real alpha, default: 1}
          - &a {arg: "const real a[m][n]", layout: C_padded}
          - &lda {arg: blasint lda, value: view_a.ld}
          - &vector {arg: "const real x[trans == CblasNoTrans ? n : m]", layout: strided}
          - *incx
          - &beta {arg: real beta, value: 0}
          - &product {arg: "real y[trans == CblasNoTrans ? m : n]", layout: strided, output: true}
          - *incy
      - dtypes: [complex64, complex128]  # these take alpha and beta by address
        cname: {complex64: cblas_cgemv, complex128: cblas_zgemv}
        arguments:
          - CONSTANT CblasRowMajor
          - *trans
          - blasint m
          - blasint n
          - &complex_alpha {<<: *alpha, pass: "&arg_alpha"}
          - *a
          - *lda
          - *vector
          - *incx
          - &complex_beta {<<: *beta, pass: "&arg_beta"}
          - *product
          - *incy

  - name: gemm
    doc: alpha * op(a) @ op(b).
    options:
      - dtypes: [float32, float64]
        cname: {float32: cblas_sgemm, float64: cblas_dgemm}
        arguments:
          - CONSTANT CblasRowMajor
          - &trans_a {<<: *trans, arg: CBLAS_TRANSPOSE trans_a}
          - &trans_b {<<: *trans, arg: CBLAS_TRANSPOSE trans_b}
          - &m {arg: blasint m, value: "view_a.shape[trans_a != CblasNoTrans]"}
          - &n {arg: blasint n, value: "view_b.shape[trans_b == CblasNoTrans]"}
          - &k {arg: blasint k, value: "view_a.shape[trans_a == CblasNoTrans]"}
          - *alpha
          - &left {arg: "const real a[rows][columns]", layout: C_padded}
          - *lda
          - &right
            arg: "const real b[trans_b == CblasNoTrans ? k : n][trans_b == CblasNoTrans ? n : k]"
            layout: C_padded
          - &ldb {arg: blasint ldb, value: view_b.ld}
          - *beta
          - &c {arg: "real c[m][n]", layout: C_padded, output: true}
          - &ldc {arg: blasint ldc, value: view_c.ld}
      - dtypes: [complex64, complex128]
        cname: {complex64: cblas_cgemm, complex128: cblas_zgemm}
        arguments: [CONSTANT CblasRowMajor, *trans_a, *trans_b, *m, *n, *k,
                    *complex_alpha, *left, *lda, *right, *ldb, *complex_beta, *c, *ldc]
