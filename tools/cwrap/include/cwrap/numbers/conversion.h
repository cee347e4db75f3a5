// Tells whether C's conversion from one number type to another changes a value.
//
// may_change() compares two types at compile time, so that a conversion which is always safe costs nothing. For the
// others, survives() tests the value itself.
#pragma once
#include "dtype.h"

namespace CWRAP_HIDDEN cwrap {

// These tests read the bits, since under -ffast-math a compiler assumes that every number is finite.
inline uint64_t magnitude_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits & INT64_MAX;
}
constexpr uint64_t kInfinityBits = uint64_t(0x7ff) << 52;
inline bool is_finite(double value) { return magnitude_bits(value) < kInfinityBits; }
inline bool is_infinite(double value) { return magnitude_bits(value) == kInfinityBits; }

// False for a finite number that would round beyond the type's largest, and for an infinity, a NaN, a zero or a
// negative number where the type has none.
inline bool real_fits(double value, Element type) {
  double magnitude = absolute(value);
  if (type.is_float4()) return magnitude_bits(value) < magnitude_bits(7);
  switch (type.dtype) {
    case DType::float8_e8m0fnu: return magnitude_bits(value) > kInfinityBits || (value > 0 && value < 0x1.8p127);
    case DType::float8_e4m3fn:
      return magnitude_bits(value) <= magnitude_bits(464) || magnitude_bits(value) > kInfinityBits;
    case DType::float8_e5m2: return magnitude < 61440 || !is_finite(value);
    case DType::float16: return magnitude < 65520 || !is_finite(value);
    case DType::bfloat16: return magnitude < 0x1.ffp127 || !is_finite(value);
    case DType::float32:
    case DType::complex64: return magnitude < 0x1.ffffffp127 || !is_finite(value);
    default: return true;
  }
}

// The same for a number that is complex if the type is.
inline bool parts_fit(double real, double imag, Element type) {
  return real_fits(real, type) && (type.kind() != Kind::complex || real_fits(imag, type));
}

// Whether `value` lies in the range of T, which may be a sub-byte number.
template <class T, class U>
CWRAP_INLINE bool fits(U value) {
  constexpr Element type = Traits<T>::element;
  if constexpr (std::is_same_v<U, bool> || type.kind() == Kind::boolean || type.kind() > Kind::real) {
    return true;
  } else if constexpr (type.kind() == Kind::real) {
    if constexpr (std::is_same_v<U, long double>) {
      if (is_infinite(double(value))) return value == double(value);
    }
    return real_fits(double(value), type);
  } else {
    constexpr int64_t lowest = type.lowest();
    constexpr uint64_t highest = type.highest();
    if constexpr (std::is_class_v<U>) return fits<T>(double(value));
    else if constexpr (std::is_floating_point_v<U>)
      return is_finite(double(value)) && value >= U(lowest) && value < U(highest / 2 + 1) * 2;
    else if constexpr (std::is_signed_v<U>)
      return value < 0 ? value >= lowest : std::make_unsigned_t<U>(value) <= highest;
    else return value <= highest;
  }
}

// A C type as far as conversion is concerned. Anything but a real number or an integer has the kind `other`.
struct NumberType {
  Kind kind = Kind::other;
  uint8_t size = 0;
  bool is_char = false;  // a byte of either sign

  // How many binary digits the type holds.
  constexpr int digits() const {
    if (kind != Kind::real) return 8 * size - (kind == Kind::signed_integer);
    return size == 1 ? 3 : size == 2 ? 8 : size == 4 ? 24 : size == 8 ? 53 : 64;
  }
};

template <class T>
constexpr NumberType number_type() {
  if constexpr (std::is_same_v<T, bool>) return {};  // it holds no number, and every number converts to it
  else if constexpr (std::is_floating_point_v<T> || is_small_float<T>) return {Kind::real, sizeof(T)};
  else if constexpr (std::is_integral_v<T>)
    return {std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(T), std::is_same_v<T, char>};
  else if constexpr (std::is_enum_v<T> && sizeof(std::conditional_t<std::is_enum_v<T>, T, char>) > sizeof(int))
    return number_type<std::underlying_type_t<T>>();  // C's own enums all fit an int
  else return {};
}

// Whether some value of one type arrives in the other as another value.
constexpr bool may_change(NumberType from, NumberType to) {
  if (from.kind == Kind::other || to.kind == Kind::other || from.is_char || (to.is_char && from.size == 1))
    return false;
  return from.kind > to.kind || from.digits() > to.digits();
}

// Whether `value` arrives as it is, or only rounded to the nearest real number.
template <class To, class From>
CWRAP_INLINE bool survives(From value) {
  if constexpr (!may_change(number_type<From>(), number_type<To>())) return true;
  else if constexpr (std::is_enum_v<From>) return survives<To>(std::underlying_type_t<From>(value));
  else if constexpr (std::is_same_v<To, char>) return survives<int8_t>(value) || survives<uint8_t>(value);
  else if constexpr (number_type<From>().kind == Kind::real && std::is_integral_v<To>)
    return fits<To>(value) && decltype(+value)(To(value)) == +value;
  else return fits<To>(value);
}

}  // namespace cwrap
