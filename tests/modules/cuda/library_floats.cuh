// Kernels that take a library's own floats. This file has device code, so only nvcc sees the types that it declares.
#pragma once
#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <cwrap/microscaling.h>

typedef uint16_t raw_half;

// y[i] is x[i], or `fill` at odd positions. Nothing converts, so the bits show what the kernel was given.
template <class T>
__global__ void interleave(int n, const T* x, T fill, T* y) {
  int i = threadIdx.x;
  if (i < n) y[i] = i % 2 ? fill : x[i];
}

struct RawParams {
  const raw_half* x;
  raw_half fill;
};

// It also hands `fill` back, as its result and through `same`.
static raw_half interleave_raw(int n, RawParams p, raw_half* y, raw_half* same, cudaStream_t stream) {
#ifdef __CUDACC__
  interleave<<<1, 32, 0, stream>>>(n, p.x, p.fill, y);
#endif
  return *same = p.fill;
}

// A float4 and a scale reach a kernel as CUDA's own types.
template <class Scale, class Element>
__global__ void scale_float4(int n, const uint8_t* w, Scale scale, Element offset, float* y) {
  int i = threadIdx.x;
  if (i < n) y[i] = cwrap_load_float4(w, i) * float(scale) + float(offset);
}
