#pragma once
#include <cuComplex.h>
#include <stdint.h>

// y += a * x
template <class T>
__global__ void add_scaled(int n, T a, const T* x, T* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// y = *a * x
template <class T>
__global__ void scaled_by(int n, const T* a, const T* x, T* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (y && i < n) y[i] = *a * x[i];
}

template <class T>
__global__ void doubled(int n, const T* x, T* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = T(2 * float(x[i]));
}

static __global__ void doubled_complex(int n, const cuFloatComplex* x, cuFloatComplex* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = {2 * x[i].x, 2 * x[i].y};
}
