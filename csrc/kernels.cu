// The reference kernels for a GPU. cwrap launches them as declarations/kernels.yaml says. They are plain, not fast.
#include <cooperative_groups.h>
#include <cwrap/subbyte.h>
#include <stdint.h>

#include "fused_attention.h"
#include "mxfp4_blocks.h"

constexpr int kThreads = 256;  // in a block

__device__ inline int64_t thread_number() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }

// A thread an element.
template <class T>
__global__ void axpy_kernel(int64_t n, T alpha, const T* x, int64_t x_step, T* y, int64_t y_step) {
  int64_t i = thread_number();
  if (i < n) y[i * y_step] += alpha * x[i * x_step];
}

// A thread a row, in this and the next two.
template <class T>
__global__ void softmax_kernel(int64_t rows, int64_t n, const T* x, T* y) {
  int64_t row = thread_number();
  if (row >= rows) return;
  x += row * n;
  y += row * n;
  T largest = -INFINITY, sum = 0;
  for (int64_t i = 0; i < n; i++) largest = x[i] > largest ? x[i] : largest;
  for (int64_t i = 0; i < n; i++) sum += y[i] = exp(x[i] - largest);
  for (int64_t i = 0; i < n; i++) y[i] /= sum;
}

template <class T>
__global__ void softmax_backward_kernel(int64_t rows, int64_t n, const T* y, const T* grad_y, T* grad_x) {
  int64_t row = thread_number();
  if (row >= rows) return;
  T mean = 0;
  for (int64_t i = row * n; i < (row + 1) * n; i++) mean += y[i] * grad_y[i];
  for (int64_t i = row * n; i < (row + 1) * n; i++) grad_x[i] = y[i] * (grad_y[i] - mean);
}

__global__ void int4_matvec_kernel(int64_t m, int64_t n, const uint8_t* w, const float* scales, const float* x,
                                   float* y) {
  int64_t i = thread_number();
  if (i >= m) return;
  float sum = 0;
  for (int64_t j = 0; j < n; j++) sum += cwrap_load_signed(w, size_t(i * n + j), 4) * x[j];
  y[i] = scales[i] * sum;
}

// A thread a query.
template <class In, class Out, int Depth, bool Causal>
__global__ void fused_attention_kernel(int64_t batch, int64_t length, const In* q, int64_t q_batch, int64_t q_step,
                                       const In* k, int64_t k_batch, int64_t k_step, const In* v, int64_t v_batch,
                                       int64_t v_step, Out* y, float* lse) {
  int64_t row = thread_number();
  if (row >= batch * length) return;
  int64_t b = row / length, i = row % length;
  attend_query<Depth>(Causal ? i + 1 : length, q + b * q_batch + i * q_step, k + b * k_batch, k_step, v + b * v_batch,
                      v_step, y + row * Depth, lse ? lse + row : nullptr);
}

// A thread a block of 32, so that no two threads share a byte.
__global__ void mxfp4_quantize_kernel(int64_t blocks, const float* x, uint8_t* w, uint8_t* scales) {
  int64_t block = thread_number();
  if (block < blocks) quantize_block(block, x, w, scales);
}

template <class T>
__global__ void mxfp4_dequantize_kernel(int64_t n, const uint8_t* w, const uint8_t* scales, T* y) {
  int64_t i = thread_number();
  if (i < n) y[i] = T(dequantize_element(i, w, scales));
}

// A block a row, and a cluster a pair. Each block puts its row in shared memory, and reads that of its neighbour.
__global__ void swap_pairs_kernel(int64_t n, const float* x, float* y) {
#if __CUDA_ARCH__ >= 900  // cwrap refuses a cluster where the code is for less
  extern __shared__ float tile[];
  cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  int64_t start = blockIdx.x * n;
  for (int64_t i = threadIdx.x; i < n; i += blockDim.x) tile[i] = x[start + i];
  cluster.sync();
  const float* other = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1);
  for (int64_t i = threadIdx.x; i < n; i += blockDim.x) y[start + i] = other[i];
  cluster.sync();  // a block's shared memory ends with it, so it waits for its reader
#endif
}
