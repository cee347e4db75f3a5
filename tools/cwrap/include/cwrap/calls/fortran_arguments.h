// How each type of argument reaches a Fortran routine. Everything goes by address, and text also has a hidden length.
//
// An integer needs care, since cwrap cannot know whether the library was built with 4-byte or 8-byte integers. So the
// routine gets the address of an 8-byte copy that suits both.
#pragma once
#include <string.h>

#include "held.h"

namespace CWRAP_HIDDEN cwrap {
namespace fortran {

// Characters that need not end in a NUL.
struct Characters {
  const char* data;
  size_t length;
};

inline Characters characters(const char* data, int64_t length) { return {data, size_t(length)}; }

// For the `pass` of an array of char: a pointer into the array has the length of what follows it.
template <class T>
CWRAP_INLINE auto rest_of(const char* array, int64_t size, T passed) {
  if constexpr (std::is_same_v<T, char*> || std::is_same_v<T, const char*>) {
    const uintptr_t offset = uintptr_t(passed) - uintptr_t(array);
    if (offset <= uintptr_t(size)) return characters(passed, size - int64_t(offset));
    return Characters{passed, passed ? strlen(passed) : 0};
  } else {
    return passed;
  }
}

// A list of text as an array of CHARACTER(*): each item is padded with blanks to the length of the longest.
class PaddedBlock {
 public:
  CWRAP_SHARED PaddedBlock(const Reporter& reporter, int index, const char* const* items, int64_t count) {
    if (!items) return;
    for (int64_t i = 0; i < count; i++)
      if (size_t length = strlen(items[i]); length > width_) width_ = length;
    memory_.parameter = index;
    data_ = memory_.allocate(reporter, count * int64_t(width_), false);
    memset(data_, ' ', size_t(count) * width_);
    for (int64_t i = 0; i < count; i++) memcpy(data_ + size_t(i) * width_, items[i], strlen(items[i]));
  }
  PaddedBlock(const PaddedBlock&) = delete;

  Characters characters() const { return {data_, width_}; }

 private:
  HeldMemory memory_;
  char* data_ = nullptr;
  size_t width_ = 0;
};

// An INTEGER or a LOGICAL has four bytes in most libraries, and eight in some. On a little-endian machine these eight
// bytes, the value and then its sign, suit both.
template <class T>
struct Widened {
  alignas(int64_t) unsigned char bytes[sizeof(int64_t)];

  CWRAP_INLINE explicit Widened(T value) {
    memset(bytes, int64_t(value) < 0 ? 0xff : 0, sizeof bytes);
    memcpy(bytes, &value, sizeof value);
  }

  template <class As>
  CWRAP_INLINE As read() const {
    As value;
    memcpy(&value, bytes, sizeof value);
    return value;
  }
};

// The first value of a 4-byte output: zero, and then four bytes that no likely result has. Were those zero too, a
// narrow routine that writes -1 and a wide one that writes 2**32 - 1 would leave the same eight bytes.
inline constexpr int64_t kUnwritten = -0x5A3C'96E1'0000'0000;

// An integer that goes by address, so that the routine may change it. A null `variable` is an absent OPTIONAL.
template <class T>
struct IntegerVariable {
  T* variable;
  const char* name;
  Widened<std::remove_const_t<T>> before, after;  // the routine gets the address of `after`

  CWRAP_INLINE void copy_back([[maybe_unused]] const Reporter& reporter) const {
    if constexpr (!std::is_const_v<T>) {
      if (!memcmp(after.bytes, before.bytes, sizeof after.bytes)) return;
      const T value = after.template read<T>();
      const int64_t wide = after.template read<int64_t>();
      // A routine with narrow integers leaves the bytes after the value as they were.
      const bool wrote_wide = memcmp(after.bytes + sizeof(T), before.bytes + sizeof(T), sizeof wide - sizeof(T));
      if (CWRAP_UNLIKELY(wrote_wide && wide != int64_t(value) && !is_offset_by_mark(wide, value)))
        reporter.fail("OverflowError", "the routine wrote %lld to %s, which is too narrow: declare it as int64_t",
                      static_cast<long long>(wide), name);
      *variable = value;
    }
  }

  // Whether a wide routine has subtracted from an output that it took to be zero, and so borrowed from the mark.
  bool is_offset_by_mark(int64_t wide, T value) const {
    return before.template read<int64_t>() == kUnwritten && wide == kUnwritten + int64_t(value);
  }
};

template <class T>
CWRAP_INLINE IntegerVariable<T> integer(T* variable, const char* name) {
  const Widened<std::remove_const_t<T>> value(variable ? *variable : T());
  return {variable, name, value, value};
}

// The same for an output that has no first value, as with INTENT(OUT).
template <class T>
CWRAP_INLINE IntegerVariable<T> integer_output(T* variable, const char* name) {
  IntegerVariable<T> output = integer(variable, name);
  if constexpr (std::is_signed_v<T> && sizeof(T) == sizeof(int32_t)) {
    if (variable && *variable) return output;  // a macro in a hook has given it a value after all
    memcpy(output.before.bytes, &kUnwritten, sizeof kUnwritten);
    output.after = output.before;
  }
  return output;
}

// What the routine gets the address of. A number is a copy, so a routine that writes to it changes nothing here.
template <class T>
CWRAP_INLINE auto stored(T value) {
  if constexpr (std::is_same_v<T, bool>) return Widened<int32_t>(value);
  else if constexpr ((std::is_integral_v<T> && !std::is_same_v<T, char>) || std::is_enum_v<T>) return Widened<T>(value);
  else return value;
}

template <class T>
constexpr bool is_text = std::is_same_v<T, char> || std::is_same_v<T, const char*> || std::is_same_v<T, Characters>;

template <class T>
constexpr bool is_integer_variable = false;
template <class T>
constexpr bool is_integer_variable<IntegerVariable<T>> = true;

template <class T>
CWRAP_INLINE const void* address_of(const T& value) {
  if constexpr (std::is_same_v<T, Characters>) return value.data;
  else if constexpr (is_integer_variable<T>) return value.variable ? &value.after : nullptr;
  else if constexpr (std::is_null_pointer_v<T>) return nullptr;
  else if constexpr (std::is_pointer_v<T>) return reinterpret_cast<const void*>(value);
  else return &value;
}

template <class T>
CWRAP_INLINE size_t length_of([[maybe_unused]] const T& value) {
  if constexpr (std::is_same_v<T, Characters>) return value.length;
  else if constexpr (std::is_same_v<T, const char*>) return value ? strlen(value) : 0;
  else return 1;
}

template <class T>
CWRAP_INLINE void copy_back([[maybe_unused]] const Reporter& reporter, [[maybe_unused]] const T& value) {
  if constexpr (is_integer_variable<T>) value.copy_back(reporter);
}

}  // namespace fortran
}  // namespace cwrap
