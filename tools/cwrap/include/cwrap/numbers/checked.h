// Integer arithmetic for dimensions, which detects overflow and division by zero.
//
// A shape such as `y[2 * n + 1]` is computed from the caller's numbers, and a length that had wrapped around would let
// C run past an array. An operation on Checked does not throw. It records a fault in its result, and the fault passes
// on to every later result. Whoever uses the final value then raises, since only they can name the argument.
#pragma once
#include <type_traits>

#include "../core/config.h"

namespace CWRAP_HIDDEN cwrap {

// The operations that choose between two values, which are the same for Checked and for Exact.
template <class Number>
struct Choosing {
  // `condition ? a : b`. As in C, a fault on the side not taken does not count.
  static Number choose(Number condition, Number a, Number b) {
    if (condition.fault) return condition;
    return condition.is_zero() ? b : a;
  }
  friend Number operator&&(Number a, Number b) { return choose(a, b != 0, 0); }
  friend Number operator||(Number a, Number b) { return choose(a, 1, b != 0); }

  // These are not named min and max, which many C headers define as macros.
  static Number smallest(Number a, Number b) { return choose(a < b, a, b); }
  static Number largest(Number a, Number b) { return choose(a > b, a, b); }
};

struct Checked : Choosing<Checked> {
  enum Fault : uint8_t { none, overflow, division_by_zero };
  int64_t value;
  Fault fault;

  constexpr Checked(int64_t number, Fault problem) : value(number), fault(problem) {}

  template <class T, class = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
  constexpr Checked(T number)
      : value(int64_t(number)), fault(std::is_unsigned_v<T> && int64_t(number) < 0 ? overflow : none) {}

  constexpr bool is_zero() const { return value == 0; }

  // The result of an operation, with the first fault of its operands.
  static constexpr Checked of(Checked a, Checked b, int64_t result, bool overflowed = false) {
    return {result, a.fault ? a.fault : b.fault ? b.fault : overflowed ? overflow : none};
  }
};

#define CWRAP_OVERFLOWING(op, overflows)                   \
  inline Checked operator op(Checked a, Checked b) {       \
    int64_t result;                                        \
    bool overflowed = overflows(a.value, b.value, result); \
    return Checked::of(a, b, result, overflowed);          \
  }
CWRAP_OVERFLOWING(+, add_overflows)
CWRAP_OVERFLOWING(-, subtract_overflows)
CWRAP_OVERFLOWING(*, multiply_overflows)
#undef CWRAP_OVERFLOWING

#define CWRAP_TOTAL(op) \
  inline Checked operator op(Checked a, Checked b) { return Checked::of(a, b, a.value op b.value); }
CWRAP_TOTAL(&)
CWRAP_TOTAL(|)
CWRAP_TOTAL(^)
CWRAP_TOTAL(==)
CWRAP_TOTAL(!=)
CWRAP_TOTAL(<)
CWRAP_TOTAL(<=)
CWRAP_TOTAL(>)
CWRAP_TOTAL(>=)
#undef CWRAP_TOTAL

inline Checked operator-(Checked a) { return 0 - a; }
inline Checked operator~(Checked a) { return {~a.value, a.fault}; }
inline Checked operator!(Checked a) { return {!a.value, a.fault}; }

inline Checked operator/(Checked a, Checked b) {
  if (b.value == 0) return Checked::of(a, {0, b.fault ? b.fault : Checked::division_by_zero}, 0);
  return b.value == -1 ? a * b : Checked::of(a, b, a.value / b.value);
}
inline Checked operator%(Checked a, Checked b) { return a - a / b * b; }

inline Checked operator<<(Checked a, Checked b) {
  return b.value < 0 || b.value > 62 ? Checked::of(a, b, 0, true) : a * Checked(int64_t(1) << b.value, b.fault);
}
inline Checked operator>>(Checked a, Checked b) {
  return b.value < 0 || b.value > 63 ? Checked::of(a, b, 0, true) : Checked::of(a, b, a.value >> b.value);
}

// Generated code calls these without the name of the class.
inline constexpr auto choose = Checked::choose;
inline constexpr auto smallest = Checked::smallest;
inline constexpr auto largest = Checked::largest;

inline Checked magnitude(Checked a) { return choose(a < 0, -a, a); }

// `ceil_div`. Unlike `(a + b - 1) / b`, it is right for negative numbers, and overflows only if its result does.
inline Checked divide_up(Checked a, Checked b) {
  Checked quotient = a / b;
  if (quotient.fault) return quotient;
  int64_t rest = a.value - quotient.value * b.value;
  return quotient.value + (rest != 0 && (rest < 0) == (b.value < 0));
}

}  // namespace cwrap
