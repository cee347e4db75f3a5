// Keeps a GPU array safe when it comes from neither PyTorch nor CuPy. Its library knows nothing of the call's stream,
// and so could read, change or free the array while the kernel is still queued. Each class here is held by the call,
// and does its work when the call ends.
#pragma once
#include "../../python/frame.h"
// After Python.h:
#include "../gpu.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// Makes the array's own stream wait for the stream that the call used.
struct HandBack : Held {
  cudaStream_t used, own;
  ~HandBack() override { succeeds(order(used, own)); }
};

// For a writable array whose stream is unknown. The producer may go on with it on any stream, and DLPack has no way to
// make that wait, so the host waits.
struct WaitForGpu : Held {
  cudaStream_t stream;
  ~WaitForGpu() override {
    ReleaseGil gil;
    succeeds(cudaStreamSynchronize(stream));
  }
};

// Holds objects until the GPU has finished the call. Their library could otherwise give their memory to another array.
class InFlight : public Held {
 public:
  ~InFlight() override {
    auto* batch = new Batch{static_cast<Object&&>(objects), nullptr};
    // A host function stalls the work behind it, so the call's own stream gets only an event.
    if (!succeeds(order(stream, side)) || !succeeds(cudaLaunchHostFunc(side, finish, batch))) delete batch;
  }

  // Drops the objects of the calls that have finished. Python's main thread is asked to run this. In case that is busy,
  // every call that needs an InFlight runs it too.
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

  // Runs on a thread of CUDA's, which must neither take the GIL nor free a GPU's memory. So it only puts the batch on a
  // list.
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
