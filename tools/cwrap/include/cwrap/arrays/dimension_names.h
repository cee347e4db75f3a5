// Asks the compiler whether a capitalised name in a shape is one of C's constants.
//
// In `x[Width]`, Width may be an enumerator of some header, which fixes the length. Or it may be a dimension like `n`,
// which the array itself determines. The generator cannot always tell, so it writes code that compiles either way. The
// difficulty is that C++ has no test for whether a name is declared. The macros get round that with argument-dependent
// lookup, which may fail without an error.
#pragma once
#include "../numbers/checked.h"

// Goes at file scope, unless Name is a macro. It declares a function Name that only argument-dependent lookup finds. If
// nothing else declares Name, the call `Name(CallProbe())` finds this function, and its result is a class that has a
// stand-in for Name. The probe below derives from that class, so there Name is always declared.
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

// The type of declaring(probe, 0) is the class with the stand-in if the name needs one, and otherwise Nothing.
template <class Lambda, class Found = decltype(std::declval<Lambda>()(CallProbe()))>
std::enable_if_t<std::is_base_of_v<Undeclared, Found>, Found> declaring(Lambda, int);
template <class Lambda>
Nothing declaring(Lambda, long);

template <class T>
constexpr bool is_whole = (std::is_integral_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T>;

// A literal, an enumerator or a const variable.
template <class T, class = std::enable_if_t<is_whole<std::decay_t<T>> &&
                                            (!std::is_reference_v<T> || std::is_const_v<std::remove_reference_t<T>>)>>
// `name + ValueProbe()` compiles only if the name is an integer literal, an enumerator or a const integer variable.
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
