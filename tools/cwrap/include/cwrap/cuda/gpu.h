// The GPU and the stream on which one call runs. Every target zeroes and copies GPU memory through this class. Its
// operations are queued on the stream, and none waits for the GPU.
#pragma once
#include "context.h"
#include "runs.h"
#include "streams.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;

  ~Gpu() {
    if (may_have_failed_) cudaGetLastError();
  }

  bool is_entered() const { return device() >= 0; }
  int device() const { return guard_.device(); }

  // Makes a device current until the call ends. If `wanted` is negative, it keeps the current one.
  void enter(const Reporter& reporter, int wanted = -1) {
    guard_.enter(reporter, wanted);
    may_have_failed_ = true;
  }

  // Makes the call's device current again after a call into PyTorch, whose own guard may have switched to another.
  void stay(const Reporter& reporter) const {
    int current;
    check(reporter, cudaGetDevice(&current));
    if (CWRAP_UNLIKELY(is_entered() && current != device())) check(reporter, cudaSetDevice(device()));
  }

  // Checks that the array `index` is on the call's GPU. The first array chooses that GPU, and for it this returns true.
  bool admit(const Reporter& reporter, int index, int gpu) {
    if (is_entered()) {
      if (CWRAP_UNLIKELY(gpu != device()))
        reporter.fail("ValueError", "%s is on cuda:%d, but %s is on cuda:%d", reporter.name(index), gpu,
                      first_ < 0 ? "the call" : reporter.name(first_), device());
      return false;
    }
    enter(reporter, gpu);
    first_ = index;
    return true;
  }

  // Raises CUDA's pending error, which is how a launch in the user's host code reports that it failed.
  void check_pending(const Reporter& reporter) {
    may_have_failed_ = false;
    check(reporter, cudaGetLastError());
  }

  bool is_capturing(const Reporter& reporter) const { return cuda::is_capturing(reporter, stream); }

  void zero(const Reporter& reporter, void* memory, int64_t bytes) const {
    if (bytes) check(reporter, cudaMemsetAsync(memory, 0, size_t(bytes), stream));
  }

  // Zeroes an array's elements, and leaves any gaps between them alone.
  CWRAP_SHARED void zero(const Reporter& reporter, const Region& region) const {
    if (region.start == region.end) return;
    Runs layout = runs_of(region);
    char* start = reinterpret_cast<char*>(region.start);
    if (layout.count > 2 && zeroing_kernel) zero_by_kernel(reporter, start, layout);
    else zero_runs(reporter, start, layout.runs, layout.count);
  }

  // Copies a number to the GPU. CUDA takes its own copy of so few bytes before it returns, and does not wait for the
  // stream.
  void fill(const Reporter& reporter, void* memory, const void* value, size_t size) const {
    if (!is_capturing(reporter)) return copy(reporter, memory, value, int64_t(size), cudaMemcpyHostToDevice);
    // A graph would repeat that copy at each replay, from memory that is gone. So each run of equal bytes is a memset.
    auto* bytes = static_cast<const unsigned char*>(value);
    for (size_t start = 0, end = 0; start < size; start = end) {
      while (end < size && bytes[end] == bytes[start]) end++;
      check(reporter, cudaMemsetAsync(static_cast<char*>(memory) + start, bytes[start], end - start, stream));
    }
  }

  void copy(const Reporter& reporter, void* to, const void* from, int64_t bytes, cudaMemcpyKind kind) const {
    if (bytes) check(reporter, cudaMemcpyAsync(to, from, size_t(bytes), kind, stream));
  }

  cudaStream_t stream = nullptr;

 private:
  // Launches the kernel of zeroing.h, with the widest stores that the addresses allow.
  void zero_by_kernel(const Reporter& reporter, char* start, Runs& layout) const {
    constexpr int64_t kThreads = 256, kMostBlocks = 65535;
    uint64_t misaligned = 8 | uintptr_t(start) | uint64_t(layout.runs[0].length);
    for (int i = 1; i < layout.count; i++) misaligned |= uint64_t(layout.runs[i].step);
    int64_t width = int64_t(misaligned & -misaligned), pieces = 1;
    layout.runs[0] = {layout.runs[0].length / width, width};
    for (int i = 0; i < layout.count; i++) pieces *= layout.runs[i].length;
    int64_t blocks = (pieces + kThreads - 1) / kThreads;
    dim3 grid(unsigned(blocks < kMostBlocks ? blocks : kMostBlocks));
    cudaLaunchConfig_t config = {grid, dim3(kThreads), 0, stream, nullptr, 0};
    void* arguments[] = {&start, &pieces, &layout};
    check(reporter, cudaLaunchKernelExC(&config, zeroing_kernel, arguments));
  }

  // Zeroes with memsets, each of which covers up to two dimensions.
  void zero_runs(const Reporter& reporter, char* start, const Run* runs, int count) const {
    const Run& outer = runs[count - 1];
    if (count == 1) return zero(reporter, start, outer.length);
    if (count == 2 && outer.step <= INT32_MAX)  // CUDA's largest pitch
      return check(reporter, cudaMemset2DAsync(start, outer.step, 0, runs[0].length, outer.length, stream));
    for (int64_t i = 0; i < outer.length; i++) zero_runs(reporter, start + i * outer.step, runs, count - 1);
  }

  DeviceGuard guard_;
  int first_ = -1;  // the array that chose the device
  bool may_have_failed_ = false;
};

}  // namespace cuda
}  // namespace cwrap
