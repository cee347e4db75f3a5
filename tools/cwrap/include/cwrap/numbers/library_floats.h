// A library's own type for one of the small floats, as in `types: {bf16_t: bfloat16}`.
//
// Such a type may be a struct, or just a uint16_t. C++ would convert the second as a number, so that 1.5 became the
// bits 0x0001. So nothing here uses the library's conversions: a value goes in and out of its type as bits.
#pragma once
#include "dtype.h"

namespace CWRAP_HIDDEN cwrap {

// The same bits as another type.
template <class To, class From>
To with_bits_of(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To same;
  memcpy(static_cast<void*>(&same), &value, sizeof same);
  return same;
}

// The element of an array that holds Floats, and whose pointer is one to Library.
template <class Library, class Float>
struct Spelled : Float {
  using Float::Float;
};
template <class Library, class Float>
constexpr bool is_small_float<Spelled<Library, Float>> = true;
template <class Library, class Float>
struct Traits<Spelled<Library, Float>> : Traits<Float> {
  using Stored = Library;
};

// For a `value`, a default or a constant. It is either of the library's type already, or a number to round.
template <class Library, class Float, class Call, class U>
Library library_value(const Call& call, U value, const char* name) {
  if constexpr (std::is_same_v<U, Library>) {
    return value;
  } else {
    static_assert(!std::is_integral_v<Library> || !std::is_integral_v<U>,
                  "this integer may be a number or its bits: cast it to double, or to the declared type");
    return with_bits_of<Library>(call.template narrow<Float>(value, name));
  }
}

// What C has given, as a Wanted with the same bits.
template <class Library, class Wanted = Library, class U>
Wanted library_result(U value) {
  static_assert(std::is_same_v<U, Library>, "C has another type here than the declaration says");
  return with_bits_of<Wanted>(value);
}

namespace spellings {

// Converts to T and to nothing else, so that a parameter of another type is a compile error.
template <class T>
struct Only {
  T value;

  template <class U, class = std::enable_if_t<std::is_same_v<std::remove_const_t<U>, T>>>
  operator U() const {
    return value;
  }
};

}  // namespace spellings

template <class T>
spellings::Only<T> unconverted(T value) {
  return {value};
}

}  // namespace cwrap
