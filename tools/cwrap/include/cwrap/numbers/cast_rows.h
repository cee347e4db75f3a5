// Converts a row of numbers at a time, with vector instructions where the row is dense.
//
// The type that C wants is known when the wrapper is compiled, but the caller's dtype only at run time. So cast_row<T>
// switches on the dtype, to a loop for each common pair. A wrapper hands that function to the general code as a
// CastRow, so a module compiles only the conversions to the types that it uses.
#pragma once
#include "../calls/match.h"
#include "conversion.h"

namespace CWRAP_HIDDEN cwrap {

// Fills a dense `target` from elements of `from` that lie `step` bytes apart. Returns how many there were before the
// first that does not fit.
using CastRow = int64_t (*)(const Array& from, const char* source, int64_t step, char* target, int64_t count);

template <int64_t Size>
CWRAP_VECTORISED void copy_items(const char* source, int64_t source_step, char* target, int64_t target_step,
                                 int64_t count) {
  CWRAP_UNROLL
  for (; count > 0; count--, source += source_step, target += target_step) memcpy(target, source, Size);
}

// Copies `count` items of any size between two strided rows. The steps are in bytes.
CWRAP_SHARED void copy_row(const char* source, int64_t source_step, char* target, int64_t target_step, int64_t count,
                           int64_t itemsize) {
  if (source_step == itemsize && target_step == itemsize) return void(memcpy(target, source, count * itemsize));
  switch (itemsize) {
    case 1: return copy_items<1>(source, source_step, target, target_step, count);
    case 2: return copy_items<2>(source, source_step, target, target_step, count);
    case 4: return copy_items<4>(source, source_step, target, target_step, count);
    case 8: return copy_items<8>(source, source_step, target, target_step, count);
    case 16: return copy_items<16>(source, source_step, target, target_step, count);
  }
  for (int64_t i = 0; i < count; i++) memcpy(target + i * target_step, source + i * source_step, itemsize);
}

template <class Part>
CWRAP_INLINE void swap_parts(const char* CWRAP_RESTRICT source, int64_t step, char* CWRAP_RESTRICT target,
                             int64_t target_step, int64_t count) {
  CWRAP_VECTOR_LOOP
  for (int64_t i = 0; i < count; i++) {
    Part part;
    memcpy(&part, source + i * step, sizeof part);
    part = swap_bytes(part);
    memcpy(target + i * target_step, &part, sizeof part);
  }
}

template <class Part>
CWRAP_WIDE CWRAP_VECTORISED void swap_dense(const char* CWRAP_RESTRICT source, char* CWRAP_RESTRICT target,
                                            int64_t count) {
  swap_parts<Part>(source, sizeof(Part), target, sizeof(Part), count);
}

// Makes a dense row in the other byte order. Each part of a complex number is reversed on its own.
CWRAP_SHARED void swap_row(const Array& from, const char* source, int64_t step, char* target, int64_t count) {
  const int64_t parts = 1 + (from.element.kind() == Kind::complex);
  auto swap = [&](auto part) {
    using Part = decltype(part);
    if (step == from.itemsize && CWRAP_HAS_WIDE()) return swap_dense<Part>(source, target, count * parts);
    for (int64_t offset = 0; offset < from.itemsize; offset += sizeof part)
      swap_parts<Part>(source + offset, step, target + offset, from.itemsize, count);
  };
  if (from.itemsize == 2 * parts) swap(uint16_t());
  else if (from.itemsize == 4 * parts) swap(uint32_t());
  else swap(uint64_t());
}

// The slow way, for pairs of types without a loop of their own. It stores from the element `first` of `target` on, and
// returns what a CastRow does.
CWRAP_SHARED int64_t cast_one_by_one(const Array& from, const char* source, int64_t step, Element type, char* target,
                                     int64_t first, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    Number number = load_number(from, source + i * step);
    if (is_integer(type.kind()) && !integer_fits(number, from.element, type)) return i;
    if (type.is_float4() && !(is_finite(number.real) && float4_e2m1fn(number.real) == number.real)) return i;
    store_number(type, target, first + i, number);
  }
  return count;
}

// The integers that two types have in common are a run whose length is a power of two. So all the numbers of a row fit
// if the bitwise or of their distances from the lowest is at most `span`.
template <class From, class To>
struct SharedRange {
  using Bits = std::make_unsigned_t<From>;
  static constexpr Element from = Traits<From>::element, to = Traits<To>::element;
  static constexpr Bits lowest = Bits(from.lowest() > to.lowest() ? from.lowest() : to.lowest());
  static constexpr Bits span = Bits(Bits(from.highest() < to.highest() ? from.highest() : to.highest()) - lowest);
};

