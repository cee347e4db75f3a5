// Enough of CUDA C++ for the host compiler to build plain kernels of one dimension.
#pragma once
#include <math.h>
#include <pthread.h>
#include <stdint.h>

#undef __global__
#undef __device__
#undef __shared__
#define __global__
#define __device__
#define __shared__ thread_local
#define __CUDA_ARCH__ 900

struct Coordinate {
  unsigned x;
};
inline thread_local Coordinate threadIdx, blockIdx, blockDim, gridDim;

namespace cooperative_groups {

struct Cluster {
  static constexpr unsigned kMostBlocks = 2, kSharedFloats = 227 << 8;
  pthread_barrier_t barrier;
  float shared[kMostBlocks][kSharedFloats];
};

struct cluster_group {
  Cluster* cluster;
  unsigned rank;

  void sync() { pthread_barrier_wait(&cluster->barrier); }
  unsigned block_rank() const { return rank; }
  float* map_shared_rank(float* own, unsigned other) const {
    return cluster->shared[other] + (own - cluster->shared[rank]);
  }
};

inline thread_local cluster_group own_group;
inline cluster_group this_cluster() { return own_group; }

}  // namespace cooperative_groups
