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
#define CWRAP_PRINTF(text, first) __attribute__((format(printf, text, first)))

// Each module has a runtime of its own, so modules from different versions can share a process.
#define CWRAP_HIDDEN [[gnu::visibility("hidden")]]

static_assert(sizeof(void*) == 8, "cwrap needs a 64-bit platform");
