// What a wrapper tells the runtime about its parameters, for binding keywords and for messages:
//
//   static cwrap::Signature signature_axpy{"axpy", "alpha, x[n], y[n]"};
//
// The position of a parameter in that text is its slot, by which the wrapper and the runtime refer to it. A positional
// call that succeeds seldom needs more than that, so the text is parsed only on first use.
#pragma once
#include <string.h>

#include <initializer_list>

#include "config.h"

namespace CWRAP_HIDDEN cwrap {

enum ParameterFlags : unsigned {
  Optional = 1,
  KeywordOnly = 2,
  Hidden = 4,   // the wrapper makes it, or finds it in another argument
  FromOut = 8,  // hidden, but `out=` may supply it
  PositionalOnly = 16,
};

struct Parameter {
  const char* name;
  const char* shape = nullptr;  // as declared: "[m][k]"
  unsigned flags = 0;

  bool is_looped() const { return shape && shape[1] == '*'; }
};

struct Parameters {
  int count;
  int visible;  // those that are not hidden, which come first
  Parameter* entries;
  char* names;
};

// The end of the "[...]" that starts at `at`.
inline const char* dimension_end(const char* at) {
  int depth = 0;
  do {
    depth += (*at == '[') - (*at == ']');
    at++;
  } while (depth);
  return at;
}

// Reads "a, x[n], /, alpha=, *, out= | a.shape{0}, a.data[nnz] -> y[m]; scratch[n]": `=` marks a default, the parts of
// parameters follow `|`, outputs follow `->`, and workspaces follow `;`. Braces in a name stand for square brackets. A
// shape that starts with `[*]` is that of one element of a loop.
CWRAP_COLD Parameters* parse_parameters(const char* text) {
  size_t length = strlen(text);
  auto* parsed = new Parameters{0, 0, new Parameter[length / 2 + 1], new char[2 * length + 1]};
  char* free_space = parsed->names;
  auto take = [&](const char* end) {
    const char* copy = free_space;
    for (; text < end; text++) *free_space++ = *text == '{' ? '[' : *text == '}' ? ']' : *text;
    *free_space++ = 0;
    return copy;
  };
  for (unsigned flags = 0; *text;) {
    if (strchr(", /*|->;", *text)) {
      for (int i = 0; *text == '/' && i < parsed->count; i++) parsed->entries[i].flags |= PositionalOnly;
      if (*text == '*') flags = KeywordOnly;
      if (*text == '>') flags = Hidden | FromOut;
      if (*text == ';' || *text == '|') flags = Hidden;
      text++;
      continue;
    }
    Parameter& entry = parsed->entries[parsed->count++];
    entry = {take(text + strcspn(text, ", [=;")), nullptr, flags};
    const char* end = text;
    while (*end == '[') end = dimension_end(end);
    if (end != text) entry.shape = take(end);
    if (*text == '=') {
      entry.flags |= Optional;
      text++;
    }
    parsed->visible += !(flags & Hidden);
  }
  return parsed;
}

struct KeywordCache;

// A run of array slots after whose reading the wrapper runs no Python code, and keeps the GIL, until C returns. Nothing
// can then change a tensor's storage, so python/arrays/tensors.h need not hold it.
struct UnheldSlots {
  int16_t first = -1, last = -1;
};

// The parameters are text, since a table of pointers for each function would be a fifth of a module's size.
struct Signature {
  const char* function;
  const char* text;
  UnheldSlots unheld = {};
  KeywordCache* keywords = nullptr;  // made by the first call that has a keyword
  const char* within = nullptr;      // for the fields of a struct: the argument that holds them
  Parameters* parsed = nullptr;

  // Parsed on first use, by whichever thread gets there.
  CWRAP_SHARED const Parameters& parameters() {
    Parameters* known = __atomic_load_n(&parsed, __ATOMIC_ACQUIRE);
    if (known) return *known;
    Parameters* made = parse_parameters(text);
    if (__atomic_compare_exchange_n(&parsed, &known, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return *made;
    delete[] made->entries;
    delete[] made->names;
    delete made;
    return *known;
  }

  // A signature with these parameters, whose messages name the function of `other`. It serves for a struct's fields.
  Signature on_behalf_of(const Signature& other, const char* argument = nullptr) {
    parameters();
    return {other.function, text, {}, nullptr, argument, parsed};
  }
};

// The slot of a method's own object.
constexpr int self = -1;

}  // namespace cwrap
