// What a module keeps for each GPU for the life of the process: a memory pool, a spare stream and its number of SMs.
// The first two are made on first use, when their GPU must be current and no graph may be capturing.
#pragma once
#include "status.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// `Create` makes the handle on first use. Two threads that race make two, which does no harm.
template <class Handle, Handle Create(const Reporter&, int device)>
Handle once_per_device(const Reporter& reporter, int device) {
  struct Entry {
    int device;
    Handle handle;
    Entry* next;
  };
  static Entry* first;
  for (Entry* entry = __atomic_load_n(&first, __ATOMIC_ACQUIRE); entry; entry = entry->next)
    if (entry->device == device) return entry->handle;
  Handle handle = Create(reporter, device);
  auto* made = new Entry{device, handle, nullptr};
  while (!__atomic_compare_exchange_n(&first, &made->next, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
  }
  return handle;
}

// The default pool gives its memory back at each synchronisation, and the next allocation then takes 40 times as long.
CWRAP_COLD cudaMemPool_t create_pool(const Reporter& reporter, int device) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool;
  check(reporter, cudaMemPoolCreate(&pool, &properties));
  uint64_t kept_bytes = UINT64_MAX;
  check(reporter, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  return pool;
}

CWRAP_COLD cudaStream_t create_side_stream(const Reporter& reporter, int) {
  cudaStream_t stream;
  check(reporter, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

CWRAP_COLD int ask_multiprocessor_count(const Reporter& reporter, int device) {
  int count;
  check(reporter, cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
  return count;
}

inline int multiprocessor_count(const Reporter& reporter, int device) {
  return once_per_device<int, ask_multiprocessor_count>(reporter, device);
}

inline cudaMemPool_t scratch_pool(const Reporter& reporter, int device) {
  return once_per_device<cudaMemPool_t, create_pool>(reporter, device);
}

// A stream that none of the program's work waits for, so a host function on it stalls nothing.
inline cudaStream_t side_stream(const Reporter& reporter, int device) {
  return once_per_device<cudaStream_t, create_side_stream>(reporter, device);
}

}  // namespace cuda
}  // namespace cwrap
