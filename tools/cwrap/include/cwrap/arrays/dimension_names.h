// Asks the compiler whether a capitalised name in a shape, as in `x[Width]`, is one of C's constants.
#pragma once
#include "../numbers/checked.h"

// At file scope, unless Name is a macro. If nothing else declares Name, a call of it finds this function
// by its argument, and the result is a class that declares Name.
#define CWRAP_DIMENSION(Name)             \
  namespace CWRAP_HIDDEN cwrap {          \
  namespace dimension_names {             \
  struct Name##_undeclared : Undeclared { \
    static constexpr Undeclared Name{};   \
  };                                      \
  Name##_undeclared Name(CallProbe);      \
  }                                       \
  }

// Runs `statement` where `cwrap_read` is a lambda that can be called only if Name is an integer constant.
// clang-format off
#define CWRAP_WITH_PROBE(Name, statement)                                                              \
  [](int64_t cwrap_length) {                                                                           \
    [[maybe_unused]] auto cwrap_probe = [](auto cwrap_p) -> decltype(Name(cwrap_p)) { throw; };        \
    struct cwrap_scope : decltype(::cwrap::dimension_names::declaring(cwrap_probe, 0)) {               \
      static int64_t cwrap_value(int64_t cwrap_otherwise) {                                            \
        auto cwrap_read = [](auto cwrap_p) -> decltype((Name) + cwrap_p) { return (Name) + cwrap_p; }; \
        statement;                                                                                     \
        return ::cwrap::dimension_names::value_or(cwrap_read, cwrap_otherwise, 0);                     \
      }                                                                                                \
    };                                                                                                 \
    return cwrap_scope::cwrap_value(cwrap_length);                                                     \
  }

// The value of Name if that is an integer constant, and otherwise `length`.
#define CWRAP_CONSTANT_OR(Name, length) CWRAP_WITH_PROBE(Name, )(length)

// Fails to compile unless Name is an integer constant.
#define CWRAP_EXPECT_CONSTANT(Name, message) \
  CWRAP_WITH_PROBE(Name, static_assert(::cwrap::dimension_names::is_constant<decltype(cwrap_read)>, message))(0)
// clang-format on

namespace CWRAP_HIDDEN cwrap {
namespace dimension_names {

struct Undeclared {};
struct Nothing {};
struct CallProbe {};
struct ValueProbe {};

template <class Lambda, class Found = decltype(std::declval<Lambda>()(CallProbe()))>
std::enable_if_t<std::is_base_of_v<Undeclared, Found>, Found> declaring(Lambda, int);
template <class Lambda>
Nothing declaring(Lambda, long);

template <class T>
constexpr bool is_whole = (std::is_integral_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T>;

// A literal, an enumerator or a const variable.
template <class T, class = std::enable_if_t<is_whole<std::decay_t<T>> &&
                                            (!std::is_reference_v<T> || std::is_const_v<std::remove_reference_t<T>>)>>
int64_t operator+(T&& constant, ValueProbe) {
  return int64_t(constant);
}

template <class Lambda>
auto value_or(Lambda read, int64_t, int) -> decltype(int64_t(read(ValueProbe()))) {
  return read(ValueProbe());
}
template <class Lambda>
int64_t value_or(Lambda, int64_t otherwise, long) {
  return otherwise;
}

template <class Lambda>
constexpr bool is_constant = std::is_invocable_v<Lambda, ValueProbe>;

}  // namespace dimension_names
}  // namespace cwrap
