// The GPU and the stream of one call, and the one way in which its memory is zeroed and copied. Nothing here waits.
#pragma once
#include "../arrays/overlap.h"
#include "streams.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;

  ~Gpu() {
    if (may_have_failed_) cudaGetLastError();
    if (before_ != device_) succeeds(cudaSetDevice(before_));
  }

  bool is_entered() const { return device_ >= 0; }
  int device() const { return device_; }

  // Makes a device current until the call ends. Without one, it is that which is current already.
  void enter(const Reporter& reporter, int wanted = -1) {
    int current;
    check(reporter, cudaGetDevice(&current));
    if (wanted >= 0 && wanted != current) check(reporter, cudaSetDevice(wanted));
    before_ = current;
    device_ = wanted >= 0 ? wanted : current;
    may_have_failed_ = true;
  }

  // After a call into PyTorch, whose own guard may have gone back to a device that it had yet to make current.
  void stay(const Reporter& reporter) const {
    int current;
    check(reporter, cudaGetDevice(&current));
    if (CWRAP_UNLIKELY(is_entered() && current != device_)) check(reporter, cudaSetDevice(device_));
  }

  // The first array chooses the device, and the others must be on it. True for the first.
  bool admit(const Reporter& reporter, int index, int device) {
    if (is_entered()) {
      if (CWRAP_UNLIKELY(device != device_))
        reporter.fail("ValueError", "%s is on cuda:%d, but %s is on cuda:%d", reporter.name(index), device,
                      first_ < 0 ? "the call" : reporter.name(first_), device_);
      return false;
    }
    enter(reporter, device);
    first_ = index;
    return true;
  }

  // A launch that host code made may have failed without anybody asking.
  void check_pending(const Reporter& reporter) {
    may_have_failed_ = false;
    check(reporter, cudaGetLastError());
  }

  bool is_capturing(const Reporter& reporter) const { return cuda::is_capturing(reporter, stream); }

  void zero(const Reporter& reporter, void* memory, int64_t bytes) const {
    if (bytes) check(reporter, cudaMemsetAsync(memory, 0, size_t(bytes), stream));
  }

  // Its elements alone, not what lies between them.
  CWRAP_SHARED void zero(const Reporter& reporter, const Region& region) const {
    if (region.start == region.end) return;
    Run runs[kMaxRank + 1] = {{region.itemsize, 1}};
    int count = 1;
    for (int axis = 0; axis < region.ndim; axis++) {
      if (region.shape[axis] == 1) continue;
      Run run{region.shape[axis], unsigned_step(region.stride[axis]) * region.itemsize};
      int at = count++;
      for (; at > 1 && runs[at - 1].step > run.step; at--) runs[at] = runs[at - 1];
      runs[at] = run;
    }
    int merged = 1;
    for (int i = 1; i < count; i++) {
      Run& last = runs[merged - 1];
      if (runs[i].step == last.length * last.step) last.length *= runs[i].length;
      else runs[merged++] = runs[i];
    }
    zero_runs(reporter, reinterpret_cast<char*>(region.start), runs, merged);
  }

  // Not by a copy, which a graph would make again from memory that is gone.
  void fill(const Reporter& reporter, void* memory, const void* value, size_t size) const {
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
  struct Run {
    int64_t length, step;  // the step is in bytes; that of the first run is 1
  };

  void zero_runs(const Reporter& reporter, char* start, const Run* runs, int count) const {
    const Run& outer = runs[count - 1];
    if (count == 1) return zero(reporter, start, outer.length);
    if (count == 2 && outer.step <= INT32_MAX)  // CUDA's largest pitch
      return check(reporter, cudaMemset2DAsync(start, outer.step, 0, runs[0].length, outer.length, stream));
    for (int64_t i = 0; i < outer.length; i++) zero_runs(reporter, start + i * outer.step, runs, count - 1);
  }

  int device_ = -1, before_ = -1;
  int first_ = -1;  // the array that chose the device
  bool may_have_failed_ = false;
};

}  // namespace cuda
}  // namespace cwrap
