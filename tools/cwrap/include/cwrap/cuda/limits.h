// What one kernel can do on one GPU, such as its most threads in a block. CUDA is asked once for each pair, and the
// answer is kept in a table that needs no lock.
#pragma once
#include "status.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

class Limits {
 public:
  // Null until `ask` has run.
  static Limits* known(const void* kernel, int device) {
    for (Limits* each = __atomic_load_n(&bucket_of(kernel), __ATOMIC_ACQUIRE); each; each = each->next_)
      if (each->kernel_ == kernel && each->device_ == device) return each;
    return nullptr;
  }

  // Asks CUDA, and records the answer. This loads the kernel, which may wait for the GPU as a first launch does.
  static CWRAP_COLD Limits* ask(const Reporter& reporter, const void* kernel, int device) {
    cudaFuncAttributes own = {};
    int most_shared = 0, has_clusters = 0;
    check(reporter, cudaFuncGetAttributes(&own, kernel));
    check(reporter, cudaDeviceGetAttribute(&most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    check(reporter, cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, device));
    auto* made = new Limits;
    made->threads = own.maxThreadsPerBlock;
    made->shared = unsigned(most_shared - own.sharedSizeBytes);
    made->shared_unasked = unsigned(own.maxDynamicSharedSizeBytes);
    made->has_clusters = has_clusters;
    made->is_built_for_90 = own.ptxVersion >= 90;
    if (own.requiredClusterWidth > 0 && own.requiredClusterHeight > 0 && own.requiredClusterDepth > 0)
      made->cluster = dim3(own.requiredClusterWidth, own.requiredClusterHeight, own.requiredClusterDepth);
    made->kernel_ = kernel;
    made->device_ = device;
    Limits*& first = bucket_of(kernel);
    while (!__atomic_compare_exchange_n(&first, &made->next_, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    }
    return made;
  }

  // The attribute is a cap on every thread's launches of the kernel, so it is raised straight to the most there is.
  void allow_much_shared_memory(const Reporter& reporter) {
    set_once(reporter, allows_much_shared_memory_, cudaFuncAttributeMaxDynamicSharedMemorySize, int(shared));
  }
  void allow_large_clusters(const Reporter& reporter) {
    set_once(reporter, allows_large_clusters_, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  }

  int threads;
  unsigned shared, shared_unasked;  // bytes of dynamic shared memory: on request, and without
  dim3 cluster{0, 0, 0};            // its __cluster_dims__
  bool has_clusters;
  bool is_built_for_90;         // or for a later architecture
  uint64_t last_residency = 0;  // for Launch::check_cooperative

 private:
  static Limits*& bucket_of(const void* kernel) {
    static Limits* buckets[61];
    return buckets[uintptr_t(kernel) % 61];
  }

  void set_once(const Reporter& reporter, bool& is_set, cudaFuncAttribute attribute, int value) {
    if (__atomic_load_n(&is_set, __ATOMIC_ACQUIRE)) return;
    check(reporter, cudaFuncSetAttribute(kernel_, attribute, value));
    __atomic_store_n(&is_set, true, __ATOMIC_RELEASE);
  }

  const void* kernel_;
  int device_;
  Limits* next_ = nullptr;
  bool allows_much_shared_memory_ = false, allows_large_clusters_ = false;
};

}  // namespace cuda
}  // namespace cwrap
