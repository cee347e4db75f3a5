#pragma once

// XLA's compiler sees only a call's operands and results, so these two kernels serve every function.
template <class T>
__global__ void add(int n, const T* x, T* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += x[i];
}

static __global__ void add_scaled(int n, const float* x, const double* rate, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += *rate * x[i];
}