template <class From, class To>
constexpr bool may_not_fit = std::is_integral_v<To> && may_change(number_type<From>(), number_type<To>());

// Converts numbers that are sure to fit. `source` may be misaligned. With two Parts the target is complex, and each
// number gets an imaginary part of zero.
template <class From, int Parts, class To>
CWRAP_VECTORISED void widen_dense(const char* CWRAP_RESTRICT source, To* CWRAP_RESTRICT target, int64_t count) {
  CWRAP_VECTOR_LOOP
  for (int64_t i = 0; i < count; i++) {
    From value;
    memcpy(&value, source + i * sizeof value, sizeof value);
    target[Parts * i] = To(value);
    if constexpr (Parts == 2) target[Parts * i + 1] = 0;
  }
}

// Converts integers that may not fit, and returns whether all of them did. It goes through the two halves of the row at
// once, so that a processor can work on them side by side.
template <class From, class To>
CWRAP_VECTORISED bool narrow_dense(const char* CWRAP_RESTRICT source, To* CWRAP_RESTRICT first,
                                   To* CWRAP_RESTRICT second, int64_t half) {
  using Range = SharedRange<From, To>;
  using Bits = typename Range::Bits;
  Bits distances[2] = {};
  CWRAP_VECTOR_LOOP
  for (int64_t i = 0; i < half; i++) {
    From a, b;
    memcpy(&a, source + i * sizeof a, sizeof a);
    memcpy(&b, source + (half + i) * sizeof b, sizeof b);
    distances[0] |= Bits(Bits(a) - Range::lowest);
    distances[1] |= Bits(Bits(b) - Range::lowest);
    first[i] = To(a);
    second[i] = To(b);
  }
  return Bits(distances[0] | distances[1]) <= Range::span;
}

// Converts as much of a dense row as vector instructions can, and returns how many numbers that was.
template <class From, class To>
CWRAP_INLINE int64_t cast_dense(const char* source, To* target, int64_t count) {
  if constexpr (may_not_fit<From, To>)
    return narrow_dense<From>(source, target, target + count / 2, count / 2) ? count / 2 * 2 : 0;
  else if constexpr (std::is_arithmetic_v<From> && std::is_arithmetic_v<To>)
    widen_dense<From, 1>(source, target, count);
  else if constexpr (std::is_arithmetic_v<From> && is_complex<To>)
    widen_dense<From, 2>(source, reinterpret_cast<typename To::value_type*>(target), count);
  else return 0;
  return count;
}

template <class From, class To>
CWRAP_SHARED_TEMPLATE int64_t cast_native(const char* source, int64_t step, To* target, int64_t count) {
  const int64_t done = step == sizeof(From) ? cast_dense<From>(source, target, count) : 0;
  CWRAP_UNROLL
  for (int64_t i = done; i < count; i++) {
    From value = load_as<From>(source + i * step);
    if constexpr (may_not_fit<From, To>) {
      if (!fits<To>(value)) return i;
    }
    if constexpr (is_complex<To>) target[i] = To(typename To::value_type(value));
    else target[i] = To(value);
  }
  return count;
}

template <class To>
CWRAP_VECTORISED int64_t cast_bools(const char* CWRAP_RESTRICT source, int64_t step, To* CWRAP_RESTRICT target,
                                    int64_t count) {
  if constexpr (std::is_arithmetic_v<To>) {
    if (step == 1) {
      uint8_t all = 0;
      CWRAP_VECTOR_LOOP
      for (int64_t i = 0; i < count; i++) {
        all |= uint8_t(source[i]);
        target[i] = To(uint8_t(source[i]));
      }
      if (all <= 1) return count;  // else it is a view of other bytes
    }
  }
  const To values[] = {To(0), To(1)};
  for (int64_t i = 0; i < count; i++) target[i] = values[source[i * step] != 0];
  return count;
}

// Whether some call can ask for this cast. A loop for any other would only slow the build.
template <class From, class To>
constexpr bool is_asked_for() {
  constexpr Element to = Traits<To>::element;
  constexpr int room = to.width() >> (to.kind() == Kind::complex);
  if constexpr (dtype_of<From>() == to.dtype || to.kind() == Kind::boolean) return false;
  else if constexpr (is_integer(to.kind())) return std::is_integral_v<From>;
  else if constexpr (std::is_integral_v<From>) return room == 64 || (room == 32 && sizeof(From) <= 2);
  else return room >= 32 && 8 * sizeof(From) <= room;
}

