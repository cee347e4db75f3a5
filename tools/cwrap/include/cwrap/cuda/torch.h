// `call` in a CUDA kernel of the `torch` target. It runs on PyTorch's current stream, and all its memory comes from
// PyTorch's allocator.
#pragma once
#include "../torch.h"
// After Python.h:
#include "kernel.h"

namespace CWRAP_HIDDEN cwrap {
namespace aten {

using CurrentStream = Status(int32_t device, void** stream);

// A PyTorch that has CUDA loads this library with its own import.
CWRAP_SHARED void* cuda_library(const Reporter& reporter) {
  static void* const library = dlopen("libtorch_cuda.so", RTLD_NOW | RTLD_NOLOAD);
  if (!library) reporter.fail("RuntimeError", "it runs on a GPU, but this PyTorch was built without CUDA");
  return library;
}

CWRAP_COLD CurrentStream* find_current_stream(const Reporter& reporter) {
  void* function = dlsym(cuda_library(reporter), "aoti_torch_get_current_cuda_stream");
  if (!function) reporter.fail("RuntimeError", "this PyTorch does not tell its current stream");
  return reinterpret_cast<CurrentStream*>(function);
}

// A workspace. It may be freed as soon as the launch is queued, since PyTorch gives its memory only to later work on
// the same stream.
struct HeldScratch : Held {
  TensorHandle tensor = nullptr;
  ~HeldScratch() override {
    if (tensor) shim.aoti_torch_delete_tensor_object(tensor);
  }
};

class CudaCall : public cuda::GpuKernel<CudaCall, Call> {
 public:
  using GpuKernel::GpuKernel;

 private:
  friend GpuKernel;
  friend OnGpu;

  void find_stream() {
    static CurrentStream* const current_stream = find_current_stream(*this);
    void* stream;
    check(current_stream(gpu_.device(), &stream));
    gpu_.stream = static_cast<cudaStream_t>(stream);
  }

  void admit(int index) {
    if (gpu_.admit(*this, index, stack_.gpu_of(index))) find_stream();
  }

  void enter_without_arrays() {
    // PyTorch makes a device current only once it has work for it, so CUDA may name another.
    auto* current_gpu =
        reinterpret_cast<Status (*)(int32_t*)>(dlsym(cuda_library(*this), "aoti_torch_get_current_device_index"));
    int32_t gpu = -1;
    if (current_gpu) check(current_gpu(&gpu));
    gpu_.enter(*this, gpu);
    find_stream();
  }

  TensorHandle owned_tensor(int index, const Array& planned, bool is_returned) {
    HeldScratch* scratch = is_returned ? nullptr : &hold<HeldScratch>(index);
    TensorHandle tensor = new_tensor(planned, Device::cuda, gpu_.device());
    if (scratch) scratch->tensor = tensor;
    else stack_.results[places_[index].result] = reinterpret_cast<Boxed>(tensor);
    return tensor;
  }

  void* new_array(int index, const Array& planned, int64_t, bool is_returned) {
    return data_of(owned_tensor(index, planned, is_returned));
  }

  void* new_copy(int index, const Array&, const Array& planned, bool is_returned) {
    TensorHandle copy = owned_tensor(index, planned, is_returned);
    check(shim.aoti_torch_copy_(copy, stack_.get<TensorHandle>(index), /* non_blocking */ 0));
    return data_of(copy);
  }
};

}  // namespace aten
}  // namespace cwrap
