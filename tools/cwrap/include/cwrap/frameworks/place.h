// Where a framework's kernel finds each entry of its signature. A generated kernel opens with a table of these.
#pragma once
#include "../core/config.h"

namespace CWRAP_HIDDEN cwrap {

struct Span {
  const char* data;
  size_t length;

  bool is(const char* text) const { return strlen(text) == length && !memcmp(data, text, length); }
};

struct Place {
  Span name;
  int operand, result;  // its position among the operands and among the results, or kNowhere
};

// Whether the place's result has its bit set in a mask, such as that of the gradients which nobody needs.
constexpr bool is_among(int64_t results, const Place& place) {
  return place.result < 63 && results >> place.result & 1;
}

namespace place {

constexpr int kNowhere = -1;

constexpr Place operand_and_result(const char* name, int operand, int result) {
  size_t length = 0;
  while (name[length]) length++;
  return {{name, length}, operand, result};
}
constexpr Place operand(const char* name, int position) { return operand_and_result(name, position, kNowhere); }
constexpr Place result(const char* name, int position) { return operand_and_result(name, kNowhere, position); }
// On PyTorch's stack, or among XLA's attributes.
constexpr Place argument(const char* name) { return operand_and_result(name, kNowhere, kNowhere); }
constexpr Place workspace(const char* name) { return argument(name); }

}  // namespace place
}  // namespace cwrap
