// What an array of neither PyTorch nor CuPy needs, since its library knows nothing of the call's stream.
#pragma once
#include "../../python/frame.h"
// After Python.h:
#include "../gpu.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// An event at the end of what is queued on `stream`.
inline cudaError_t mark(cudaStream_t stream, cudaEvent_t& event) {
  if (cudaError_t status = cudaEventCreateWithFlags(&event, cudaEventDisableTiming)) return status;
  cudaError_t status = cudaEventRecord(event, stream);
  if (status) cudaEventDestroy(event);
  return status;
}

// Makes one stream wait for another. The host does not wait.
inline cudaError_t order(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t event;
  if (cudaError_t status = mark(first, event)) return status;
  cudaError_t status = cudaStreamWaitEvent(second, event, 0);
  cudaEventDestroy(event);
  return status;
}

// When the call ends, the array's own stream waits for it.
struct HandBack : Held {
  cudaStream_t used, own;
  ~HandBack() override { succeeds(order(used, own)); }
};

// Holds objects until the GPU has done the call, or their library would give their memory to another array.
class InFlight : public Held {
 public:
  // Python has no way to be told when that is, so each such call looks at the earlier ones.
  static void release_finished() {
    Batch* finished = nullptr;
    int patience = 16;  // so that a long queue does not make each call slower
    for (Batch** link = &oldest_; *link && patience;) {
      Batch* batch = *link;
      cudaError_t status = cudaEventQuery(batch->event);
      if (!succeeds(status) && status == cudaErrorNotReady) {
        link = &batch->next;
        patience--;
        continue;
      }
      if (!(*link = batch->next)) end_ = link;
      batch->next = finished;
      finished = batch;
    }
    while (Batch* batch = finished) {  // only now, since dropping an object may run a call like this one
      finished = batch->next;
      succeeds(cudaEventDestroy(batch->event));
      delete batch;
    }
  }

  ~InFlight() override {
    cudaEvent_t event;
    if (!succeeds(mark(stream, event))) return;
    *end_ = new Batch{event, static_cast<Object&&>(objects), nullptr};
    end_ = &(*end_)->next;
  }

  cudaStream_t stream;
  Object objects;

 private:
  struct Batch {
    cudaEvent_t event;
    Object objects;
    Batch* next;
  };
  static inline Batch* oldest_;  // guarded by the GIL
  static inline Batch** end_ = &oldest_;
};

}  // namespace cuda
}  // namespace cwrap
