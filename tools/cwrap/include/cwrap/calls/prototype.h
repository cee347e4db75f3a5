// Compares a declaration with the real prototype of its C function.
//
// C++ converts numbers in silence. If a declaration says `long x` and the function takes an `int`, the call compiles
// and cuts off large values. So a wrapper has this line before its call:
//
//   CWRAP_CHECK_PROTOTYPE(int, twice, (arg_x));
//
// Where the types agree, the line compiles to nothing. Where they differ, it raises for a value that C would change,
// and it leaves a note in the module, from which the build makes a warning. Overloads, templates that deduce their
// types and function-like macros have no single prototype, so they pass.
#pragma once
#include "../core/hash_index.h"
#include "checks.h"

// An object-like macro may expand to anything, so the generator adds `#ifndef` unless it has seen the name declared.
#define CWRAP_CHECK_PROTOTYPE(Result, function, arguments) \
  CWRAP_SECOND(CWRAP_UNPROBED_##function, CWRAP_CHECK_PLAIN_NAME, )(Result, function, arguments, #arguments)

// The same where the call spells the function's name with `::` or with template arguments.
#define CWRAP_CHECK_QUALIFIED_PROTOTYPE(Result, function, spelling, arguments) \
  CWRAP_SECOND(CWRAP_UNPROBED_##function, CWRAP_CHECK_SPELLING, )(Result, spelling, arguments, #arguments)

// Some functions can be called but not named, such as one that only argument-dependent lookup finds. When the check of
// `f` does not compile, the build tries again with -DCWRAP_UNPROBED_f=CWRAP_SKIP_CHECK. The comma in that macro makes
// CWRAP_NO_CHECK the second argument above.
#define CWRAP_SKIP_CHECK , CWRAP_NO_CHECK
#define CWRAP_NO_CHECK(...) (void)0
#define CWRAP_SECOND(...) CWRAP_SECOND_EXPANDED(__VA_ARGS__)
#define CWRAP_SECOND_EXPANDED(first, second, ...) second

// A plain name may be a function-like macro with no function behind it, and naming that function would not compile. So
// for such a macro, the name is looked up in a class that inherits a stand-in of that name.
#define CWRAP_CHECK_PLAIN_NAME(Result, function, arguments, argument_texts)                            \
  do {                                                                                                 \
    struct cwrap_stand_in {                                                                            \
      enum { function };                                                                               \
    };                                                                                                 \
    struct cwrap_lookup : std::conditional_t<CWRAP_IS_MACRO_CALL(function, arguments), cwrap_stand_in, \
                                             ::cwrap::prototypes::NoStandIn> {                         \
      static auto cwrap_probe() { return CWRAP_PROTOTYPE_PROBE(function); }                            \
    };                                                                                                 \
    CWRAP_COMPARE_PROTOTYPES(Result, cwrap_lookup::cwrap_probe(), arguments, argument_texts)           \
  } while (0)

#define CWRAP_CHECK_SPELLING(Result, spelling, arguments, argument_texts)    \
  do {                                                                       \
    [[maybe_unused]] auto cwrap_probe = CWRAP_PROTOTYPE_PROBE(spelling);     \
    CWRAP_COMPARE_PROTOTYPES(Result, cwrap_probe, arguments, argument_texts) \
  } while (0)

// Whether the preprocessor expands the call: then its text differs from that of its two parts.
#define CWRAP_IS_MACRO_CALL(function, arguments) \
  (!::cwrap::prototypes::equal_but_for_spaces(CWRAP_EXPANDED_TEXT(function arguments), #function #arguments))
#define CWRAP_EXPANDED_TEXT(...) CWRAP_TEXT(__VA_ARGS__)
#define CWRAP_TEXT(...) #__VA_ARGS__

// A lambda whose result type is the function's Prototype. It is generic, so that a function without a single prototype
// only makes it uncallable, which found_by() can detect, and is no compile error.
#define CWRAP_PROTOTYPE_PROBE(function) [](auto cwrap_p) -> decltype((function) + cwrap_p) { return {}; }

#define CWRAP_COMPARE_PROTOTYPES(Result, probe, arguments, argument_texts)                                \
  using cwrap_found = decltype(::cwrap::prototypes::found_by(probe, 0));                                  \
  using cwrap_declared = decltype(::cwrap::prototypes::declared<Result> arguments);                       \
  if constexpr (::cwrap::prototypes::differ<cwrap_declared, cwrap_found>) {                               \
    ::cwrap::prototypes::leave_note<::cwrap::prototypes::wrapper_in(CWRAP_FUNCTION_NAME), cwrap_declared, \
                                    cwrap_found>();                                                       \
    ::cwrap::prototypes::Comparison<cwrap_declared, cwrap_found>{call, argument_texts} arguments;         \
  }

namespace CWRAP_HIDDEN cwrap {

// Stands for an argument that is no number, or that must not be evaluated twice.
inline constexpr struct Unchecked {
} unchecked;

namespace prototypes {

struct NoStandIn {};

constexpr bool equal_but_for_spaces(const char* first, const char* second) {
  while (true) {
    while (*first == ' ') first++;
    while (*second == ' ') second++;
    if (*first != *second || !*first) return *first == *second;
    first++;
    second++;
  }
}

// A function's result and parameters, as a list of types. Nothing differs from Unknown, which has no numbers.
template <class Result, class... Parameters>
struct Prototype {};
using Unknown = Prototype<void>;

// `function + Probe()` has the type of that function's Prototype. The second form is for a variadic function.
struct Probe {};
template <class R, class... P>
Prototype<std::decay_t<R>, std::decay_t<P>...> operator+(R (*)(P...), Probe);
template <class R, class... P>
Prototype<std::decay_t<R>, std::decay_t<P>...> operator+(R (*)(P..., ...), Probe);

// The type of found_by(probe, 0) is the Prototype that the lambda finds, or else Unknown.
template <class R, class... P>
Prototype<R, P...> only_prototype(Prototype<R, P...>);
template <class Lambda>
auto found_by(Lambda probe, int) -> decltype(only_prototype(probe(Probe())));
template <class Lambda>
Unknown found_by(Lambda, long);

// The type of declared<Result>(arguments...) is the Prototype that the declaration implies.
template <class R, class... A>
Prototype<R, std::decay_t<A>...> declared(const A&...);

// The conversions that may change a number: item 0 is for the result, and the rest for the arguments. An item whose
// conversion is safe is left empty.
template <size_t Count>
struct Conversions {
  struct Item {
    NumberType declared, in_c;
  } items[Count];

  constexpr bool any() const {
    for (const auto& item : items)
      if (item.declared.size) return true;
    return false;
  }
};

template <class R, class... A, class CR, class... P>
constexpr auto conversions(Prototype<R, A...>, Prototype<CR, P...>) {
  constexpr NumberType declared[] = {number_type<R>(), number_type<A>()...};
  constexpr NumberType in_c[] = {number_type<CR>(), number_type<P>()...};
  constexpr bool is_unchecked[] = {false, std::is_same_v<A, Unchecked>...};
  Conversions<1 + sizeof...(A)> found{};
  for (size_t i = 0; i <= sizeof...(A) && i <= sizeof...(P); i++) {
    if (is_unchecked[i] && sizeof...(A) != sizeof...(P)) break;  // it may be a macro for several arguments
    if (i ? may_change(declared[i], in_c[i]) : may_change(in_c[i], declared[i]))
      found.items[i] = {declared[i], in_c[i]};
  }
  return found;
}

template <class Declared, class Found>
constexpr bool differ = conversions(Declared(), Found()).any();

// The hash of the wrapper's name, from the long name of that function or of a loop's lambda in it.
constexpr uint32_t wrapper_in(const char* name) {
  while (name[0] && !(name[0] == 'w' && name[1] == 'r' && name[2] == 'a' && name[3] == 'p' && name[4] == '_')) name++;
  size_t length = 0;
  while (name[length] && name[length] != '(') length++;
  return hash_text(name, length);
}

// The build finds each Note in the compiled module by its mark, and makes a warning of it. A warning from the compiler
// itself would be an error under -Werror, and a cached build would not repeat it.
template <size_t Count>
struct Note {
  char mark[16];
  uint32_t wrapper;  // the hash of its name
  uint32_t count;
  Conversions<Count> conversions;
};

template <size_t Count>
constexpr Note<Count> note_of(uint32_t wrapper, Conversions<Count> found) {
  return {"cwrap-prototype", wrapper, Count, found};
}

// The result Unchecked marks a call that is not the wrapper's own, such as the one that makes a descriptor.
template <class Declared>
constexpr bool is_noted = true;
template <class... A>
constexpr bool is_noted<Prototype<Unchecked, A...>> = false;

template <uint32_t Wrapper, class Declared, class Found>
CWRAP_INLINE void leave_note() {
  if constexpr (is_noted<Declared>) {
    static constexpr auto note = note_of(Wrapper, conversions(Declared(), Found()));
    [[maybe_unused]] const void* volatile kept = &note;
  }
}

// One item of "(arg_x, view_y.size)", without its `arg_`.
CWRAP_COLD Text argument_text(const char* texts, int position) {
  for (texts++; position--;) texts = strchr(texts, ',') + 1;
  texts += *texts == ' ';
  if (!strncmp(texts, "arg_", 4)) texts += 4;
  const char* comma = strchr(texts, ',');
  return Text().add("%.*s", int(comma ? comma - texts : strlen(texts) - 1), texts);
}

// Called with the arguments of the call, this raises for the first one that its parameter cannot hold.
template <class Declared, class Found>
struct Comparison {
  const Checks& call;
  const char* texts;

  template <class... A>
  CWRAP_INLINE void operator()(const A&... values) const {
    compare<0>(Found(), values...);
  }

  template <int Position, class R, class P, class... Ps, class A, class... As>
  CWRAP_INLINE void compare(Prototype<R, P, Ps...>, [[maybe_unused]] const A& value, const As&... rest) const {
    if constexpr (conversions(Declared(), Found()).items[Position + 1].declared.size != 0) {
      if (CWRAP_UNLIKELY(!survives<P>(value))) fail(Position, Traits<P>::element, value);
    }
    compare<Position + 1>(Prototype<R, Ps...>(), rest...);
  }
  template <int Position, class Exhausted, class... Rest>
  CWRAP_INLINE void compare(Exhausted, const Rest&...) const {}

  template <class A>
  [[noreturn]] CWRAP_COLD_TEMPLATE void fail(int position, Element type, A value) const {
    call.fail_conversion(argument_text(texts, position).c_str(), type, value);
  }
};

}  // namespace prototypes
}  // namespace cwrap
