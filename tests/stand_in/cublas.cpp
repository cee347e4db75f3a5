// The part of cuBLAS that the reference gemm uses. A handle is its stream.
#include <stdint.h>

extern "C" int cudaMemsetAsync(void* memory, int value, uint64_t bytes, void* stream);

namespace {

template <class T>
int gemm(void** handle, int m, int n, int k, T alpha, const T* a, int lda, const T* b, int ldb, T beta, T* c, int ldc) {
  if (lda < m || ldb < k || ldc < m) return 7;
  for (int column = 0; column < n; column++) {
    for (int row = 0; row < m; row++) {
      T sum = 0;
      for (int i = 0; i < k; i++) sum += a[row + i * lda] * b[i + column * ldb];
      c[row + column * ldc] = alpha * sum + beta * c[row + column * ldc];
    }
  }
  return cudaMemsetAsync(c, 0, 0, *handle);  // which records the device and the stream
}

}  // namespace

extern "C" {

int cublasCreate_v2(void*** handle) {
  *handle = new void*();
  return 0;
}

int cublasSetStream_v2(void** handle, void* stream) {
  *handle = stream;
  return 0;
}

int cublasSgemm_v2(void** handle, int, int, int m, int n, int k, const float* alpha, const float* a, int lda,
                   const float* b, int ldb, const float* beta, float* c, int ldc) {
  return gemm(handle, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

int cublasDgemm_v2(void** handle, int, int, int m, int n, int k, const double* alpha, const double* a, int lda,
                   const double* b, int ldb, const double* beta, double* c, int ldc) {
  return gemm(handle, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}
}
