// A growing string for error messages; far cheaper to compile than std::string or <sstream>.
#pragma once
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <type_traits>

#include "config.h"

namespace CWRAP_HIDDEN cwrap {

class Text {
 public:
  Text() = default;
  Text(const Text& other) { add("%s", other.c_str()); }
  Text& operator=(const Text&) = delete;
  ~Text() { free(data_); }

  const char* c_str() const { return data_ ? data_ : ""; }

  // Appends as vprintf would print. If memory runs out, the text stays as it was, since an error is being reported
  // already.
  CWRAP_COLD Text& add_list(const char* format, va_list values) noexcept {
    va_list again;
    va_copy(again, values);
    int length = vsnprintf(nullptr, 0, format, again);
    va_end(again);
    if (char* grown = length > 0 ? static_cast<char*>(realloc(data_, size_ + length + 1)) : nullptr) {
      data_ = grown;
      size_ += vsnprintf(data_ + size_, length + 1, format, values);
    }
    return *this;
  }

  CWRAP_PRINTF(2, 3) CWRAP_COLD Text& add(const char* format, ...) noexcept {
    va_list values;
    va_start(values, format);
    add_list(format, values);
    va_end(values);
    return *this;
  }

  // Prints whatever the braces of a `raises` message may hold.
  template <class T>
  Text& operator<<(const T& value) {
    if constexpr (std::is_same_v<T, bool>) return add("%s", value ? "True" : "False");
    else if constexpr (std::is_same_v<T, char>) return add("%c", value);
    else if constexpr (std::is_floating_point_v<T>) return add_real(value);
    else if constexpr (std::is_unsigned_v<T>) return add("%llu", static_cast<unsigned long long>(value));
    else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) return add("%lld", static_cast<long long>(value));
    else if constexpr (std::is_convertible_v<T, const char*>) return add_string(value);
    else if constexpr (std::is_pointer_v<T>) return add("%p", (const void*)value);
    else if constexpr (std::is_convertible_v<T, float>) return add_real(float(value));
    else return add_object(value, 0);
  }

 private:
  Text& add_string(const char* value) { return add("%s", value ? value : "(null)"); }

  template <class T>
  auto add_object(const T& number, int) -> decltype(void(number.imag()), *this) {
    return *this << "(" << number.real() << (number.imag() < 0 ? "" : "+") << number.imag() << "j)";
  }
  template <class T>
  auto add_object(const T& string, long) -> decltype(void(string.c_str()), *this) {
    return add_string(string.c_str());
  }
  template <class T>
  Text& add_object(const T&, ...) {
    static_assert(!sizeof(T), "the braces of a message hold a number, text or a pointer: name a member of this value");
    return *this;
  }

  // The fewest digits that read back as the same number.
  template <class T>
  Text& add_real(T value) {
    char digits[40];
    for (int precision = 6; precision <= 17; precision++) {
      snprintf(digits, sizeof digits, "%.*g", precision, static_cast<double>(value));
      if (static_cast<T>(strtod(digits, nullptr)) == value) break;
    }
    return add_string(digits);
  }

  char* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace cwrap
