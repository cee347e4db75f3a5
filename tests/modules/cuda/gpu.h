// Host functions that the wrappers call themselves. The header wants none of CUDA's.
#pragma once
#include <stdint.h>

typedef struct CUstream_st* cudaStream_t;

#define SPREAD 3

int two_steps(int64_t n, float a, const float* x, float* scratch, float* y, cudaStream_t stream);
void add_each(int count, const int* n, const float** x, float** y, cudaStream_t stream);
void launch_unchecked(int blocks, const float* x, cudaStream_t stream);
void add_on_default_stream(int n, float a, const float* x, float* y);
template <class T>
void double_all(int n, const T* x, T* y, cudaStream_t stream);
template <class T>
void take_writable(int n, T* x, cudaStream_t stream);
inline void nothing(...) {}

struct Steps {
  int n, blocks;
  float a;
  const float* x;
  float* y;
};
inline void default_steps(Steps* steps) { steps->a = 3; }
void add_in_steps(Steps* steps, cudaStream_t stream);
