// Throws errors that name the function and the argument, such as "gemm(): b has shape (4, 2), expected (k=3, n)".
//
// A Reporter is the base of every `call`. It has only a reference to the wrapper's Signature, so it costs nothing until
// something fails.
#pragma once
#include <string.h>

#include "../arrays/array.h"
#include "error.h"
#include "signature.h"

namespace CWRAP_HIDDEN cwrap {

// A shape as Python prints it, such as "(3,)". With `has_more_before` it starts with "...".
inline Text tuple_text(const int64_t* numbers, int count, bool has_more_before = false) {
  Text text;
  text << (has_more_before ? "(..., " : "(");
  for (int i = 0; i < count; i++) text.add(i ? ", %lld" : "%lld", static_cast<long long>(numbers[i]));
  return text << (count == 1 && !has_more_before ? ",)" : ")");
}

class Reporter {
 public:
  CWRAP_INLINE explicit Reporter(Signature& described) : signature(described) {}

  const Parameter& parameter(int index) const {
    static constexpr Parameter own{"self"};
    return index == self ? own : signature.parameters().entries[index];
  }
  const char* name(int index) const { return parameter(index).name; }

  // Throws "function(): <format>".
  [[noreturn]] CWRAP_PRINTF(3, 4) CWRAP_COLD void fail(const char* type, const char* format, ...) const {
    Text message;
    va_list values;
    va_start(values, format);
    message.add("%s(): ", signature.function);
    if (signature.within) message.add("in %s, ", signature.within);
    message.add_list(format, values);
    va_end(values);
    cwrap::fail(type, message);
  }

  // "b has shape (4, 2), expected (k=3, n)": `length` is what `axis` should have been, if not -1.
  [[noreturn]] CWRAP_COLD void fail_shape(int index, Shape actual, int axis = 0, int64_t length = -1,
                                          const char* remark = "") const {
    const char* declared = parameter(index).shape;
    const bool is_looped = parameter(index).is_looped();
    if (is_looped) declared = dimension_end(declared);
    int count = 0;
    for (const char* at = declared; *at; at = dimension_end(at)) count++;
    Text expected;
    for (int position = 0; *declared; position++) {
      const char* end = dimension_end(declared);
      expected.add(position ? ", %.*s" : "%.*s", int(end - declared - 2), declared + 1);
      bool is_number = strspn(declared + 1, "0123456789") == size_t(end - declared - 2);
      if (length >= 0 && !is_number && position == (axis < 0 ? count + axis : axis)) expected << "=" << length;
      declared = end;
    }
    bool is_core = is_looped && actual.ndim == count;  // what is checked of a loop's operand
    fail("ValueError", "%s has shape %s, expected (%s%s%s)%s", name(index),
         tuple_text(actual.lengths, actual.ndim, is_core).c_str(), is_looped ? "..., " : "", expected.c_str(),
         count == 1 && !is_looped ? "," : "", remark);
  }

  [[noreturn]] CWRAP_COLD void fail_range(const char* what, Element type, const char* value) const {
    if (!is_integer(type.kind())) fail("OverflowError", "%s must fit %s, got %s", what, type.name().c_str(), value);
    fail("OverflowError", "%s must fit %s (%lld to %llu), got %s", what, type.name().c_str(),
         static_cast<long long>(type.lowest()), static_cast<unsigned long long>(type.highest()), value);
  }

  [[noreturn]] CWRAP_COLD void fail_device(int index, Device wanted, const Text& actual) const {
    fail("ValueError", "%s must be on %s, got an array on %s", name(index), place_of(wanted), actual.c_str());
  }

  Signature& signature;
};

}  // namespace cwrap
