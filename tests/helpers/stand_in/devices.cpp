// Devices, contexts and errors, with the few functions of the driver that cwrap and the tests look up.
#include <cuda.h>
#include <string.h>

#include <utility>

#include "machine.h"

Settings settings;

namespace {

constexpr int kNoContext = -1, kInvalidContext = 201;

thread_local int context = kNoContext;  // the GPU whose primary context is current
thread_local int chosen_gpu;            // what the runtime remembers while there is none
thread_local cudaError_t pending;

std::string& lines() {
  static std::string& only = *new std::string;
  return only;
}

int reported_gpu() { return context == kNoContext ? chosen_gpu : context; }

void bind(int gpu) {
  context = gpu;
  if (settings.contexts & 1 << gpu) return;
  auto guard = machine::lock();
  settings.contexts |= 1 << gpu;
}

// A context's handle is its GPU plus one.
int get_context(intptr_t* handle) {
  *handle = context + 1;
  return 0;
}

int set_context(intptr_t handle) {
  context = int(handle) - 1;
  return machine::record(handle ? "set_device" : "unbind");
}

int get_device_of_context(int* gpu) {
  *gpu = context;
  return context == kNoContext ? kInvalidContext : 0;
}

int get_primary_state(int gpu, unsigned*, int* is_active) {
  *is_active = settings.contexts >> gpu & 1;
  return 0;
}

// It holds a map of two dimensions to the rules in cuda.h, and records it.
CUresult encode_tensor_map(CUtensorMap*, CUtensorMapDataType, cuuint32_t rank, void* data, const cuuint64_t* sizes,
                           const cuuint64_t* steps, const cuuint32_t* box) {
  if (context == kNoContext) return CUDA_ERROR_INVALID_CONTEXT;
  if (rank != 2 || !machine::reach(data) || uintptr_t(data) % 16 || steps[0] % 16 || !sizes[0] || !sizes[1])
    return CUDA_ERROR_INVALID_VALUE;
  machine::record("tensor_map", "data", uintptr_t(data), "sizes", dim3(sizes[0], sizes[1]), "step", steps[0], "box",
                  dim3(box[0], box[1]));
  return CUDA_SUCCESS;
}

}  // namespace

namespace machine {

std::unique_lock<std::recursive_mutex> lock() {
  static std::recursive_mutex& mutex = *new std::recursive_mutex;
  return std::unique_lock(mutex);
}

cudaError_t failure(cudaError_t status) { return pending = status; }

int current_gpu() {
  if (context == kNoContext) bind(chosen_gpu);
  return context;
}

void add_record(const std::string& what, const std::string& fields) {
  auto guard = lock();
  lines() += "{\"what\": \"" + what + "\", \"device\": " + std::to_string(reported_gpu()) + fields + "}\n";
}

}  // namespace machine

using namespace machine;

extern "C" {

// For the tests.

const char* take_records() {
  static std::string taken;
  auto guard = lock();
  taken = std::exchange(lines(), {});
  return taken.c_str();
}

// Negative if this thread has no context.
int gpu_of_context() { return context; }

// As a framework does before it calls a kernel.
void bind_context(int gpu) { bind(gpu); }

// CUDA's API.

cudaError_t cudaGetLastError() { return std::exchange(pending, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorInvalidValue ? "invalid argument" : "another error";
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = reported_gpu();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) {
  if (gpu < 0 || gpu >= kGpus) return failure(cudaErrorInvalidDevice);
  bind(chosen_gpu = gpu);
  return record("set_device");
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = settings.architecture / 10; break;
    case cudaDevAttrComputeCapabilityMinor: *value = settings.architecture % 10; break;
    case cudaDevAttrClusterLaunch: *value = settings.architecture >= 90; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = kSharedAtMost; break;
    case cudaDevAttrCooperativeLaunch: *value = 1; break;
    case cudaDevAttrMultiProcessorCount: *value = kMultiprocessors[gpu]; break;
    default: return failure(cudaErrorInvalidValue);
  }
  return cudaSuccess;
}

// CUDA does not promise that this makes no context. Here it makes one, and binds none.
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult*) {
  auto guard = lock();
  settings.contexts |= 1 << reported_gpu();
  auto offer = [&](const char* own, auto* address) {
    if (!strcmp(name, own)) *function = reinterpret_cast<void*>(address);
  };
  *function = nullptr;
  offer("cuCtxGetCurrent", get_context);
  offer("cuCtxSetCurrent", set_context);
  offer("cuCtxGetDevice", get_device_of_context);
  offer("cuDevicePrimaryCtxGetState", get_primary_state);
  offer("cuTensorMapEncodeTiled", encode_tensor_map);
  return cudaSuccess;
}
}
