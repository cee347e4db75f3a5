doc: The reference kernels, and gemm on a GPU. It is a module of its own, since not every toolkit has cuBLAS.
extends: [kernels.yaml]
sources: [../csrc/gemm_cublas.cu]
libraries: [cublas]

functions:
  - name: gemm
    device: cuda
    dtypes: [float32, float64]
    cname: {float32: "cublas_gemm<float, cublasSgemm>", float64: "cublas_gemm<double, cublasDgemm>"}
    stateful: false  # the cuBLAS handles that it keeps do not change any result
    return: int
    raises: {when: result != 0, message: "gemm(): cuBLAS failed with status {result}"}
    arguments:
      - int m
      - int n
      - int k
      - {arg: real alpha, default: 1}
      - arg: const real a[m][k]
        layout: C_padded
      - {arg: int lda, value: view_a.ld}
      - arg: const real b[k][n]
        layout: C_padded
      - {arg: int ldb, value: view_b.ld}
      - arg: real c[m][n]
        layout: C_padded
        output: true
        uninitialized: true
      - {arg: int ldc, value: view_c.ld}
      - CONSTANT device
      - cudaStream_t stream
