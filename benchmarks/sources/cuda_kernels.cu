#include "cuda_kernels.h"

__global__ void saxpy_kernel(int64_t n, float a, const float* x, float* y) {
  int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void scale_kernel(int64_t n, float a, const float* x, float* y) {
  int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i];
}

cudaError_t saxpy(int64_t n, float a, const float* x, float* y, cudaStream_t stream) {
  if (n) saxpy_kernel<<<(n + 255) / 256, 256, 0, stream>>>(n, a, x, y);
  return cudaGetLastError();
}

cudaError_t scale(int64_t n, float a, const float* x, float* y, cudaStream_t stream) {
  if (n) scale_kernel<<<(n + 255) / 256, 256, 0, stream>>>(n, a, x, y);
  return cudaGetLastError();
}
