#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cuda/std/complex>

#include "gpu.h"
#include "gpu_kernels.cuh"

static __global__ void idle() {}
static __global__ void __launch_bounds__(64) at_most_64() {}
static __global__ void never_loaded() {}
static __global__ void for_an_older_gpu() {}
#if __CUDA_ARCH__ >= 900 || !defined(__CUDA_ARCH__)
static __global__ void __cluster_dims__(2) in_pairs() {}
#else
static __global__ void in_pairs() {}
#endif

template <class T>
__global__ void take(int64_t, const T*) {}
__global__ void take_fours(int64_t, const float4*, __half) {}
template <class T>
T blocks_of(T a, T b) {
  return (a + b - 1) / b;
}
cudaError_t on_default_stream(float* y, int status) {
  take<<<1, 1>>>(0, y);
  return cudaError_t(status);
}
__global__ void take_complex(int64_t, const cuFloatComplex*) {}

__global__ void spin_kernel(int64_t nanoseconds) {
  uint64_t start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < uint64_t(nanoseconds));
}

// y += a * x, by way of scratch that starts as zeros.
int two_steps(int64_t n, float a, const float* x, float* scratch, float* y, cudaStream_t stream) {
  if (n == 0) return 0;
  add_scaled<<<(n + 31) / 32, 32, 0, stream>>>(int(n), a, x, scratch);
  add_scaled<<<(n + 31) / 32, 32, 0, stream>>>(int(n), 1.0f, scratch, y);
  return cudaGetLastError();
}

void add_each(int count, const int* n, const float** x, float** y, cudaStream_t stream) {
  for (int i = 0; i < count; i++) add_scaled<<<n[i] / 32 + 1, 32, 0, stream>>>(n[i], 1.0f, x[i], y[i]);
}

void launch_unchecked(int blocks, const float* x, cudaStream_t stream) { take<<<blocks, 1, 0, stream>>>(0, x); }

void add_on_default_stream(int n, float a, const float* x, float* y) { add_scaled<<<n / 32 + 1, 32>>>(n, a, x, y); }

template <class T>
void double_all(int n, const T* x, T* y, cudaStream_t stream) {
  doubled<<<n / 32 + 1, 32, 0, stream>>>(n, x, y);
}
template void double_all(int, const __half*, __half*, cudaStream_t);
template void double_all(int, const __nv_bfloat16*, __nv_bfloat16*, cudaStream_t);

// These only read x, but do not say so.
template <class T>
__global__ void take_unmarked(int64_t, T*, T*) {}
template <class T>
void take_writable(int n, T* x, cudaStream_t stream) {
  take<<<1, 1, 0, stream>>>(n, x);
}
template <class T>
static void take_real(int n, T, const T* x, cudaStream_t stream) {
  take<<<1, 1, 0, stream>>>(n, x);
}

// No header declares it.
template <class T>
static int hidden_launcher(short n, const T* x, int* blocks, cudaStream_t stream) {
  *blocks = n + 1;
  take<<<*blocks, 1, 0, stream>>>(n, x);
  return 7;
}

// No header declares this one either.
static void count_blocks(int n, const float*, int* blocks, cudaStream_t) {
  if (blocks) *blocks = n / 32 + 1;
}

// y += a * x. It leaves the number of blocks in the struct.
void add_in_steps(Steps* p, cudaStream_t stream) {
  p->blocks = p->n / 32 + 1;
  add_scaled<<<p->blocks, 32, 0, stream>>>(p->n, p->a, p->x, p->y);
}

// Each b += its a.
static void add_blocks(int count, const Block* a, Block* const* b, cudaStream_t stream) {
  for (int i = 0; i < count; i++)
    add_scaled<<<a[i].shape[0], a[i].shape[1], 0, stream>>>(a[i].shape[0] * a[i].shape[1], 1.0f, a[i].data, b[i]->data);
}

template <class T, int Width>
struct Tile {
  static constexpr int threads = Width * sizeof(T);
};
template <int Width>
constexpr int tile_bytes(int rows) {
  return rows * Width;
}
template <class In, class Out, int Width, bool Wide>
__global__ void tiled(int64_t, const In*, Out*) {}
template <class In, class Out>
__global__ void untiled(int64_t, const In*, Out*) {}
template <int Width>
int width_from_nvcc(const float*) {
  return Width;
}
