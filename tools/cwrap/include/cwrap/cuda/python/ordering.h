// What an array of neither PyTorch nor CuPy needs, since its library knows nothing of the call's stream.
#pragma once
#include "../../python/frame.h"
// After Python.h:
#include "../gpu.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// When the call ends, the array's own stream waits for it.
struct HandBack : Held {
  cudaStream_t used, own;
  ~HandBack() override { succeeds(order(used, own)); }
};

// The producer may go on with the array on any stream, and DLPack has no way to make that wait. So the host does.
struct WaitForGpu : Held {
  cudaStream_t stream;
  ~WaitForGpu() override {
    ReleaseGil gil;
    succeeds(cudaStreamSynchronize(stream));
  }
};

// Holds objects until the GPU has done the call, or their library would give their memory to another array.
class InFlight : public Held {
 public:
  ~InFlight() override {
    auto* batch = new Batch{static_cast<Object&&>(objects), nullptr};
    // A host function stalls the work behind it, so the call's own stream gets only an event.
    if (!succeeds(order(stream, side)) || !succeeds(cudaLaunchHostFunc(side, finish, batch))) delete batch;
  }

  // Python's main thread is asked to run this. In case that is busy, each such call does too.
  static int release_finished(void* = nullptr) {
    for (Batch* batch = __atomic_exchange_n(&finished_, nullptr, __ATOMIC_ACQ_REL); batch;) {
      Batch* next = batch->next;
      delete batch;
      batch = next;
    }
    return 0;
  }

  cudaStream_t stream, side;
  Object objects;

 private:
  struct Batch {
    Object objects;
    Batch* next;
  };

  // On a thread of CUDA's, which must neither take the GIL nor free a GPU's memory.
  static void finish(void* done) {
    Batch *batch = static_cast<Batch*>(done), *others = nullptr;
    do batch->next = others;
    while (!__atomic_compare_exchange_n(&finished_, &others, batch, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    if (!others && Py_IsInitialized()) Py_AddPendingCall(release_finished, nullptr);
  }

  static inline Batch* finished_;
};

}  // namespace cuda
}  // namespace cwrap
