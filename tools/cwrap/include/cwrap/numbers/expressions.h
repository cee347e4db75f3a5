// Helpers for a user's expression that is not plain integer arithmetic, and so cannot be computed as Checked. It stays
// as it was written, but a division in it must not crash the process, and `min` and `max` must exist.
#pragma once
#include "../core/reporter.h"

namespace CWRAP_HIDDEN cwrap {

// A number goes by value, since a static member that is only declared has no address.
template <class T>
using IfNumber = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, bool>;
template <class T>
using UnlessNumber = std::enable_if_t<!std::is_arithmetic_v<T> && !std::is_enum_v<T>, bool>;

// `a / guard / b` is `a / b`, and `a / guard % b` is `a % b`, but each raises where integers would trap. The generator
// need only insert `/ guard` before the operator: precedence then finds the operands, and the compiler knows their
// types.
struct DivisionGuard {
  const Reporter& reporter;
  const char* what;

  template <class A>
  struct Dividend {
    A value;
    const DivisionGuard& guard;

    template <class B, IfNumber<B> = true>
    auto operator/(B divisor) const {
      check(divisor);
      return value / divisor;
    }
    template <class B, UnlessNumber<B> = true>
    auto operator/(const B& divisor) const {
      return value / divisor;
    }
    template <class B, IfNumber<B> = true>
    auto operator%(B divisor) const {
      check(divisor);
      return value % divisor;
    }
    template <class B, UnlessNumber<B> = true>
    auto operator%(const B& divisor) const {
      return value % divisor;
    }

    template <class B>
    void check([[maybe_unused]] const B& divisor) const {
      using Quotient = decltype(value / divisor);
      if constexpr (std::is_integral_v<Quotient>) {
        if (divisor == 0) guard.reporter.fail("ValueError", "%s divides by zero", guard.what);
        const bool is_lowest = std::make_unsigned_t<Quotient>(value) == std::make_unsigned_t<Quotient>(-1) / 2 + 1;
        if (std::is_signed_v<Quotient> && Quotient(divisor) == Quotient(-1) && is_lowest)
          guard.reporter.fail("OverflowError", "%s overflows in a division", guard.what);
      }
    }
  };

  // `ceil_div`, in the type that C gives `a / b`.
  template <class A, class B>
  auto divide_up(A a, B b) const {
    using Quotient = decltype(a / b);
    static_assert(std::is_integral_v<Quotient>, "ceil_div takes integers");
    const Quotient quotient = Dividend<A>{a, *this} / b, rest = a % b;
    return Quotient(quotient + (rest != 0 && (rest > 0) == (Quotient(b) > 0)));
  }

  template <class A, IfNumber<A> = true>
  friend Dividend<A> operator/(A value, const DivisionGuard& guard) {
    return {value, guard};
  }
  template <class A, UnlessNumber<A> = true>
  friend Dividend<const A&> operator/(const A& value, const DivisionGuard& guard) {
    return {value, guard};
  }
};

// min and max for any numbers, used where no header has its own. The brackets keep a macro of that name from expanding.
namespace extremes {

template <class First, class... Others, IfNumber<First> = true>
auto(min)(First first, Others... others) {
  std::common_type_t<First, Others...> best = first;
  for (auto other : {decltype(best)(others)...}) best = other < best ? other : best;
  return best;
}

template <class First, class... Others, IfNumber<First> = true>
auto(max)(First first, Others... others) {
  std::common_type_t<First, Others...> best = first;
  for (auto other : {decltype(best)(others)...}) best = other > best ? other : best;
  return best;
}

}  // namespace extremes
}  // namespace cwrap