// Finds `dtype` among From and the Others, and casts from that type. It returns -1 if there is no loop for it.
template <class To, class From, class... Others>
CWRAP_INLINE int64_t cast_from(DType dtype, const char* source, int64_t step, To* target, int64_t count) {
  if constexpr (is_asked_for<From, To>()) {
    if (dtype == dtype_of<From>()) return cast_native<From>(source, step, target, count);
  }
  if constexpr (sizeof...(Others) > 0) return cast_from<To, Others...>(dtype, source, step, target, count);
  else return -1;
}

// Casts a byte-swapped row, a piece at a time, through a small buffer in the native byte order.
CWRAP_SHARED int64_t cast_swapped(CastRow cast, Array from, const char* source, int64_t step, char* target,
                                  int64_t target_size, int64_t count) {
  constexpr int64_t kPiece = 256;
  char native[kPiece * 16];
  from.swapped = false;
  for (int64_t done = 0; done < count; done += kPiece) {
    int64_t length = count - done < kPiece ? count - done : kPiece;
    swap_row(from, source + done * step, step, native, length);
    if (int64_t fitting = cast(from, native, from.itemsize, target + done * target_size, length); fitting < length)
      return done + fitting;
  }
  return count;
}

// The CastRow whose target is T.
template <class T>
CWRAP_SHARED_TEMPLATE int64_t cast_row(const Array& from, const char* source, int64_t step, char* bytes,
                                       int64_t count) {
  constexpr Element type = Traits<T>::element;
  const DType dtype = from.element.dtype;
  T* target = reinterpret_cast<T*>(bytes);
  if (step == 0 && count > 1) {
    if (!cast_row<T>(from, source, 0, bytes, 1)) return 0;
    const T value = *target;
    for (int64_t i = 0; i < count; i++) target[i] = value;
    return count;
  }
  if (dtype == DType::boolean) return cast_bools(source, step, target, count);
  if (dtype == type.dtype) {
    if (from.swapped) swap_row(from, source, step, bytes, count);
    else copy_row(source, step, bytes, sizeof(T), count, sizeof(T));
    return count;
  }
  if (from.swapped) return cast_swapped(cast_row<T>, from, source, step, bytes, sizeof(T), count);
  if constexpr (type.dtype == DType::complex128) {
    if (dtype == DType::complex64 && step == 8)
      return cast_native<float>(source, 4, reinterpret_cast<double*>(bytes), 2 * count) / 2;
  }
  int64_t fitting = cast_from<T, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, float16,
                              bfloat16, float, double>(dtype, source, step, target, count);
  return fitting >= 0 ? fitting : cast_one_by_one(from, source, step, type, bytes, 0, count);
}

// The same under `convert: unsafe`, with loops for the usual types that are too wide for T.
template <class T>
CWRAP_SHARED_TEMPLATE int64_t round_row(const Array& from, const char* source, int64_t step, char* bytes,
                                        int64_t count) {
  const DType dtype = from.element.dtype;
  T* target = reinterpret_cast<T*>(bytes);
  if (from.swapped) return cast_swapped(round_row<T>, from, source, step, bytes, sizeof(T), count);
  if (dtype == DType::float64) return cast_native<double>(source, step, target, count);
  if constexpr (is_small_float<T>) {
    if (dtype == DType::float32) return cast_native<float>(source, step, target, count);
  } else {  // the slow way goes through double, and so would round 64-bit integers twice
    if (dtype == DType::int64) return cast_native<int64_t>(source, step, target, count);
    if (dtype == DType::uint64) return cast_native<uint64_t>(source, step, target, count);
  }
  return cast_row<T>(from, source, step, bytes, count);
}

// The CastRow for an array that is declared with T and these ArrayFlags. It is null for bytes, structs and packed
// numbers, and where the dtype never changes. Bools need one even then, which turns any byte but 0 into 1.
template <class T, unsigned Flags = 0>
constexpr CastRow row_cast_to() {
  constexpr Element element = Traits<T>::element;
  if constexpr (element.kind() == Kind::other || element.bits) return nullptr;
  else if constexpr (Flags & SameDtype && element.kind() != Kind::boolean) return nullptr;
  else if constexpr (Flags & Rounding && element.kind() >= Kind::real) return round_row<std::remove_const_t<T>>;
  else return cast_row<std::remove_const_t<T>>;
}

}  // namespace cwrap
