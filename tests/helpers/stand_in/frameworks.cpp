// What a PyTorch with CUDA, and XLA's runtime for GPUs, would supply. It is built as libtorch_cuda.so.
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <stdint.h>
#include <xla/ffi/api/c_api.h>

#include <deque>
#include <utility>
#include <vector>

#include "addresses.h"

extern "C" void bind_context(int gpu);

namespace {

constexpr uintptr_t kXlaStream = 300;
constexpr int kMostHandlers = 256;

// Without one, most operators refuse a tensor on a GPU. It has no devices, so autograd starts no threads for them.
struct Guard : c10::impl::NoOpDeviceGuardImpl<c10::DeviceType::CUDA> {
  c10::DeviceIndex deviceCount() const noexcept override { return 0; }
};
C10_REGISTER_GUARD_IMPL(CUDA, Guard)

XLA_FFI_Handler* handlers[kMostHandlers];

// The buffers of the CPU's runtime, with addresses on GPU 0.
struct GpuBuffers {
  GpuBuffers(void** given, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
      XLA_FFI_Buffer& buffer = buffers.emplace_back(*static_cast<XLA_FFI_Buffer*>(given[i]));
      buffer.data = machine::on_gpu(buffer.data, 0);
      table.push_back(&buffer);
    }
  }

  std::deque<XLA_FFI_Buffer> buffers;
  std::vector<void*> table;
};

__attribute__((noinline)) XLA_FFI_Error* run_on_gpu(XLA_FFI_Handler* handler, XLA_FFI_CallFrame* frame) {
  if (frame->extension_start) return handler(frame);
  bind_context(0);
  XLA_FFI_Api api = *frame->api;
  api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* asked) -> XLA_FFI_Error* {
    asked->stream = reinterpret_cast<void*>(kXlaStream);
    return nullptr;
  };
  XLA_FFI_CallFrame on_gpu = *frame;
  on_gpu.api = &api;
  GpuBuffers operands(frame->args.args, frame->args.size), results(frame->rets.rets, frame->rets.size);
  on_gpu.args.args = operands.table.data();
  on_gpu.rets.rets = results.table.data();
  return handler(&on_gpu);
}

template <int Number>
XLA_FFI_Error* with_a_stream(XLA_FFI_CallFrame* frame) {
  return run_on_gpu(handlers[Number], frame);
}

template <int... Numbers>
XLA_FFI_Handler* numbered(int number, std::integer_sequence<int, Numbers...>) {
  XLA_FFI_Handler* all[] = {with_a_stream<Numbers>...};
  return all[number];
}

}  // namespace

extern "C" {

// Asks a handler for its traits, as XLA does when it is registered.
XLA_FFI_Handler_Traits traits_of(XLA_FFI_Handler* handler) {
  XLA_FFI_Metadata metadata = {};
  XLA_FFI_Metadata_Extension query = {{sizeof query, XLA_FFI_Extension_Metadata, nullptr}, &metadata};
  XLA_FFI_CallFrame frame = {};
  frame.extension_start = &query.extension_base;
  handler(&frame);
  return metadata.traits;
}

int torch_stream = 200;  // the current one of GPU 0; that of GPU 1 is the next

int32_t aoti_torch_get_current_cuda_stream(int32_t gpu, uintptr_t* stream) {
  *stream = torch_stream + gpu;
  return 0;
}

// The same, as DLPack's exchange API has it.
int current_work_stream(int32_t, int32_t gpu, uintptr_t* stream) {
  return aoti_torch_get_current_cuda_stream(gpu, stream);
}

// A handler for XLA's CPU runtime that runs one for CUDA. Null when there are too many.
XLA_FFI_Handler* as_cpu_handler(XLA_FFI_Handler* handler) {
  static int count;
  if (count == kMostHandlers) return nullptr;
  handlers[count] = handler;
  return numbered(count++, std::make_integer_sequence<int, kMostHandlers>());
}
}
