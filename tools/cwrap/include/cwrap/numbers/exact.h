// Integer arithmetic that is exact over both int64_t and uint64_t, for `value`, `default` and `bounds`.
//
// In C, `n - 1` wraps around if `n` is an unsigned zero. An Exact holds a sign and a 64-bit magnitude, so it gives -1,
// which then fails to fit the argument. Faults pass from result to result as they do in Checked, which is the quicker
// type for lengths.
#pragma once
#include <limits>

#include "checked.h"

namespace CWRAP_HIDDEN cwrap {

template <class T>
constexpr bool is_exact_operand = sizeof(T) <= 8 && (std::is_integral_v<T> || std::is_enum_v<T>);

struct Exact : Choosing<Exact> {
  uint64_t size;     // the absolute value
  bool is_negative;  // never with a size of 0
  Checked::Fault fault;

  constexpr Exact(uint64_t absolute, bool negative, Checked::Fault problem)
      : size(absolute), is_negative(negative && absolute != 0), fault(problem) {}

  template <class T, class = std::enable_if_t<is_exact_operand<T>>>
  constexpr Exact(T number) : size(uint64_t(number)), is_negative(false), fault(Checked::none) {
    using Whole = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::decay<T>>::type;
    if constexpr (std::is_signed_v<Whole>) is_negative = Whole(number) < 0;
    if (is_negative) size = 0 - size;
  }

  constexpr Exact(Checked number) : Exact(number.value) { fault = number.fault; }

  // In two's complement, so right for any integer type that holds the value.
  constexpr uint64_t bits() const { return is_negative ? 0 - size : size; }

  constexpr bool is_zero() const { return size == 0; }

  constexpr bool is_below(Exact other) const {
    if (is_negative != other.is_negative) return is_negative;
    return is_negative ? size > other.size : size < other.size;
  }

  // The result of an operation, with the first fault of its operands.
  static constexpr Exact of(Exact a, Exact b, uint64_t size, bool negative, Checked::Fault own = Checked::none) {
    return {size, negative, a.fault ? a.fault : b.fault ? b.fault : own};
  }
  static constexpr Checked::Fault overflow_if(bool condition) { return condition ? Checked::overflow : Checked::none; }

  friend Exact operator-(Exact a) { return {a.size, !a.is_negative, a.fault}; }
  friend Exact operator!(Exact a) { return {a.size == 0, false, a.fault}; }

  friend Exact operator+(Exact a, Exact b) {
    if (a.is_negative == b.is_negative)
      return of(a, b, a.size + b.size, a.is_negative, overflow_if(a.size + b.size < a.size));
    return a.size < b.size ? of(a, b, b.size - a.size, b.is_negative) : of(a, b, a.size - b.size, a.is_negative);
  }
  friend Exact operator-(Exact a, Exact b) { return a + -b; }
  friend Exact operator*(Exact a, Exact b) {
    const bool overflows = (a.size | b.size) >> 32 && a.size && b.size > UINT64_MAX / a.size;
    return of(a, b, a.size * b.size, a.is_negative != b.is_negative, overflow_if(overflows));
  }
  friend Exact operator/(Exact a, Exact b) {
    if (b.size == 0) return of(a, b, 0, false, Checked::division_by_zero);
    return of(a, b, a.size / b.size, a.is_negative != b.is_negative);
  }
  friend Exact operator%(Exact a, Exact b) { return a - a / b * b; }

  friend Exact operator<<(Exact a, Exact b) {
    if (b.is_negative || b.size > 63) return of(a, b, 0, false, Checked::overflow);
    return a * Exact(uint64_t(1) << b.size, false, b.fault);
  }
  friend Exact operator>>(Exact a, Exact b) {
    if (b.is_negative || b.size > 63) return of(a, b, 0, false, Checked::overflow);
    return of(a, b, a.is_negative ? ((a.size - 1) >> b.size) + 1 : a.size >> b.size, a.is_negative);  // rounds down
  }

  friend Exact operator<(Exact a, Exact b) { return of(a, b, a.is_below(b), false); }
  friend Exact operator>(Exact a, Exact b) { return of(a, b, b.is_below(a), false); }
  friend Exact operator<=(Exact a, Exact b) { return !(a > b); }
  friend Exact operator>=(Exact a, Exact b) { return !(a < b); }
  friend Exact operator!=(Exact a, Exact b) { return of(a, b, a.is_below(b) || b.is_below(a), false); }
  friend Exact operator==(Exact a, Exact b) { return !(a != b); }

  static Exact magnitude(Exact a) { return {a.size, false, a.fault}; }

  static Exact divide_up(Exact a, Exact b) {
    const bool is_rounded_down = b.size != 0 && a.size % b.size != 0 && a.is_negative == b.is_negative;
    return a / b + int(is_rounded_down);
  }

  // This value as the operand beside an `Other` that is no integer. Beside a real number it becomes one, as in C, and a
  // fault becomes NaN. Beside a pointer or a class it is an int64_t.
  template <class Other>
  auto beside() const {
    if constexpr (!std::is_floating_point_v<Other>) return int64_t(bits());
    else if (fault) return Other(std::numeric_limits<double>::quiet_NaN());
    else return is_negative ? -Other(size) : Other(size);
  }
};

template <class Left, class Right>
using IfExactAndOther = std::enable_if_t<std::is_same_v<Left, Exact> && !std::is_same_v<Right, Exact> &&
                                         !is_exact_operand<Right> && !std::is_same_v<Right, Checked>>;

// Defines an operator between an Exact and something that is no integer, in either order.
#define CWRAP_MIXED(op)                                                    \
  template <class A, class B, class = IfExactAndOther<A, B>>               \
  auto operator op(A a, B b)->decltype(a.template beside<B>() op b) {      \
    return a.template beside<B>() op b;                                    \
  }                                                                        \
  template <class A, class B, class = IfExactAndOther<B, A>, class = void> \
  auto operator op(A a, B b)->decltype(a op b.template beside<A>()) {      \
    return a op b.template beside<A>();                                    \
  }
CWRAP_MIXED(+)
CWRAP_MIXED(-)
CWRAP_MIXED(*)
CWRAP_MIXED(/)
CWRAP_MIXED(%)
#undef CWRAP_MIXED

// An operand whose type only the compiler knows: an integer becomes Exact, and anything else stays as it is.
template <class T>
constexpr auto exact(T operand) {
  if constexpr (is_exact_operand<T>) return Exact(operand);
  else return operand;
}

}  // namespace cwrap
