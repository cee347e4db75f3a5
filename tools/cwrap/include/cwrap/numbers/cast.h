// Converts one number at a time between element types that are known only at run time. Any element can be loaded as a
// Number, and a Number stored as any element. That is general but slow, so cast_rows.h has loops for the common pairs.
#pragma once
#include <string.h>

#include "../arrays/array.h"
#include "../subbyte.h"

namespace CWRAP_HIDDEN cwrap {

// A number of any element type. Integers of either sign keep their 64 bits in `integer`.
struct Number {
  int64_t integer = 0;
  double real = 0, imag = 0;
};

// NumPy's "safe" rule, under which float64 counts as holding every integer.
inline bool casts_safely(Element from, Element to) {
  Kind source = from.kind(), target = to.kind();
  if (source == Kind::other || target == Kind::other || source > target) return false;
  if (to.is_float4()) return source == Kind::boolean || from.is_float4();
  if (to.dtype == DType::float8_e8m0fnu) return from.dtype == to.dtype;                 // it has no zero for `false`
  if (from.dtype == DType::float8_e8m0fnu && to.dtype == DType::float16) return false;  // too few exponents
  if (source == Kind::boolean || (from.dtype == to.dtype && !from.bits)) return true;
  if (is_float8(to.dtype)) return false;
  int room = to.width() >> (target == Kind::complex && source != Kind::complex);
  if (source == target || source == Kind::real)
    return room > from.width() || (source != target && room == from.width());
  return room > from.width() || (target >= Kind::real && room == 64);
}

// Whether an integer of the type `from` lies in the range of `to`.
inline bool integer_fits(const Number& number, Element from, Element to) {
  bool is_huge = from.dtype == DType::uint64 && number.integer < 0;
  return is_huge ? to.highest() == UINT64_MAX : to.holds(number.integer);
}

CWRAP_COLD Text number_text(const Number& number, Element type) {
  if (type.kind() >= Kind::real) return Text() << number.real;
  return type.dtype == DType::uint64 ? Text() << uint64_t(number.integer) : Text() << number.integer;
}

template <class T>
T load_as(const char* bytes) {
  T value;
  memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

// Reads an element in the machine's own byte order. It need not be aligned.
CWRAP_INLINE Number load_native(Element element, const char* at) {
  auto whole = [](auto value) { return Number{int64_t(value), double(value), 0}; };
  switch (element.dtype) {
    case DType::boolean: return whole(*at != 0);
    case DType::int8: return whole(load_as<int8_t>(at));
    case DType::int16: return whole(load_as<int16_t>(at));
    case DType::int32: return whole(load_as<int32_t>(at));
    case DType::int64: return whole(load_as<int64_t>(at));
    case DType::uint8: return whole(load_as<uint8_t>(at));
    case DType::uint16: return whole(load_as<uint16_t>(at));
    case DType::uint32: return whole(load_as<uint32_t>(at));
    case DType::uint64: return whole(load_as<uint64_t>(at));
    case DType::float16: return {0, load_as<float16>(at), 0};
    case DType::bfloat16: return {0, load_as<bfloat16>(at), 0};
    case DType::float8_e4m3fn: return {0, load_as<float8_e4m3fn>(at), 0};
    case DType::float8_e5m2: return {0, load_as<float8_e5m2>(at), 0};
    case DType::float8_e8m0fnu: return {0, load_as<float8_e8m0fnu>(at), 0};
    case DType::float32: return {0, load_as<float>(at), 0};
    case DType::float64: return {0, load_as<double>(at), 0};
    case DType::complex64: return {0, load_as<float>(at), load_as<float>(at + 4)};
    case DType::complex128: return {0, load_as<double>(at), load_as<double>(at + 8)};
    default: {  // a sub-byte number in the low bits of its own byte
      auto* byte = reinterpret_cast<const uint8_t*>(at);
      int bits = element.bits;
      if (element.is_float4()) return {0, cwrap_float4_to_float(*byte), 0};
      return whole(element.kind() == Kind::signed_integer ? cwrap_load_signed(byte, 0, bits)
                                                          : cwrap_load_unsigned(byte, 0, bits));
    }
  }
}

// Reads an element of `array`, whatever its byte order.
CWRAP_SHARED Number load_number(const Array& array, const char* at) {
  char reversed[16];
  if (array.swapped) {  // each part of a complex number is reversed on its own
    int64_t last = (array.itemsize >> (array.element.kind() == Kind::complex)) - 1;
    for (int64_t i = 0; i < array.itemsize; i++) reversed[i] = at[i ^ last];
    at = reversed;
  }
  return load_native(array.element, at);
}

// Writes the element `index` of `data`. The caller must have checked that the number fits.
CWRAP_SHARED void store_number(Element type, char* data, int64_t index, const Number& number) {
  auto put = [&](auto value, int64_t at) { memcpy(data + at * sizeof value, &value, sizeof value); };
  auto put_parts = [&](auto real, auto imag) {
    put(real, 2 * index);
    put(imag, 2 * index + 1);
  };
  if (type.bits) {
    const int code = type.is_float4() ? float4_e2m1fn(number.real).bits : int(number.integer);
    return cwrap_store(reinterpret_cast<uint8_t*>(data), index, type.bits, code);
  }
  switch (type.dtype) {
    case DType::int16:
    case DType::uint16: return put(uint16_t(number.integer), index);
    case DType::int32:
    case DType::uint32: return put(uint32_t(number.integer), index);
    case DType::int64:
    case DType::uint64: return put(number.integer, index);
    case DType::float16: return put(float16(number.real), index);
    case DType::bfloat16: return put(bfloat16(number.real), index);
    case DType::float8_e4m3fn: return put(float8_e4m3fn(number.real), index);
    case DType::float8_e5m2: return put(float8_e5m2(number.real), index);
    case DType::float8_e8m0fnu: return put(float8_e8m0fnu(number.real), index);
    case DType::float32: return put(float(number.real), index);
    case DType::float64: return put(number.real, index);
    case DType::complex64: return put_parts(float(number.real), float(number.imag));
    case DType::complex128: return put_parts(number.real, number.imag);
    default: return put(uint8_t(number.integer), index);
  }
}

// Calls visit(a, b) with the offsets of each element under two sets of strides.
template <class Visit>
void walk(Shape shape, const int64_t* a_strides, const int64_t* b_strides, int64_t a, int64_t b, Visit& visit) {
  if (shape.ndim == 0) return visit(a, b);
  for (int64_t i = 0; i < shape.lengths[0]; i++, a += *a_strides, b += *b_strides) {
    if (shape.ndim == 1) visit(a, b);
    else walk({shape.lengths + 1, shape.ndim - 1}, a_strides + 1, b_strides + 1, a, b, visit);
  }
}

}  // namespace cwrap
