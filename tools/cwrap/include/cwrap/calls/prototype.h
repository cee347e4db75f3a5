// Holds a call against the prototype of its C function. Where the types agree, no code comes of it.
#pragma once
#include "../core/hash_index.h"
#include "checks.h"

// Raises if C would change one of the `arguments`, a list in brackets, in converting it to its parameter.
// Overloads and templates have no one prototype, and pass.
#define CWRAP_CHECK_PROTOTYPE(Result, function, arguments)                                                  \
  do {                                                                                                      \
    [[maybe_unused]] auto cwrap_probe = [](auto cwrap_p) -> decltype((function) + cwrap_p) { return {}; };  \
    using cwrap_found = decltype(::cwrap::prototypes::found_by(cwrap_probe, 0));                            \
    using cwrap_declared = decltype(::cwrap::prototypes::declared<Result> arguments);                       \
    if constexpr (::cwrap::prototypes::differ<cwrap_declared, cwrap_found>) {                               \
      ::cwrap::prototypes::leave_note<::cwrap::prototypes::wrapper_in(CWRAP_FUNCTION_NAME), cwrap_declared, \
                                      cwrap_found>();                                                       \
      ::cwrap::prototypes::Comparison<cwrap_declared, cwrap_found>{call, #arguments} arguments;             \
    }                                                                                                       \
  } while (0)

namespace CWRAP_HIDDEN cwrap {

// Stands for an argument that is no number, or that must not be evaluated twice.
inline constexpr struct Unchecked {
} unchecked;

namespace prototypes {

template <class Result, class... Parameters>
struct Prototype {};
using Unknown = Prototype<void>;

struct Probe {};
template <class R, class... P>
Prototype<std::decay_t<R>, std::decay_t<P>...> operator+(R (*)(P...), Probe);
template <class R, class... P>
Prototype<std::decay_t<R>, std::decay_t<P>...> operator+(R (*)(P..., ...), Probe);

template <class R, class... P>
Prototype<R, P...> only_prototype(Prototype<R, P...>);
template <class Lambda>
auto found_by(Lambda probe, int) -> decltype(only_prototype(probe(Probe())));
template <class Lambda>
Unknown found_by(Lambda, long);

template <class R, class... A>
Prototype<R, std::decay_t<A>...> declared(const A&...);

// The result, then each argument. One that cannot change is left empty.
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

// The build finds these in the module, and makes warnings of them. A compiler's own would be errors under -Werror.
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

template <uint32_t Wrapper, class Declared, class Found>
CWRAP_INLINE void leave_note() {
  static constexpr auto note = note_of(Wrapper, conversions(Declared(), Found()));
  [[maybe_unused]] const void* volatile kept = &note;
}

// One item of "(arg_x, view_y.size)", without its `arg_`.
CWRAP_COLD Text argument_text(const char* texts, int position) {
  for (texts++; position--;) texts = strchr(texts, ',') + 1;
  texts += *texts == ' ';
  if (!strncmp(texts, "arg_", 4)) texts += 4;
  const char* comma = strchr(texts, ',');
  return Text().add("%.*s", int(comma ? comma - texts : strlen(texts) - 1), texts);
}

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
