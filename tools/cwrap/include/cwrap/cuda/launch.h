// One launch of a __global__ function: the kernel, its sizes and its arguments.
//
// Only nvcc can name a kernel, so a generated launcher in a .cu file fills in the Launch. The wrapper, which the
// ordinary compiler builds, checks it before anything is written, and then runs it.
#pragma once
#include "../calls/checks.h"
#include "limits.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

class Launch {
 public:
  explicit Launch(const Checks& checks) : call(checks) {}
  Launch(const Launch&) = delete;

  // CUDA calls most mistakes "invalid argument", and dim3 would truncate, so each size is checked and named here.
  void grid(Checked x, Checked y = 1, Checked z = 1) {
    grid_ = dim3(size("grid.x", x, 0, INT32_MAX), size("grid.y", y, 0, 65535), size("grid.z", z, 0, 65535));
  }
  void block(Checked x, Checked y = 1, Checked z = 1) {
    if (is_empty()) return;  // the same length of zero may well size both
    block_ = dim3(size("block.x", x, 1, kMostThreads), size("block.y", y, 1, kMostThreads), size("block.z", z, 1, 64));
  }
  void cluster(Checked x, Checked y = 1, Checked z = 1) {
    if (is_empty()) return;
    cluster_ = dim3(size("cluster.x", x, 1, kLargestCluster), size("cluster.y", y, 1, kLargestCluster),
                    size("cluster.z", z, 1, kLargestCluster));
  }
  void shared(Checked bytes) {
    if (!is_empty()) shared_ = size("the shared memory", bytes, 0, INT32_MAX);
  }

  bool is_empty() const { return !grid_.x || !grid_.y || !grid_.z; }

  // Checks the sizes against what this kernel can do on this GPU.
  CWRAP_INLINE void check(const Limits& limits) const {
    if (CWRAP_UNLIKELY(count_of(block_) > limits.threads))
      call.fail("ValueError", "the block has %lld threads, but this kernel can have at most %d",
                static_cast<long long>(count_of(block_)), limits.threads);
    if (CWRAP_UNLIKELY(shared_ > limits.shared))
      call.fail("ValueError", "the launch asks for %u bytes of shared memory, but this kernel can have at most %u",
                shared_, limits.shared);
    if (CWRAP_UNLIKELY(cluster_.x || limits.cluster.x)) check_cluster(limits);
  }

  bool needs_much_shared_memory(const Limits& limits) const { return shared_ > limits.shared_unasked; }
  bool needs_a_large_cluster(const Limits& limits) const {
    return count_of(cluster_.x ? cluster_ : limits.cluster) > kLargestPortableCluster;
  }

  void run(cudaStream_t stream) {
    if (is_empty()) return;
    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {cluster_.x, cluster_.y, cluster_.z};
    cudaLaunchConfig_t config = {grid_, block_, shared_, stream, &cluster, cluster_.x ? 1u : 0u};
    cuda::check(call, cudaLaunchKernelExC(&config, kernel, addresses_));
  }

  // Adds the kernel's next argument.
  template <class T>
  void add(const T& value) {
    used_ += -used_ & (alignof(T) - 1);
    addresses_[count_++] = memcpy(values_ + used_, static_cast<const void*>(&value), sizeof value);
    used_ += sizeof value;
  }

  static constexpr size_t kMostArguments = 256, kRoom = 8192;

  const Checks& call;
  const void* kernel = nullptr;

 private:
  static constexpr int kMostThreads = 1024, kLargestPortableCluster = 8, kLargestCluster = 16;

  static int64_t count_of(dim3 sizes) { return int64_t(sizes.x) * sizes.y * sizes.z; }

  static CWRAP_COLD Text text_of(dim3 sizes) {
    int64_t all[] = {sizes.x, sizes.y, sizes.z};
    return tuple_text(all, 3);
  }

  CWRAP_INLINE unsigned size(const char* what, Checked given, int64_t least, int64_t most) const {
    int64_t value = call.narrow<int64_t>(given, what);
    if (CWRAP_UNLIKELY(value < least || value > most))
      call.fail("ValueError", "%s must be from %lld to %lld, got %lld", what, static_cast<long long>(least),
                static_cast<long long>(most), static_cast<long long>(value));
    return unsigned(value);
  }

  CWRAP_SHARED void check_cluster(const Limits& limits) const {
    dim3 own = limits.cluster, used = cluster_.x ? cluster_ : own;
    if (!limits.has_clusters)
      call.fail("RuntimeError", "a cluster needs a GPU of compute capability 9.0 or more, and this one has %.1f",
                current_architecture() / 10.0);
    if (!limits.is_built_for_clusters)
      call.fail("RuntimeError", "a cluster needs code for 90 or more: build the module with %d among `archs`",
                current_architecture());
    if (own.x && (own.x != used.x || own.y != used.y || own.z != used.z))
      call.fail("ValueError", "the cluster is %s, but the kernel has __cluster_dims__%s", text_of(used).c_str(),
                text_of(own).c_str());
    if (count_of(used) > kLargestCluster)
      call.fail("ValueError", "the cluster %s has more than %d blocks", text_of(used).c_str(), kLargestCluster);
    if (grid_.x % used.x || grid_.y % used.y || grid_.z % used.z)
      call.fail("ValueError", "the cluster %s must divide the grid %s", text_of(used).c_str(), text_of(grid_).c_str());
  }

  dim3 grid_, block_, cluster_{0, 0, 0};
  unsigned shared_ = 0;
  size_t count_ = 0, used_ = 0;
  void* addresses_[kMostArguments];
  alignas(128) char values_[kRoom];
};

}  // namespace cuda
}  // namespace cwrap
