// The marks for functions that are never inlined, so that a module has each of them once and builds quickly.
//
//   CWRAP_SHARED  a function that is too large to repeat in every wrapper
//   CWRAP_COLD    one that runs rarely, such as to report an error
//
// By default these are ordinary inline functions, so the runtime needs nothing but its headers. cwrap's own builds can
// also compile them ahead of time (see toolchain/precompiled.py), by defining one of two macros:
//
//   CWRAP_EMIT_SLOW_PATHS      compile every marked function, even though nothing calls it yet
//   CWRAP_EXTERNAL_SLOW_PATHS  compile none of them, and leave the calls for the linker to resolve
//
// A template cannot be compiled before its arguments are known. So a function template, or a member of a class
// template, takes CWRAP_SHARED_TEMPLATE or CWRAP_COLD_TEMPLATE, which mean the same in every mode.
//
// This file has no include guard: including it again switches the mode for the headers that follow.
#undef CWRAP_SHARED
#undef CWRAP_COLD

#if !defined(__GNUC__) || defined(CWRAP_STANDARD_CPP)
#define CWRAP_SHARED inline
#define CWRAP_COLD inline
#elif defined(CWRAP_EMIT_SLOW_PATHS)
#define CWRAP_SHARED inline __attribute__((noinline, used))
#define CWRAP_COLD inline __attribute__((noinline, used, cold))
#elif defined(CWRAP_EXTERNAL_SLOW_PATHS) && defined(__clang__)
// gnu_inline says that the function is defined in another object file, and that this body serves only for inlining.
#pragma clang diagnostic ignored "-Wgnu-inline-cpp-without-extern"
#pragma clang diagnostic ignored "-Wstatic-local-in-inline"  // in C++, all files share such a variable
#define CWRAP_SHARED inline __attribute__((gnu_inline, noinline))
#define CWRAP_COLD inline __attribute__((gnu_inline, noinline, cold))
#elif defined(CWRAP_EXTERNAL_SLOW_PATHS)
// GCC refuses noinline beside gnu_inline. It never inlines a function that is not optimised, and drops its body early.
#define CWRAP_SHARED inline __attribute__((gnu_inline, optimize("O0")))
#define CWRAP_COLD inline __attribute__((gnu_inline, optimize("O0"), cold))
#else
#define CWRAP_SHARED inline __attribute__((noinline))
#define CWRAP_COLD inline __attribute__((noinline, cold))
#endif
