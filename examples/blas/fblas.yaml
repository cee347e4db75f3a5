doc: Fortran's BLAS in four precisions, with the signatures of scipy.linalg.blas. It needs no header.
pkg_config: [openblas]
defaults:
  convention: fortran
  release_gil: true  # OpenBLAS is thread-safe
  dtypes: [float32, float64, complex64, complex128]

functions:
  - name: axpy
    doc: y + a * x, in y itself where that is an array of the right type.
    cname: {float32: saxpy_, float64: daxpy_, complex64: caxpy_, complex128: zaxpy_}
    signature: (x, y, n, a, offx, incx, offy, incy)
    may_alias: true
    arguments:
      - &n {arg: int n, default: (view_x.size - arg_offx) / abs(arg_incx)}
      - {arg: real a, default: 1}
      - &x {arg: "const real x[>= 1 + offx + (n - 1) * abs(incx)]", convert: true, pass: arg_x + arg_offx}
      - &offx {arg: int offx, default: 0, bounds: [0, view_x.size + 1], pass: false}
      - &incx {arg: int incx, default: 1}
      - {arg: "real y[>= 1 + offy + (n - 1) * abs(incy)]", copy: if_needed, output: true, pass: arg_y + arg_offy}
      - &offy {arg: int offy, default: 0, bounds: [0, view_y.size + 1], pass: false}
      - &incy {arg: int incy, default: 1}

  - name: dot
    doc: The sum of x[i] * y[i].
    cname: {float32: sdot_, float64: ddot_, complex64: cdotu_, complex128: zdotu_}
    signature: &dot_signature (x, y, n, offx, incx, offy, incy)
    return: real
    arguments: &dot_arguments
      - *n
      - *x
      - *offx
      - *incx
      - {arg: "const real y[>= 1 + offy + (n - 1) * abs(incy)]", convert: true, pass: arg_y + arg_offy}
      - *offy
      - *incy

  - name: dotc
    doc: The sum of conj(x[i]) * y[i].
    cname: {float32: sdot_, float64: ddot_, complex64: cdotc_, complex128: zdotc_}
    signature: *dot_signature
    return: real
    arguments: *dot_arguments

  - name: nrm2
    doc: The Euclidean norm of x.
    cname: {float32: snrm2_, float64: dnrm2_, complex64: scnrm2_, complex128: dznrm2_}
    signature: (x, n, offx, incx)
    return: real_part
    arguments: [*n, *x, *offx, {<<: *incx, bounds: [1, INT_MAX]}]

  - name: gemv
    doc: alpha * op(a) @ x + beta * y. trans is 0, 1 to transpose, or 2 to conjugate as well.
    cname: {float32: sgemv_, float64: dgemv_, complex64: cgemv_, complex128: zgemv_}
    signature: (alpha, a, x, beta, y, offx, incx, offy, incy, trans, overwrite_y)
    before_call: CWRAP_CHECK(arg_incx && arg_incy, "gemv() needs increments that are not 0");
    arguments:
      - {arg: int trans, default: 0, bounds: [0, 3], pass: '"NTC"[arg_trans]'}
      - int m
      - int n
      - real alpha
      - {arg: "const real a[m][n]", convert: true, layout: F_padded}
      - &lda {arg: int lda, value: view_a.ld}
      - {<<: *x, arg: "const real x[>= 1 + offx + ((trans ? m : n) - 1) * abs(incx)]"}
      - *offx
      - *incx
      - &beta {arg: real beta, default: 0}
      - arg: "real y[>= 1 + offy + ((trans ? n : m) - 1) * abs(incy)]"
        default: zeros
        copy: "!arg_overwrite_y"
        output: true
        pass: arg_y + arg_offy
      - {<<: *offy, bounds: [0, INT_MAX]}
      - *incy
      - {arg: int overwrite_y, default: 0, pass: false}

  - name: ger
    doc: a + alpha * outer(x, y). An increment is 1, or -1 to reverse its vector.
    cname: {float32: sger_, float64: dger_, complex64: cgeru_, complex128: zgeru_}
    signature: &ger_signature (alpha, x, y, incx, incy, a, overwrite_x, overwrite_y, overwrite_a)
    before_call: &units CWRAP_CHECK(arg_incx && arg_incy, "an increment must be 1 or -1");
    may_alias: true
    arguments: &ger_arguments
      - int m
      - int n
      - real alpha
      - {arg: "const real x[m]", copy: "!arg_overwrite_x"}
      - {<<: *incx, bounds: [-1, 2]}
      - {arg: "const real y[n]", copy: "!arg_overwrite_y"}
      - {<<: *incy, bounds: [-1, 2]}
      - {arg: "real a[m][n]", default: zeros, copy: "!arg_overwrite_a", output: true}
      - *lda
      - {arg: int overwrite_x, default: 1, pass: false}
      - {arg: int overwrite_y, default: 1, pass: false}
      - {arg: int overwrite_a, default: 0, pass: false}

  - name: gerc
    doc: a + alpha * outer(x, conj(y)).
    cname: {float32: sger_, float64: dger_, complex64: cgerc_, complex128: zgerc_}
    signature: *ger_signature
    before_call: *units
    may_alias: true
    arguments: *ger_arguments

  - name: gemm
    doc: alpha * op(a) @ op(b) + beta * c.
    cname: {float32: sgemm_, float64: dgemm_, complex64: cgemm_, complex128: zgemm_}
    signature: (alpha, a, b, beta, c, trans_a, trans_b, overwrite_c)
    arguments:
      - {arg: int trans_a, default: 0, bounds: [0, 3], pass: '"NTC"[arg_trans_a]'}
      - {arg: int trans_b, default: 0, bounds: [0, 3], pass: '"NTC"[arg_trans_b]'}
      - {arg: int m, value: "view_a.shape[trans_a != 0]"}
      - {arg: int n, value: "view_b.shape[trans_b == 0]"}
      - {arg: int k, value: "view_a.shape[trans_a == 0]"}
      - real alpha
      - {arg: "const real a[rows][columns]", convert: true, layout: F_padded}
      - *lda
      - {arg: "const real b[trans_b ? n : k][trans_b ? k : n]", convert: true, layout: F_padded}
      - {arg: int ldb, value: view_b.ld}
      - *beta
      - {arg: "real c[m][n]", default: zeros, copy: "!arg_overwrite_c", output: true, layout: F_padded}
      - {arg: int ldc, value: view_c.ld}
      - {arg: int overwrite_c, default: 0, pass: false}
