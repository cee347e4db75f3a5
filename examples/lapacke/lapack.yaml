doc: A few LAPACK drivers through LAPACKE. They work on copies, so the caller's arrays stay as they are.
headers: [lapacke.h]
libraries: [lapacke]
types:
  lapack_int: int32_t
defaults:
  release_gil: true  # LAPACK has been thread-safe since version 3.3
  return: lapack_int
  raises:
    - &illegal {when: result < 0, type: ValueError, message: "argument {-result} has an illegal value, such as NaN"}
    - {when: result > 0, type: numpy.linalg.LinAlgError, message: the iteration did not converge}

functions:
  - name: gesv
    doc: Solve a @ x = b.
    dtypes: [float32, float64]
    cname: {float32: LAPACKE_sgesv, float64: LAPACKE_dgesv}
    raises:
      - *illegal
      - {when: result > 0, type: numpy.linalg.LinAlgError, message: "singular matrix: pivot {result} is zero"}
    arguments:
      - CONSTANT LAPACK_COL_MAJOR
      - lapack_int n
      - lapack_int nrhs
      - {arg: "real a[n][n]", layout: F, copy: true}
      - &lda {arg: lapack_int lda, value: view_a.ld}
      - {arg: "lapack_int pivots[n]", workspace: true}
      - {arg: "real b[n][nrhs]", layout: F, copy: true, output: true}
      - {arg: lapack_int ldb, value: view_b.ld}

  - name: syev
    doc: The eigenvectors, as columns, and the eigenvalues of a symmetric matrix.
    cname: LAPACKE_dsyev
    arguments:
      - CONSTANT LAPACK_COL_MAJOR, 'V'
      - {arg: char upper, if_true: U, if_false: L, default: L}
      - lapack_int n
      - {arg: "double a[n][n]", layout: F, copy: true, output: true}
      - *lda
      - {arg: "double w[n]", output: true}

  - name: eigenvalues
    doc: The eigenvalues of a symmetric matrix, through the `_work` form and its workspace query.
    cname: LAPACKE_dsyev_work
    arguments:
      - CONSTANT LAPACK_COL_MAJOR, 'N', 'L'
      - lapack_int n
      - {arg: "double a[n][n]", layout: F, copy: true}
      - *lda
      - {arg: "double w[n]", output: true}
      - {arg: "double work[lwork]", workspace: true, uninitialized: true}
      - arg: lapack_int lwork  # a call with lwork = -1 only reports the best size
        value: (LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'N', 'L', n, a, lda, w, &best, -1), best)
      - {arg: double best, value: 1, pass: false}

  - name: gesvd
    doc: The singular values s and the vectors u and vt, for which a = u * s @ vt.
    cname: LAPACKE_dgesvd
    arguments:
      - CONSTANT LAPACK_COL_MAJOR, 'S', 'S'
      - lapack_int m
      - lapack_int n
      - {arg: "double a[m][n]", layout: F, copy: true}
      - *lda
      - {arg: "double s[min(m, n)]", output: true}
      - {arg: "double u[m][min(m, n)]", layout: F, output: true}
      - {arg: lapack_int ldu, value: view_u.ld}
      - {arg: "double vt[min(m, n)][n]", layout: F, output: true}
      - {arg: lapack_int ldvt, value: view_vt.ld}
      - {arg: "double superb[max(min(m, n) - 1, 1)]", workspace: true}
