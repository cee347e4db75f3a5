// Orders the work of two streams. A function without a stream argument works on the default stream, while the caller's
// arrays may be in use on another. Each must then wait for the other, and events let them do so without blocking the
// host.
#pragma once
#include "status.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// Makes `second` wait for what is queued on `first`. The host does not wait.
inline cudaError_t order(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t event;
  if (cudaError_t status = cudaEventCreateWithFlags(&event, cudaEventDisableTiming)) return status;
  cudaError_t status = cudaEventRecord(event, first);
  if (!status) status = cudaStreamWaitEvent(second, event, 0);
  cudaEventDestroy(event);
  return status;
}

inline bool is_default(cudaStream_t stream) { return !stream || stream == cudaStreamLegacy; }

inline bool is_capturing(const Reporter& reporter, cudaStream_t stream) {
  cudaStreamCaptureStatus status;
  check(reporter, cudaStreamIsCapturing(stream, &status));
  return status != cudaStreamCaptureStatusNone;
}

// Surrounds a function that works on another stream than the caller's. That stream first waits for the caller's, and at
// join() the caller's waits for it.
class OtherStream {
 public:
  OtherStream(const Reporter& reporter, cudaStream_t callers, cudaStream_t other)
      : reporter_(reporter), callers_(callers), other_(other) {
    if (callers == other || (is_default(callers) && is_default(other))) return;
    if (is_default(other) && is_capturing(reporter, callers))
      reporter.fail("RuntimeError",
                    "a graph cannot capture it, since it works on the default stream: give it a `cudaStream_t` "
                    "argument, or add `sets_stream: true` if a hook or a CONSTANT hands `stream` over");
    check(reporter, order(callers, other));
    is_apart_ = true;
  }
  OtherStream(const OtherStream&) = delete;

  // If join() was not reached, C has thrown. What it queued before that may still be using the call's scratch memory.
  ~OtherStream() {
    if (is_apart_) succeeds(order(other_, callers_));
  }

  void join() {
    if (!is_apart_) return;
    is_apart_ = false;
    check(reporter_, order(other_, callers_));
  }

 private:
  const Reporter& reporter_;
  cudaStream_t callers_, other_;
  bool is_apart_ = false;
};

}  // namespace cuda
}  // namespace cwrap
