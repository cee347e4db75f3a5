// Devices, contexts and errors, with the few functions of the driver that cwrap and the tests look up.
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
int cuCtxGetCurrent(intptr_t* handle) {
  *handle = context + 1;
  return 0;
}

int cuCtxSetCurrent(intptr_t handle) {
  context = int(handle) - 1;
  return machine::record(handle ? "set_device" : "unbind");
}

int cuCtxGetDevice(int* gpu) {
  *gpu = context;
  return context == kNoContext ? kInvalidContext : 0;
}

int cuDevicePrimaryCtxGetState(int gpu, unsigned*, int* is_active) {
  *is_active = settings.contexts >> gpu & 1;
  return 0;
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
  offer("cuCtxGetCurrent", cuCtxGetCurrent);
  offer("cuCtxSetCurrent", cuCtxSetCurrent);
  offer("cuCtxGetDevice", cuCtxGetDevice);
  offer("cuDevicePrimaryCtxGetState", cuDevicePrimaryCtxGetState);
  return cudaSuccess;
}
}
