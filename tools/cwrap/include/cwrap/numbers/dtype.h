// The element types that cwrap knows, at run time and at compile time.
//
// A DType names a type at run time, as NumPy's dtype does. An Element is a DType or a sub-byte number such as int4.
// Traits<T> leads from a C++ type to its Element.
#pragma once
#include <string.h>

#include <type_traits>

#include "../core/config.h"
#include "../core/text.h"
#include "../half.h"

namespace CWRAP_HIDDEN cwrap {

enum class DType : uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  float8_e4m3fn,
  float8_e5m2,
  float8_e8m0fnu,
  float4_e2m1fn_x2,  // PyTorch's byte of two packed float4. It is no number, and no declaration has it
  bytes,             // `void`: any buffer, counted in bytes
  other,
};
constexpr int kDTypeCount = int(DType::other) + 1;

// In the order of promotion: a number of one kind can become one of a later kind.
enum class Kind : uint8_t { boolean, unsigned_integer, signed_integer, real, complex, other };

struct DTypeInfo {
  char name[17];
  Kind kind;
  uint8_t size;
};

inline constexpr DTypeInfo kDTypes[kDTypeCount] = {
    {"bool", Kind::boolean, 1},
    {"int8", Kind::signed_integer, 1},
    {"int16", Kind::signed_integer, 2},
    {"int32", Kind::signed_integer, 4},
    {"int64", Kind::signed_integer, 8},
    {"uint8", Kind::unsigned_integer, 1},
    {"uint16", Kind::unsigned_integer, 2},
    {"uint32", Kind::unsigned_integer, 4},
    {"uint64", Kind::unsigned_integer, 8},
    {"float16", Kind::real, 2},
    {"bfloat16", Kind::real, 2},
    {"float32", Kind::real, 4},
    {"float64", Kind::real, 8},
    {"complex64", Kind::complex, 8},
    {"complex128", Kind::complex, 16},
    {"float8_e4m3fn", Kind::real, 1},
    {"float8_e5m2", Kind::real, 1},
    {"float8_e8m0fnu", Kind::real, 1},
    {"float4_e2m1fn_x2", Kind::other, 1},
    {"bytes", Kind::other, 1},
    {"other", Kind::other, 1},
};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[int(dtype)]; }

constexpr bool is_integer(Kind kind) { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }

constexpr bool is_float8(DType dtype) { return dtype >= DType::float8_e4m3fn && dtype <= DType::float8_e8m0fnu; }

// Types match on kind and size, so `long` and `long long` are one dtype where their sizes agree. This never gives a
// float8, since size cannot tell those apart.
constexpr DType find_dtype(Kind kind, size_t size) {
  for (int i = 0; i <= int(DType::complex128); i++)
    if (kDTypes[i].kind == kind && kDTypes[i].size == size) return DType(i);
  return DType::other;
}

inline DType dtype_named(const char* name) {
  for (int i = 0; i < int(DType::bytes); i++)
    if (!strcmp(name, kDTypes[i].name)) return DType(i);
  return DType::other;
}

// An element as an array holds it: `bits` is zero, or the width of a sub-byte number.
struct Element {
  DType dtype;
  uint8_t bits = 0;
  Kind sub_byte_kind = Kind::unsigned_integer;

  constexpr Kind kind() const { return bits ? sub_byte_kind : info(dtype).kind; }
  constexpr bool is_float4() const { return bits && sub_byte_kind == Kind::real; }
  // In bits.
  constexpr int width() const { return bits ? bits : 8 * info(dtype).size; }
  constexpr int64_t lowest() const { return kind() == Kind::signed_integer ? -int64_t(highest()) - 1 : 0; }
  constexpr uint64_t highest() const { return UINT64_MAX >> (64 - width()) >> (kind() == Kind::signed_integer); }
  constexpr bool holds(int64_t value) const { return value < 0 ? value >= lowest() : uint64_t(value) <= highest(); }

  Text name() const {
    Text text;
    if (!bits || is_float4()) return text.add("%s", bits ? "float4_e2m1fn" : info(dtype).name);
    return text.add("%sint%d", sub_byte_kind == Kind::signed_integer ? "" : "u", bits);
  }
};

constexpr Kind integer_kind(bool is_signed) { return is_signed ? Kind::signed_integer : Kind::unsigned_integer; }

// A tag for a sub-byte integer: Int<4> is int4.
template <int Bits, bool Signed>
struct Packed {};
template <int Bits>
using Int = Packed<Bits, true>;
template <int Bits>
using UInt = Packed<Bits, false>;

// Recognises std::complex without the cost of including <complex>.
template <class T, class = void>
constexpr bool is_complex = false;
template <class T>
constexpr bool is_complex<T, std::void_t<typename T::value_type, decltype(T().imag())>> = true;

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_void_v<T>) return DType::bytes;
  else if constexpr (std::is_same_v<T, bool>) return DType::boolean;
  else if constexpr (std::is_same_v<T, bfloat16>) return DType::bfloat16;
  else if constexpr (std::is_same_v<T, float16>) return DType::float16;
  else if constexpr (std::is_same_v<T, float8_e4m3fn>) return DType::float8_e4m3fn;
  else if constexpr (std::is_same_v<T, float8_e5m2>) return DType::float8_e5m2;
  else if constexpr (std::is_same_v<T, float8_e8m0fnu>) return DType::float8_e8m0fnu;
  else if constexpr (std::is_floating_point_v<T>) return find_dtype(Kind::real, sizeof(T));
  else if constexpr (is_complex<T>) return find_dtype(Kind::complex, sizeof(T));
  else if constexpr (!std::is_integral_v<T>) return DType::other;
  else return find_dtype(integer_kind(std::is_signed_v<T>), sizeof(T));
}

// What the runtime needs to know of a declared type T, which may be const or Packed.
template <class T>
struct Traits {
  using Stored = T;  // what an array's pointer points to
  using Value = T;   // what a scalar's variable holds
  static constexpr Element element{dtype_of<T>()};
};
template <int Bits, bool Signed>
struct Traits<Packed<Bits, Signed>> {
  using Stored = uint8_t;
  using Value = std::conditional_t<Signed, int8_t, uint8_t>;
  static constexpr Element element{DType::uint8, Bits, integer_kind(Signed)};
};
template <>
struct Traits<float4_e2m1fn> {
  using Stored = uint8_t;
  using Value = float4_e2m1fn;
  static constexpr Element element{DType::uint8, 4, Kind::real};
};
template <class T>
struct Traits<const T> : Traits<T> {
  using Stored = const typename Traits<T>::Stored;
};

// The bytes of one stored element, which may be a struct.
template <class T>
constexpr int64_t size_of = sizeof(std::conditional_t<std::is_void_v<T>, char, typename Traits<T>::Stored>);

template <class T>
using Value = typename Traits<T>::Value;

// Whether a library's own name for a number has the same kind and size as the declared type.
template <class Alias, class Declared>
constexpr bool is_alias_of =
    std::is_same_v<Alias, Declared> || (dtype_of<Alias>() == dtype_of<Declared>() && dtype_of<Alias>() != DType::other);

}  // namespace cwrap
