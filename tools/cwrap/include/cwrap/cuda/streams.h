// Orders the work of two streams.
#pragma once
#include "status.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// Makes one stream wait for what is queued on another. The host does not wait.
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

// Around a function that works on another stream than the caller's: each of the two waits for the other.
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

  // C has thrown, and what it queued before that may still use the call's scratch memory.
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
