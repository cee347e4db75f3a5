// `call` in a CUDA handler of the `jax` target.
//
// XLA owns all the memory, so a workspace or a private copy is one more result, which XLA plans with the rest. That
// also keeps it valid when a command buffer is replayed, which memory from XLA's scratch allocator would not be.
#pragma once
#include "../jax.h"
// After Python.h:
#include "kernel.h"

namespace CWRAP_HIDDEN cwrap {
namespace xla {

class CudaCall : public cuda::GpuKernel<CudaCall, Call> {
 public:
  using GpuKernel::GpuKernel;

  // Copies a number to its result on the GPU. CUDA takes its own copy of so few bytes before it returns, so they may
  // lie on the stack.
  template <class T>
  void set_result(int position, T value) {
    char bytes[16];
    store_result(position, value, bytes);
    const XLA_FFI_Buffer& buffer = result_buffer(position);
    gpu_.copy(*this, buffer.data, bytes, info(element_of(buffer.dtype).dtype).size, cudaMemcpyHostToDevice);
  }

 private:
  friend GpuKernel;
  friend OnGpu;

  void admit(int) { enter_device(); }

  // XLA has made the device current.
  void enter_without_arrays() {
    gpu_.enter(*this);
    XLA_FFI_Stream_Get_Args asked = {XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame_.ctx, nullptr};
    if (XLA_FFI_Error* error = frame_.api->XLA_FFI_Stream_Get(&asked)) {
      XLA_FFI_Error_Destroy_Args destroyed = {XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr, error};
      frame_.api->XLA_FFI_Error_Destroy(&destroyed);
      fail("RuntimeError", "XLA has no CUDA stream for this call");
    }
    gpu_.stream = static_cast<cudaStream_t>(asked.stream);
  }

  // A workspace is a result of plain bytes, so that one of 64-bit numbers needs no jax_enable_x64.
  void* new_array(int index, const Array& planned, int64_t bytes, bool is_returned) const {
    if (is_returned) return allocate(index, planned);
    const XLA_FFI_Buffer& buffer = result_buffer(places_[index].result);
    if (buffer.dtype != XLA_FFI_DataType_U8 || buffer.rank != 1 || buffer.dims[0] < bytes)
      fail("ValueError", "%s needs %lld bytes, which is more than tracing gave it", name(index),
           static_cast<long long>(bytes));
    return buffer.data;
  }

  // The Python function has cast the operand, and XLA has laid it out.
  void* new_copy(int index, const Array& source, const Array& planned, bool is_returned) const {
    if (source.element.dtype != planned.element.dtype)
      fail("TypeError", "%s must be an array of %s, got dtype %s", name(index), planned.element.name().c_str(),
           source.element.name().c_str());
    int64_t bytes = planned.size() * planned.itemsize;
    void* copy = new_array(index, planned, bytes, is_returned);
    gpu_.copy(*this, copy, source.data, bytes, cudaMemcpyDeviceToDevice);
    return copy;
  }
};

// For `graph: true`. XLA may then capture the handler once, and replay what it queued.
class ReplayedCall : public CudaCall {
 public:
  using CudaCall::CudaCall;
  static constexpr XLA_FFI_Handler_Traits kTraits = XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE;

  // Some releases of XLA fail on a capture that is empty, as it is after an empty grid.
  ~ReplayedCall() {
    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    if (!gpu_.is_entered() || !cuda::succeeds(cudaStreamGetCaptureInfo(gpu_.stream, &status, nullptr, &graph))) return;
    size_t count;
    cudaGraphNode_t node;
    if (status == cudaStreamCaptureStatusActive && cuda::succeeds(cudaGraphGetNodes(graph, nullptr, &count)) && !count)
      cuda::succeeds(cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
  }
};

}  // namespace xla
}  // namespace cwrap
