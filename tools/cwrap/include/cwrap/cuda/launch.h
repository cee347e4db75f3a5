// One launch of a __global__ function: the kernel, its sizes and its arguments.
//
// Only nvcc can name a kernel, so a generated launcher in a .cu file fills in the Launch. The wrapper, which the
// ordinary compiler builds, checks it before anything is written, and then runs it.
#pragma once
#include "../calls/checks.h"
#include "limits.h"
#include "per_device.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

class Launch {
 public:
  template <class Call>
  explicit Launch(Call& on_gpu) : call(on_gpu), device_(on_gpu.device()) {}
  Launch(const Launch&) = delete;

  int sm_count() const { return multiprocessor_count(call, device_); }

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
  void cooperative(Checked flag) { is_cooperative_ = call.narrow<int64_t>(flag, "`cooperative`") != 0; }
  void programmatic(Checked flag) { is_programmatic_ = call.narrow<int64_t>(flag, "`programmatic`") != 0; }

  bool is_empty() const { return !grid_.x || !grid_.y || !grid_.z; }

  // Checks the sizes against what this kernel can do on this GPU, and asks CUDA for what it allows only on request.
  CWRAP_INLINE void prepare(Limits& limits) {
    if (CWRAP_UNLIKELY(count_of(block_) > limits.threads))
      call.fail("ValueError", "the block has %lld threads, but this kernel can have at most %d",
                static_cast<long long>(count_of(block_)), limits.threads);
    if (CWRAP_UNLIKELY(shared_ > limits.shared))
      call.fail("ValueError", "the launch asks for %u bytes of shared memory, but this kernel can have at most %u",
                shared_, limits.shared);
    if (CWRAP_UNLIKELY(cluster_.x || limits.cluster.x)) check_cluster(limits);
    if (shared_ > limits.shared_unasked) limits.allow_much_shared_memory(call);
    if (count_of(cluster_for(limits)) > kLargestPortableCluster) limits.allow_large_clusters(call);
    if (CWRAP_UNLIKELY(is_cooperative_)) check_cooperative(limits);
    // Code for an older GPU has no instruction to wait for the kernel before it, even when a newer GPU runs it.
    is_programmatic_ &= limits.is_built_for_90;
  }

  void run(cudaStream_t stream) {
    if (is_empty()) return;
    cudaLaunchAttribute attributes[3];
    cudaLaunchConfig_t config = {grid_, block_, shared_, stream, attributes, 0};
    if (cluster_.x) add_cluster(config);
    if (is_cooperative_) add_attribute(config, cudaLaunchAttributeCooperative).cooperative = 1;
    if (is_programmatic_)
      add_attribute(config, cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed =
          1;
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
  static constexpr int kMostThreads = 1024, kLargestPortableCluster = 8, kLargestCluster = 16, kAnswerBits = 24;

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

  static cudaLaunchAttributeValue& add_attribute(cudaLaunchConfig_t& config, cudaLaunchAttributeID id) {
    cudaLaunchAttribute& attribute = config.attrs[config.numAttrs++] = {};
    attribute.id = id;
    return attribute.val;
  }
  void add_cluster(cudaLaunchConfig_t& config) const {
    add_attribute(config, cudaLaunchAttributeClusterDimension).clusterDim = {cluster_.x, cluster_.y, cluster_.z};
  }

  // The launch's cluster, or else the kernel's own. It is zeros if neither has one.
  dim3 cluster_for(const Limits& limits) const { return cluster_.x ? cluster_ : limits.cluster; }

  CWRAP_SHARED void check_cluster(const Limits& limits) const {
    dim3 own = limits.cluster, used = cluster_for(limits);
    if (!limits.has_clusters)
      call.fail("RuntimeError", "a cluster needs a GPU of compute capability 9.0 or more, and this one has %.1f",
                current_architecture() / 10.0);
    if (!limits.is_built_for_90)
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

  // The blocks of a cooperative launch may wait for each other, so all must be on the GPU at once.
  CWRAP_SHARED void check_cooperative(Limits& limits) const {
    // A kernel is mostly launched with the same block, so the last answer is kept, in one word with its question.
    uint64_t threads = count_of(block_), cluster = count_of(cluster_for(limits));
    uint64_t question = uint64_t(shared_) << 16 | threads << 5 | cluster;
    uint64_t known = __atomic_load_n(&limits.last_residency, __ATOMIC_RELAXED);
    if (known >> kAnswerBits != question) {
      known = question << kAnswerBits | ask_resident_blocks(int(cluster));
      __atomic_store_n(&limits.last_residency, known, __ATOMIC_RELAXED);
    }
    long long most = known & ((1 << kAnswerBits) - 1), blocks = count_of(grid_);
    if (blocks > most)
      call.fail("ValueError",
                "a cooperative grid must fit the GPU at once, but it has %lld blocks, and the %d SMs hold %lld with %d "
                "threads and %u bytes of dynamic shared memory each. Size the grid with `sm_count`",
                blocks, sm_count(), most, int(threads), shared_);
  }

  CWRAP_COLD uint64_t ask_resident_blocks(int blocks_in_cluster) const {
    int is_supported = 0, count = 0;
    check(call, cudaDeviceGetAttribute(&is_supported, cudaDevAttrCooperativeLaunch, device_));
    if (!is_supported) call.fail("RuntimeError", "this GPU or its driver has no cooperative launches");
    if (!blocks_in_cluster) {
      check(call, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, int(count_of(block_)), shared_));
      return count * sm_count();
    }
    cudaLaunchAttribute attribute;
    cudaLaunchConfig_t config = {grid_, block_, shared_, nullptr, &attribute, 0};
    if (cluster_.x) add_cluster(config);
    check(call, cudaOccupancyMaxActiveClusters(&count, kernel, &config));
    return count * blocks_in_cluster;
  }

  int device_;
  dim3 grid_, block_, cluster_{0, 0, 0};
  unsigned shared_ = 0;
  bool is_cooperative_ = false, is_programmatic_ = false;
  size_t count_ = 0, used_ = 0;
  void* addresses_[kMostArguments];
  alignas(128) char values_[kRoom];
};

}  // namespace cuda
}  // namespace cwrap
