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

// y = 0, 1, 2... and z = -y, if the first two start as zeros.
static __global__ void count_up(float* scratch, float* y, float* z) {
  int i = threadIdx.x;
  y[i] += scratch[i] += i;
  z[i] = -y[i];
}

static __global__ void doubled_complex(int n, const cuFloatComplex* x, cuFloatComplex* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = {2 * x[i].x, 2 * x[i].y};
}

// y = 2 * x, plus 1 if there is scratch memory. It also gives the squares, if they are wanted, and counts its calls.
static __global__ void with_squares(int n, const float* x, float* calls, float* y, float* squares, float* scratch) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  if (i == 0) *calls += 1;
  if (squares) squares[i] = x[i] * x[i];
  y[i] = 2 * x[i] + (scratch ? ++scratch[i] : 0);
}

// Only nvcc sees these two structs, so a launcher must fill them.
template <class T>
struct Affine {
  int n;
  T factor;
  float terms[2];
  const T* __restrict__ x;
  T* y;
};

// y = factor * x + the terms
template <class T>
__global__ void affine(Affine<T> p) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < p.n) p.y[i] = T(float(p.factor) * float(p.x[i]) + p.terms[0] + p.terms[1]);
}

struct Block {
  float* data;
  int shape[2];
  uint32_t step;
};

// y = 2 * x, for matrices with any strides
static __global__ void doubled_strided(int n, const float* x, int x0, int x1, float* y, int y0, int y1) {
  int i = blockIdx.x, j = threadIdx.x;
  if (j < n) y[i * y0 + j * y1] = 2 * x[i * x0 + j * x1];
}

static __global__ void transposed(Block a, Block b) {
  int i = blockIdx.x, j = threadIdx.x;
  if (j < a.shape[1]) b.data[j * b.step + i] = a.data[i * a.step + j];
}
