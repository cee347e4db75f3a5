// Calls a Fortran routine from C++, by the conventions that compilers use on Unix.
//
// A routine has no prototype, so the call is built from the declared arguments. Each goes by address, and the length of
// each text follows them all as a hidden argument. So
//
//   cwrap::fortran::call(call, dpotrf_, arg_uplo, arg_n, ...);
//
// calls `dpotrf_(&uplo, &n, ..., size_t(1))`. fortran_arguments.h has the rules for each type of argument.
#pragma once
#include <stdio.h>

#include <utility>

#include "fortran_arguments.h"

namespace CWRAP_HIDDEN cwrap {
namespace fortran {

// How a function returns its result. The names are the values of `convention`.
enum class Convention {
  fortran,        // as C does
  intel_fortran,  // a complex number goes through a hidden first argument
  f2c,            // the same, and a REAL comes back as a double
};

// Lasts while a routine runs. Fortran's STOP calls exit(), often with no message and status 0. Nothing can prevent
// that, but an `atexit` function can tell the user which routine it was.
class Running {
 public:
  CWRAP_INLINE explicit Running(const char* function) : outer_(function_) {
    (void)&is_registered_;
    function_ = function;
  }
  Running(const Running&) = delete;
  CWRAP_INLINE ~Running() { function_ = outer_; }

 private:
  static void report_exit() {
    if (function_) fprintf(stderr, "%s(): the Fortran routine ended the process, as STOP does\n", function_);
  }

  static inline thread_local const char* function_;
  static inline const bool is_registered_ = atexit(report_exit) == 0;
  const char* outer_;
};

template <class Part>
struct Pair {
  Part real, imag;
};

// T, once for each type of a parameter pack.
template <class, class T>
using Each = T;

// Makes the call itself: the address of each argument, and then the hidden lengths.
template <class R, size_t... Text, class... A>
CWRAP_INLINE R call_with_lengths(const Reporter& reporter, void (*routine)(), std::index_sequence<Text...>,
                                 [[maybe_unused]] const size_t* lengths, A&... arguments) {
  using Function = R(Each<A, const void*>..., decltype(Text)...);
  Function* volatile unknown = reinterpret_cast<Function*>(routine);  // the compiler may know it by another type
  Running running(reporter.signature.function);
  return unknown(address_of(arguments)..., lengths[Text]...);
}

// Takes the arguments as stored() gives them, and copies back the integers that the routine may have changed.
template <class R, class... A>
CWRAP_INLINE R call_stored(const Reporter& reporter, void (*routine)(), A... arguments) {
  size_t lengths[sizeof...(A) + 1] = {};
  [[maybe_unused]] size_t count = 0;
  ((is_text<A> ? void(lengths[count++] = length_of(arguments)) : void()), ...);
  constexpr std::make_index_sequence<(0 + ... + is_text<A>)> texts{};
  if constexpr (std::is_void_v<R>) {
    call_with_lengths<void>(reporter, routine, texts, lengths, arguments...);
    (copy_back(reporter, arguments), ...);
  } else {
    R result = call_with_lengths<R>(reporter, routine, texts, lengths, arguments...);
    (copy_back(reporter, arguments), ...);
    return result;
  }
}

// Calls `routine`, and fetches its result of type R as the convention says.
template <class R = void, Convention Rules = Convention::fortran, class Routine, class... A>
CWRAP_INLINE R call(const Reporter& reporter, Routine* routine, A... arguments) {
  auto* erased = reinterpret_cast<void (*)()>(routine);
  if constexpr (is_complex<R>) {
    Pair<typename R::value_type> parts{};
    if constexpr (Rules == Convention::fortran)
      parts = call_stored<decltype(parts)>(reporter, erased, stored(arguments)...);
    else call_stored<void>(reporter, erased, &parts, stored(arguments)...);
    return R(parts.real, parts.imag);
  } else if constexpr (std::is_same_v<R, bool>) {
    return call_stored<int32_t>(reporter, erased, stored(arguments)...) != 0;  // a LOGICAL
  } else if constexpr (std::is_same_v<R, float> && Rules == Convention::f2c) {
    return float(call_stored<double>(reporter, erased, stored(arguments)...));
  } else {
    return call_stored<R>(reporter, erased, stored(arguments)...);
  }
}

}  // namespace fortran
}  // namespace cwrap
