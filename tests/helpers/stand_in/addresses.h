// An address on a GPU is one of the host's with the GPU's number in its high bits, so the host crashes if it reads one.
#pragma once
#include <stdint.h>

namespace machine {

constexpr int kGpuShift = 52;  // as in arrays.py

template <class T>
T* on_gpu(T* address, int gpu) {
  return address ? reinterpret_cast<T*>(uintptr_t(address) | uintptr_t(gpu + 1) << kGpuShift) : nullptr;
}

template <class T>
T* on_host(T* address) {
  return reinterpret_cast<T*>(uintptr_t(address) & ((uintptr_t(1) << kGpuShift) - 1));
}

// Negative for the host's memory.
inline int gpu_of(const void* address) { return int(uintptr_t(address) >> kGpuShift) - 1; }

}  // namespace machine
