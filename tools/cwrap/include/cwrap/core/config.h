// Every extension of a compiler's that the runtime uses, each with a fallback in standard C++17.
// Define CWRAP_STANDARD_CPP to get the fallbacks from GCC or Clang too.
#pragma once
#include <stdbool.h>  // for C headers that say _Bool
#include <stddef.h>
#include <stdint.h>

#if __cplusplus < 201703L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 201703L)
#error "cwrap's wrappers need C++17"
#endif
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 9
#error "cwrap's wrappers need GCC 9 or later"
#endif
static_assert(sizeof(void*) == 8, "cwrap needs a 64-bit platform");

#include "slow_paths.h"

#if defined(__GNUC__) && !defined(CWRAP_STANDARD_CPP)
#define CWRAP_HAS_GNU_EXTENSIONS
#include "gnu.h"
#else
#include "standard.h"
#endif

// Keeps a row of a table, or a statement, only in a build that has CUDA.
#ifdef CWRAP_WITH_CUDA
#define CWRAP_IF_CUDA(...) __VA_ARGS__
#else
#define CWRAP_IF_CUDA(...)
#endif

// Every compiler has these two, though no standard does.
#define CWRAP_RESTRICT __restrict
#if defined(_MSC_VER) && !defined(__clang__)
#define CWRAP_FUNCTION_NAME __FUNCSIG__
#else
#define CWRAP_FUNCTION_NAME __PRETTY_FUNCTION__
#endif

// Types that a header may use, wherever the compiler has them. On Arm, g++ 12 has _Float16 in C alone.
#ifdef CWRAP_HAS_GNU_EXTENSIONS
#define CWRAP_C_COMPLEX(Part) __complex__ Part
#endif
#if defined(__FLT16_MAX__) && (defined(__clang__) || defined(__x86_64__) || __GNUC__ >= 13)
#define CWRAP_C_FLOAT16 _Float16
#endif
