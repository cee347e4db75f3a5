// Tells when this thread's C stack is nearly full, so that nested callbacks end in a RecursionError and not a crash.
// Python's own recursion limit is not enough: it counts calls, and the frame of a vectorised wrapper is large.
#pragma once
#include "system.h"

#ifdef _WIN32
extern "C" __declspec(dllimport) void __stdcall GetCurrentThreadStackLimits(uintptr_t* low, uintptr_t* high);
#else
#include <pthread.h>
#endif

namespace CWRAP_HIDDEN cwrap {

// The last part of the stack, which only a call that is too deep reaches. It is empty where the system does not tell.
struct StackReserve {
  uintptr_t start, size;
};

CWRAP_COLD StackReserve find_stack_reserve() {
  uintptr_t low = 0, high = 0;
#if defined(_WIN32)
  GetCurrentThreadStackLimits(&low, &high);
#elif defined(__APPLE__)
  high = uintptr_t(pthread_get_stackaddr_np(pthread_self()));
  low = high - pthread_get_stacksize_np(pthread_self());
#elif defined(__linux__)
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* lowest;
    size_t size;
    if (pthread_attr_getstack(&attributes, &lowest, &size) == 0) high = (low = uintptr_t(lowest)) + size;
    pthread_attr_destroy(&attributes);
  }
#endif
  constexpr uintptr_t kMost = 1 << 20;  // twice the frame of a loop with the most arguments
  uintptr_t quarter = (high - low) / 4;
  return {low, quarter < kMost ? quarter : kMost};
}

inline bool is_stack_nearly_full() {
  static thread_local const StackReserve reserve = find_stack_reserve();
  char here;
  return uintptr_t(&here) - reserve.start < reserve.size;
}

}  // namespace cwrap
