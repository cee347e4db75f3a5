doc: Sparse Cholesky factorisation with SuiteSparse's CHOLMOD, for SciPy's CSC matrices.
headers: [suitesparse/cholmod.h]
libraries: [cholmod]
exceptions: {CholmodError: RuntimeError, NotPositiveDefinite: ValueError}
types:
  cholmod_common*:
    handle: Common
    doc: CHOLMOD's settings and workspace. Set `print` to 0, or CHOLMOD also prints each error that is raised.
    free: cholmod_finish
    fields: [int print]

  cholmod_factor*:
    handle: Factor
    doc: The factor L of a matrix A, where L @ L.T is A with its rows and columns in the order of `permutation`.
    free: cholmod_free_factor(&$pointer, $Common)
    fields:
      - size_t n
      - {arg: "const int permutation[n]", member: Perm, borrowed: true}

  cholmod_sparse:
    python_name: Symmetric
    instance_of: [scipy.sparse.csc_array, scipy.sparse.csc_matrix]
    struct:
      - {arg: size_t nrow, from: "shape[0]"}
      - {arg: size_t ncol, from: "shape[1]"}
      - size_t nzmax
      - {arg: "const double x[nzmax]", from: data, convert: true}
      - {arg: "const int i[nzmax]", from: indices, bounds: [0, nrow], convert: true}
      - {arg: "const int p[ncol + 1]", from: indptr, bounds: [0, nzmax + 1], convert: true}
      - {arg: int stype, value: 1}  # it is symmetric, and only its upper triangle is read
      - {arg: int itype, value: CHOLMOD_INT}
      - {arg: int xtype, value: CHOLMOD_REAL}
      - {arg: int dtype, value: CHOLMOD_DOUBLE}
      - {arg: int sorted, value: 0}
      - {arg: int packed, value: 1}

  cholmod_dense:
    python_name: Solution
    struct: [size_t nrow, "double x[nrow]"]

functions:
  - name: cholmod_start
    constructor: true
    return: int
    raises: {when: "!result", type: CholmodError}
    arguments: [{arg: cholmod_common* common, output: true}]

  - name: cholesky
    cname: cholmod_analyze
    doc: Factorises a positive definite matrix, of which only the upper triangle is read.
    return: cholmod_factor*
    before_call: |
      CWRAP_CHECK(arg_a.nrow == arg_a.ncol, "a must be square");
      CWRAP_CHECK(cholmod_check_sparse(&arg_a, arg_self), "a has duplicate entries, or indices out of range, or indptr out of order");
    raises: &status {when: "!result", type: CholmodError, message: "CHOLMOD failed with status {arg_self->status}"}
    # For a small matrix, CHOLMOD finds L D L', and notices a negative pivot only when it changes that to L L'.
    after_call: |
      if (!cholmod_factorize(&arg_a, result, arg_self) ||
          (result->minor == result->n && !cholmod_change_factor(CHOLMOD_REAL, 1, result->is_super, 1, 1, result, arg_self)))
        CWRAP_RAISE(CholmodError, "CHOLMOD failed with status %d", arg_self->status);
      if (result->minor < result->n) CWRAP_RAISE(NotPositiveDefinite, "a is not positive definite");
    arguments: [const cholmod_sparse* a, cholmod_common* self]

  - name: solve
    cname: cholmod_solve
    doc: Solves A x = b, given the factor of A.
    return: {type: cholmod_dense*, free: "cholmod_free_dense(&$pointer, arg_self)"}
    raises: *status
    arguments:
      - CONSTANT CHOLMOD_A
      - cholmod_factor* factor
      - arg: cholmod_dense* right_side
        fields:
          - {arg: "const double b[arg_factor->n]", member: x, convert: true}
          - {arg: size_t nrow, value: arg_factor->n}
          - {arg: size_t ncol, value: 1}
          - {arg: size_t nzmax, value: nrow}
          - {arg: size_t d, value: nrow}
          - {arg: int xtype, value: CHOLMOD_REAL}
          - {arg: int dtype, value: CHOLMOD_DOUBLE}
      - cholmod_common* self
