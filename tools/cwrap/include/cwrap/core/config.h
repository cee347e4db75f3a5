// Compiler switches that the whole runtime shares.
#pragma once
#include <stdbool.h>  // for C headers that say _Bool
#include <stddef.h>
#include <stdint.h>

// Fast paths are tiny and inlined. The rest exists once a module, which keeps builds quick.
#define CWRAP_INLINE inline __attribute__((always_inline))
#define CWRAP_SHARED inline __attribute__((noinline))
#define CWRAP_COLD inline __attribute__((noinline, cold))
#define CWRAP_LIKELY(...) __builtin_expect(!!(__VA_ARGS__), 1)
#define CWRAP_UNLIKELY(...) __builtin_expect(!!(__VA_ARGS__), 0)
#define CWRAP_FORGET_MEMORY(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define CWRAP_PRINTF(text, first) __attribute__((format(printf, text, first)))

// For a function, and for a loop in it, that are to get vector instructions however little a wrapper is optimised.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"  // as it does under a sanitizer
#define CWRAP_VECTORISED inline __attribute__((noinline))
#define CWRAP_VECTOR_LOOP _Pragma("clang loop vectorize(enable) interleave_count(2)")
#else
#define CWRAP_VECTORISED inline __attribute__((noinline, optimize("O3")))
#define CWRAP_VECTOR_LOOP _Pragma("GCC unroll 2")
#endif

#define CWRAP_UNROLL _Pragma("GCC unroll 4")

// A second copy of a function, for processors with wider vectors than the build may assume.
#if defined(__x86_64__) && !defined(__AVX2__)
#define CWRAP_WIDE __attribute__((target("avx2")))
#define CWRAP_HAS_WIDE() __builtin_cpu_supports("avx2")
#else
#define CWRAP_WIDE
#define CWRAP_HAS_WIDE() false
#endif

// Declares a function that the linker knows as `symbol`, whatever a header says of that name.
#define CWRAP_QUOTE(...) CWRAP_QUOTE_AS_IT_IS(__VA_ARGS__)
#define CWRAP_QUOTE_AS_IT_IS(...) #__VA_ARGS__
#define CWRAP_SYMBOL(name, symbol) extern void name() __asm__(CWRAP_QUOTE(__USER_LABEL_PREFIX__) CWRAP_QUOTE(symbol))

#ifdef __clang__  // which warns even of code that is only tried
#define CWRAP_ALLOW_FEW_INITIALISERS \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wmissing-field-initializers\"")
#define CWRAP_RESTORE_WARNINGS _Pragma("clang diagnostic pop")
#else
#define CWRAP_ALLOW_FEW_INITIALISERS
#define CWRAP_RESTORE_WARNINGS
#endif

// Each module has a runtime of its own, so modules from different versions can share a process.
#define CWRAP_HIDDEN [[gnu::visibility("hidden")]]

static_assert(sizeof(void*) == 8, "cwrap needs a 64-bit platform");
