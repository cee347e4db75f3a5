// Puts a call's positional and keyword arguments in the order of the function's parameters.
//
// Python's vectorcall protocol passes one array, `args`, with `nargs` positional arguments and then the values of the
// keywords. The tuple `kwnames` has the names of those. Binding turns this into one slot for each parameter, which is
// null where the argument was left out.
#pragma once
#include "frame.h"

namespace CWRAP_HIDDEN cwrap {

constexpr int kMaxParameters = 254;

// A function's last binding. A call site passes the same `kwnames` tuple every time, so the next call can usually reuse
// it.
struct KeywordCache {
  static constexpr uint8_t absent = 255;
  PyObject* kwnames;
  Py_ssize_t nargs;
  uint8_t source[kMaxParameters];  // where in `args` each slot's argument is
  PyObject** names;                // interned
};

CWRAP_COLD void intern_names(Signature& signature, int count) {
  auto** names = new PyObject*[count];
  for (int i = 0; i < count; i++)
    names[i] = Object(PyUnicode_InternFromString(signature.parameters().entries[i].name)).release();
  signature.keywords = new KeywordCache{nullptr, 0, {}, names};
}

// The position of `key` among the names, or -1. Keywords are nearly always interned, so it compares addresses first.
inline int find_keyword(PyObject* const* names, int count, PyObject* key) {
  for (int i = 0; i < count; i++)
    if (names[i] == key) return i;
  for (int i = 0; i < count; i++)
    if (PyUnicode_Compare(names[i], key) == 0) return i;
  return -1;
}

CWRAP_COLD bool has_parameter(Signature& signature, PyObject* name) {
  const int count = signature.parameters().visible;
  if (!signature.keywords) intern_names(signature, count);
  return find_keyword(signature.keywords->names, count, name) >= 0;
}

// Fills `slots`, and remembers the binding. If the arguments do not fit, it raises TypeError, or with `only_trying`
// returns false.
CWRAP_SHARED bool bind(Signature& signature, PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames,
                       PyObject** slots, bool only_trying = false) {
  Reporter reporter(signature);
  const int count = signature.parameters().visible;
  int positional = 0;
  while (positional < count && !(reporter.parameter(positional).flags & KeywordOnly)) positional++;
  if (nargs > positional) {
    if (only_trying) return false;
    reporter.fail("TypeError", "takes at most %d positional argument%s, got %zd", positional,
                  positional == 1 ? "" : "s", nargs);
  }
  uint8_t source[kMaxParameters];
  for (int i = 0; i < count; i++) source[i] = i < nargs ? uint8_t(i) : KeywordCache::absent;
  if (kwnames && !signature.keywords) intern_names(signature, count);
  for (Py_ssize_t k = 0; kwnames && k < tuple_size(kwnames); k++) {
    int i = find_keyword(signature.keywords->names, count, tuple_item(kwnames, k));
    if (i < 0 || source[i] != KeywordCache::absent) {
      if (only_trying) return false;
      reporter.fail("TypeError", "got %s argument %s", i < 0 ? "an unexpected keyword" : "multiple values for",
                    python_text("%R", tuple_item(kwnames, k)).c_str());
    }
    if (reporter.parameter(i).flags & PositionalOnly) {
      if (only_trying) return false;
      reporter.fail("TypeError", "%s goes by position only, not by keyword", reporter.name(i));
    }
    source[i] = uint8_t(nargs + k);
  }
  for (int i = 0; i < count; i++) {
    slots[i] = source[i] == KeywordCache::absent ? nullptr : args[source[i]];
    if (!slots[i] && !(reporter.parameter(i).flags & Optional)) {
      if (only_trying) return false;
      reporter.fail("TypeError", "missing required argument '%s'", reporter.name(i));
    }
  }
  if (kwnames) {
    KeywordCache& cache = *signature.keywords;
    PyObject* previous = cache.kwnames;
    memcpy(cache.source, source, count);
    cache.nargs = nargs;
    cache.kwnames = Py_NewRef(kwnames);
    Py_DecRef(previous);
  }
  return true;
}

// Fills exactly Count slots from the cache if that matches this call, and otherwise calls bind().
template <int Count>
CWRAP_SHARED_TEMPLATE void bind_cached(Signature& signature, PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames,
                                       PyObject** slots) {
  const KeywordCache* cache = signature.keywords;
  if (CWRAP_UNLIKELY(!cache || !kwnames || cache->kwnames != kwnames || cache->nargs != nargs)) {
    bind(signature, args, nargs, kwnames, slots);
    return;
  }
  CWRAP_UNROLL_MORE
  for (int i = 0; i < Count; i++)
    slots[i] = cache->source[i] == KeywordCache::absent ? nullptr : args[cache->source[i]];
}

}  // namespace cwrap
