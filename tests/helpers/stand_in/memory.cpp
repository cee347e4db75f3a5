// Allocating, zeroing and copying a GPU's memory.
#include <stdlib.h>
#include <string.h>

#include "machine.h"

using namespace machine;

struct CUmemPoolHandle_st {
  int gpu;
  uint64_t kept_bytes = 0;  // when the host synchronises
};

namespace {

cudaError_t allocate(void** memory, size_t bytes, cudaStream_t stream, bool pool_keeps_it) {
  if (bytes >> 32) return failure(cudaErrorMemoryAllocation);
  if (cudaError_t status = enqueue(stream, [] {})) return status;
  *memory = on_gpu(memset(malloc(bytes), 0x7f, bytes), current_gpu());
  return record("malloc", "stream", uintptr_t(stream), "bytes", bytes, "pool_keeps_it", pool_keeps_it);
}

}  // namespace

extern "C" {

cudaError_t cudaMemset2DAsync(void* memory, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  if (width > pitch) return failure(cudaErrorInvalidPitchValue);
  char* start = static_cast<char*>(reach(memory));
  if (!start) return failure(cudaErrorInvalidValue);
  auto work = [=] {
    for (size_t row = 0; row < height; row++) memset(start + row * pitch, value, width);
  };
  if (cudaError_t status = enqueue(stream, work)) return status;
  return record("memset", "stream", uintptr_t(stream), "bytes", width * height);
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(memory, bytes, value, bytes, 1, stream);
}

// The host's memory is pageable. It is read at once, but by a graph at each replay; writing it waits for the stream.
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  bool from_host = kind == cudaMemcpyHostToDevice, to_host = kind == cudaMemcpyDeviceToHost;
  if ((gpu_of(from) < 0) != from_host || (gpu_of(to) < 0) != to_host) return failure(cudaErrorInvalidValue);
  std::function<void()> work = [=] { memcpy(on_host(to), on_host(from), bytes); };
  if (from_host && !is_capturing(stream))
    work = [=, staged = std::string(static_cast<const char*>(from), bytes)] {
      memcpy(on_host(to), staged.data(), bytes);
    };
  if (cudaError_t status = enqueue(stream, work)) return status;
  record("memcpy", "stream", uintptr_t(stream), "bytes", bytes);
  return to_host && !is_capturing(stream) ? cudaStreamSynchronize(stream) : cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (cudaError_t status = forbid_under_capture()) return status;
  if (properties->allocType != cudaMemAllocationTypePinned || properties->location.type != cudaMemLocationTypeDevice)
    return failure(cudaErrorInvalidValue);
  *pool = new CUmemPoolHandle_st{properties->location.id};
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  if (attribute != cudaMemPoolAttrReleaseThreshold) return failure(cudaErrorInvalidValue);
  pool->kept_bytes = *static_cast<uint64_t*>(value);
  return cudaSuccess;
}

cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t stream) {
  return allocate(memory, bytes, stream, false);
}

cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  if (pool->gpu != current_gpu()) return failure(cudaErrorInvalidValue);
  return allocate(memory, bytes, stream, bytes <= pool->kept_bytes);
}

// A graph keeps what was allocated under its capture.
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  void* block = is_capturing(stream) ? nullptr : on_host(memory);
  if (cudaError_t status = enqueue(stream, [block] { free(block); })) return status;
  return record("free", "stream", uintptr_t(stream));
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  *attributes = {};
  if (gpu_of(address) < 0) return cudaSuccess;
  attributes->type = cudaMemoryTypeDevice;
  attributes->device = gpu_of(address);
  return cudaSuccess;
}
}
