// The part of config.h for any other compiler, such as MSVC. gnu.h says what each name is for.
#pragma once
#include <math.h>

#include <atomic>

#define CWRAP_INLINE inline
#define CWRAP_SHARED_TEMPLATE inline
#define CWRAP_COLD_TEMPLATE inline
#define CWRAP_USED
#define CWRAP_LIKELY(...) (!!(__VA_ARGS__))
#define CWRAP_UNLIKELY(...) (!!(__VA_ARGS__))
#define CWRAP_FORGET_MEMORY(pointer) ::cwrap::forget_memory(pointer)
#define CWRAP_PRINTF(text, first)
#define CWRAP_VECTORISED inline
#define CWRAP_VECTOR_LOOP
#define CWRAP_UNROLL
#define CWRAP_UNROLL_TWICE
#define CWRAP_UNROLL_MORE
#define CWRAP_WIDE
#define CWRAP_HAS_WIDE() false
#define CWRAP_ALLOW_FEW_INITIALISERS
#define CWRAP_RESTORE_WARNINGS
#define CWRAP_HIDDEN

// Here no header may declare the symbol too.
#define CWRAP_ANNOUNCE_SYMBOL(symbol) extern "C" void symbol();
#define CWRAP_SYMBOL(name, symbol) void (&name)() = ::symbol

namespace cwrap {

inline void forget_memory(const void* pointer) {
  static std::atomic<const void*> escaped;
  escaped.store(pointer, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

inline bool add_overflows(int64_t a, int64_t b, int64_t& sum) {
  sum = int64_t(uint64_t(a) + uint64_t(b));
  return ((a ^ sum) & (b ^ sum)) < 0;
}
inline bool subtract_overflows(int64_t a, int64_t b, int64_t& rest) {
  rest = int64_t(uint64_t(a) - uint64_t(b));
  return ((a ^ b) & (a ^ rest)) < 0;
}
inline bool multiply_overflows(int64_t a, int64_t b, int64_t& product) {
  product = int64_t(uint64_t(a) * uint64_t(b));
  return a == -1 ? b == INT64_MIN : a != 0 && product / a != b;
}

inline uint16_t swap_bytes(uint16_t value) { return uint16_t(value << 8 | value >> 8); }
inline uint32_t swap_bytes(uint32_t value) {
  return uint32_t(swap_bytes(uint16_t(value))) << 16 | swap_bytes(uint16_t(value >> 16));
}
inline uint64_t swap_bytes(uint64_t value) {
  return uint64_t(swap_bytes(uint32_t(value))) << 32 | swap_bytes(uint32_t(value >> 32));
}

inline double absolute(double value) { return fabs(value); }
inline double whole_part(double value) { return trunc(value); }

}  // namespace cwrap
