// The part of cuBLAS that the reference gemm uses. A handle is its stream.
#include "machine.h"

using namespace machine;

namespace {

constexpr int kNotInitialized = 1, kInvalidValue = 7, kExecutionFailed = 13;

template <class T>
int gemm(void** handle, int m, int n, int k, T alpha, const T* a, int lda, const T* b, int ldb, T beta, T* c, int ldc) {
  if (lda < m || ldb < k || ldc < m || !reach(a) || !reach(b) || !reach(c)) return kInvalidValue;
  auto work = [=, a = reach(a), b = reach(b), c = reach(c)] {
    for (int column = 0; column < n; column++) {
      for (int row = 0; row < m; row++) {
        T sum = 0;
        for (int i = 0; i < k; i++) sum += a[row + i * lda] * b[i + column * ldb];
        c[row + column * ldc] = alpha * sum + (beta ? beta * c[row + column * ldc] : 0);
      }
    }
  };
  if (enqueue(static_cast<cudaStream_t>(*handle), work)) return kExecutionFailed;
  return record("gemm", "stream", uintptr_t(*handle));
}

}  // namespace

extern "C" {

int cublasCreate_v2(void*** handle) {
  if (forbid_under_capture()) return kNotInitialized;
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
