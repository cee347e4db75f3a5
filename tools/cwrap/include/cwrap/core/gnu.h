// The part of config.h for GCC and Clang. standard.h has the same names.
#pragma once

// Fast paths are tiny and always inlined. slow_paths.h explains the marks for all other functions.
#define CWRAP_INLINE inline __attribute__((always_inline))
#define CWRAP_SHARED_TEMPLATE inline __attribute__((noinline))
#define CWRAP_COLD_TEMPLATE inline __attribute__((noinline, cold))
#define CWRAP_USED [[gnu::used]]
#define CWRAP_LIKELY(...) __builtin_expect(!!(__VA_ARGS__), 1)
#define CWRAP_UNLIKELY(...) __builtin_expect(!!(__VA_ARGS__), 0)
#define CWRAP_FORGET_MEMORY(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#if defined(__MINGW32__) && !defined(__clang__)
#define CWRAP_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define CWRAP_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

// For a function, and for a loop in it, that are to get vector instructions however little a wrapper is optimised.
#ifdef __CUDACC__  // nvcc warns of GCC's pragmas, and compiles only launchers
#define CWRAP_VECTORISED inline
#define CWRAP_VECTOR_LOOP
#define CWRAP_UNROLL_TWICE
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"  // as it does under a sanitizer
#define CWRAP_VECTORISED inline __attribute__((noinline))
#define CWRAP_VECTOR_LOOP _Pragma("clang loop vectorize(enable) interleave_count(2)")
#define CWRAP_UNROLL_TWICE  // it does so unasked
#else
// GCC would keep O3's padding for the rest of the file, which adds a tenth to each wrapper.
#define CWRAP_VECTORISED inline __attribute__((noinline, optimize("O3", "no-align-functions", "no-align-jumps")))
#define CWRAP_VECTOR_LOOP _Pragma("GCC unroll 2")
// A short loop is a fifth slower when it happens to cross a cache line.
#define CWRAP_UNROLL_TWICE _Pragma("GCC unroll 2")
#endif

#define CWRAP_UNROLL _Pragma("GCC unroll 4")
#define CWRAP_UNROLL_MORE _Pragma("GCC unroll 8")

// A second copy of a function, for processors with wider vectors than the build may assume. MinGW does not align the
// stack for those, and only Linux is sure to have the library that asks the processor.
#if defined(__x86_64__) && !defined(__AVX2__) && defined(__linux__)
#define CWRAP_WIDE __attribute__((target("avx2")))
#define CWRAP_HAS_WIDE() __builtin_cpu_supports("avx2")
#else
#define CWRAP_WIDE
#define CWRAP_HAS_WIDE() false
#endif

// Inside a function, declares one that the linker knows as `symbol`, whatever a header says of that name.
#define CWRAP_QUOTE(...) CWRAP_QUOTE_AS_IT_IS(__VA_ARGS__)
#define CWRAP_QUOTE_AS_IT_IS(...) #__VA_ARGS__
#define CWRAP_SYMBOL(name, symbol) extern void name() __asm__(CWRAP_QUOTE(__USER_LABEL_PREFIX__) CWRAP_QUOTE(symbol))
#define CWRAP_ANNOUNCE_SYMBOL(symbol)

#ifdef __clang__  // which warns even of code that is only tried
#define CWRAP_ALLOW_FEW_INITIALISERS \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wmissing-field-initializers\"")
#define CWRAP_RESTORE_WARNINGS _Pragma("clang diagnostic pop")
#else
#define CWRAP_ALLOW_FEW_INITIALISERS
#define CWRAP_RESTORE_WARNINGS
#endif

#if !defined(__clang__) && __GNUC__ >= 11
#define CWRAP_CLEAR_PADDING(pointer) __builtin_clear_padding(pointer)
#endif

// Each module has a runtime of its own, so modules from different versions can share a process.
#ifdef _WIN32
#define CWRAP_HIDDEN
#else
#define CWRAP_HIDDEN [[gnu::visibility("hidden")]]
#endif

namespace CWRAP_HIDDEN cwrap {

// Each gives the result as it wraps, and says whether it did.
CWRAP_INLINE bool add_overflows(int64_t a, int64_t b, int64_t& sum) { return __builtin_add_overflow(a, b, &sum); }
CWRAP_INLINE bool subtract_overflows(int64_t a, int64_t b, int64_t& rest) {
  return __builtin_sub_overflow(a, b, &rest);
}
CWRAP_INLINE bool multiply_overflows(int64_t a, int64_t b, int64_t& product) {
  return __builtin_mul_overflow(a, b, &product);
}

CWRAP_INLINE uint16_t swap_bytes(uint16_t value) { return __builtin_bswap16(value); }
CWRAP_INLINE uint32_t swap_bytes(uint32_t value) { return __builtin_bswap32(value); }
CWRAP_INLINE uint64_t swap_bytes(uint64_t value) { return __builtin_bswap64(value); }

CWRAP_INLINE double absolute(double value) { return __builtin_fabs(value); }
CWRAP_INLINE double whole_part(double value) { return __builtin_trunc(value); }

}  // namespace cwrap
