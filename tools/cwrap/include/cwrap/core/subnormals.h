// XLA's threads have the processor round subnormal numbers to zero, which no C library expects.
#pragma once
#include "config.h"
#if !defined(CWRAP_HAS_GNU_EXTENSIONS) || !(defined(__x86_64__) || defined(__aarch64__))
#include <fenv.h>
#define CWRAP_USES_FENV
#endif

namespace CWRAP_HIDDEN cwrap {

// While it exists, this thread computes with subnormal numbers as IEEE 754 says.
class WithSubnormals {
 public:
  WithSubnormals(const WithSubnormals&) = delete;

#ifdef CWRAP_USES_FENV
  WithSubnormals() {
    fegetenv(&saved_);
    fesetenv(FE_DFL_ENV);
  }
  ~WithSubnormals() { fesetenv(&saved_); }

 private:
  fenv_t saved_;
#else
  // <fenv.h> would also save and load the x87's state, which takes many times as long.
  CWRAP_INLINE WithSubnormals() : saved_(read()) {
    if (saved_ & kFlushing) write(saved_ & ~kFlushing);
  }
  CWRAP_INLINE ~WithSubnormals() {
    if (saved_ & kFlushing) write(saved_);
  }

 private:
  // "memory" keeps an inlined kernel's loads and stores, and so its arithmetic, between the two writes.
#ifdef __x86_64__
  using Register = uint32_t;
  static constexpr Register kFlushing = 1 << 15 | 1 << 6;  // MXCSR's flush-to-zero and denormals-are-zero
  static CWRAP_INLINE Register read() {
    Register value;
    __asm__ volatile("stmxcsr %0" : "=m"(value));
    return value;
  }
  static CWRAP_INLINE void write(Register value) { __asm__ volatile("ldmxcsr %0" : : "m"(value) : "memory"); }
#else
  using Register = uint64_t;
  static constexpr Register kFlushing = 1 << 24;  // FPCR's FZ
  static CWRAP_INLINE Register read() {
    Register value;
    __asm__ volatile("mrs %0, fpcr" : "=r"(value));
    return value;
  }
  static CWRAP_INLINE void write(Register value) { __asm__ volatile("msr fpcr, %0" : : "r"(value) : "memory"); }
#endif
  Register saved_;
#endif
};

}  // namespace cwrap
