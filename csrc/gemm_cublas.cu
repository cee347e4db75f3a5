// gemm through cuBLAS. Matrices are row-major; `ld` is the distance between rows.
#include <cublas_v2.h>
#include <stdint.h>

#include <map>

// A handle belongs to one device, and has one stream at a time, so each thread has its own. They are never freed.
// Making one fails while a graph is captured: call the function once before that.
static cublasStatus_t handle_for(int device, cudaStream_t stream, cublasHandle_t& handle) {
  static thread_local std::map<int, cublasHandle_t> handles;
  if (!handles.count(device)) {
    if (cublasStatus_t status = cublasCreate(&handle)) return status;
    handles[device] = handle;
  }
  handle = handles[device];
  return cublasSetStream(handle, stream);
}

// cuBLAS counts by columns, and so sees each matrix transposed: it is asked for c' = alpha * b' a'.
template <class T, auto Gemm>
int cublas_gemm(int m, int n, int k, T alpha, const T* a, int lda, const T* b, int ldb, T* c, int ldc, int device,
                cudaStream_t stream) {
  if (m == 0 || n == 0) return CUBLAS_STATUS_SUCCESS;
  if (k == 0) {  // a sum of no products
    bool failed = cudaMemset2DAsync(c, ldc * sizeof(T), 0, n * sizeof(T), m, stream);
    return failed ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
  }
  cublasHandle_t handle;
  if (cublasStatus_t status = handle_for(device, stream, handle)) return status;
  T beta = 0;
  return Gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &alpha, b, ldb, a, lda, &beta, c, ldc);
}
