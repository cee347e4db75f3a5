// Converts a row of numbers at a time, in loops that the compiler can give vector instructions.
#pragma once
#include "../calls/match.h"
#include "conversion.h"

namespace CWRAP_HIDDEN cwrap {

// Fills a dense `target` from elements of `from` that lie `step` bytes apart. Returns how many there were before the
// first that does not fit.
using CastRow = int64_t (*)(const Array& from, const char* source, int64_t step, char* target, int64_t count);

CWRAP_SHARED void copy_row(const char* source, int64_t source_step, char* target, int64_t target_step, int64_t count,
                           int64_t itemsize) {
  if (source_step == itemsize && target_step == itemsize) return void(memcpy(target, source, count * itemsize));
  auto copy = [&](auto size) {
    for (int64_t i = 0; i < count; i++) memcpy(target + i * target_step, source + i * source_step, size);
  };
  if (itemsize == 8) copy(std::integral_constant<size_t, 8>());
  else if (itemsize == 4) copy(std::integral_constant<size_t, 4>());
  else copy(itemsize);
}

// For the rarer types, and the other byte order.
CWRAP_SHARED int64_t cast_one_by_one(const Array& from, const char* source, int64_t step, Element type, char* target,
                                     int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    Number number = load_number(from, source + i * step);
    if (is_integer(type.kind()) && !integer_fits(number, from.element, type)) return i;
    store_number(type, target, i, number);
  }
  return count;
}

template <class From, class To>
int64_t cast_native(const char* source, int64_t step, To* target, int64_t count) {
  constexpr bool may_not_fit = std::is_integral_v<To> && may_change(number_type<From>(), number_type<To>());
  bool all_fit = true;
  auto convert = [&](auto stride) {
    for (int64_t i = 0; i < count; i++) {
      From value = load_as<From>(source + i * stride);
      if constexpr (may_not_fit) all_fit &= fits<To>(value);
      target[i] = To(value);
    }
  };
  if (step == sizeof(From)) convert(std::integral_constant<int64_t, sizeof(From)>());
  else convert(step);
  for (int64_t i = 0; may_not_fit && !all_fit; i++)
    if (!fits<To>(load_as<From>(source + i * step))) return i;
  return count;
}

template <class T>
CWRAP_SHARED int64_t cast_row(const Array& from, const char* source, int64_t step, char* bytes, int64_t count) {
  constexpr Element type = Traits<T>::element;
  T* target = reinterpret_cast<T*>(bytes);
  if (step == 0 && count > 1) {
    if (!cast_row<T>(from, source, 0, bytes, 1)) return 0;
    const T value = *target;
    for (int64_t i = 0; i < count; i++) target[i] = value;
    return count;
  }
  DType dtype = from.swapped ? DType::other : from.element.dtype;
  if (dtype == type.dtype) {
    copy_row(source, step, bytes, sizeof(T), count, sizeof(T));
    return count;
  }
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    if (dtype == DType::uint8) return cast_native<uint8_t>(source, step, target, count);
    if (dtype == DType::int16) return cast_native<int16_t>(source, step, target, count);
    if constexpr (!std::is_same_v<T, float>) {
      if (dtype == DType::int32) return cast_native<int32_t>(source, step, target, count);
      if (dtype == DType::int64) return cast_native<int64_t>(source, step, target, count);
    }
    if constexpr (std::is_same_v<T, double>) {
      if (dtype == DType::float32) return cast_native<float>(source, step, target, count);
    }
  }
  return cast_one_by_one(from, source, step, type, bytes, count);
}

}  // namespace cwrap
