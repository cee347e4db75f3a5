// Chooses among the overloads of a CPython function.
//
// Each overload has a wrapper of its own, and a small generated function that rates the arguments without converting
// them. dispatch() binds the arguments to each overload in turn, rates them, and calls the best wrapper. The rule that
// compares the ratings is in calls/match.h, since every target shares it.
#pragma once
#include "call.h"
#include "values/dtypes.h"

namespace CWRAP_HIDDEN cwrap {

using Function = PyObject*(PyObject* self, PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames);

// The elements of a call's arrays. Asking a library for one is slow, so it is done once, and not for each overload.
struct KnownElements {
  static constexpr int kMost = 16;
  PyObject* const* objects;  // the call's arguments, with the values of its keywords
  Py_ssize_t count;
  unsigned is_known = 0;  // a bit for each of them
  Element elements[kMost] = {};

  int position_of(PyObject* object) const {
    for (int i = 0; i < count && i < kMost; i++)
      if (objects[i] == object) return i;
    return -1;
  }
};

// `call` in an overload's rating function. It has the methods of Arguments, but each returns a Match in place of a
// value. An argument that was left out matches exactly.
class Candidate : public Frame {
 public:
  using Frame::Frame;

  template <class T>
  Match scalar(int index) const {
    return given(index) ? match_object(args[index], Traits<T>::element, match_number) : Match::exact;
  }
  Match string(int index) const { return given(index) ? match_string(args[index]) : Match::exact; }
  Match character(int index) const { return given(index) ? match_character(args[index]) : Match::exact; }

  template <class T, unsigned Flags = 0>
  Match array(int index) {
    if (!given(index)) return Match::exact;
    constexpr ArraySpec spec = spec_of<T, 1, C_order, Flags>;
    if constexpr (Flags & (Convert | Copy)) {
      if (is_list(args[index]))
        return match_list(args[index], std::is_void_v<T> ? Element{DType::uint8} : spec.element);
      return match_converted(index, spec);
    }
    return match_producer(index, args[index], spec);
  }

  // Rates an argument that is no list, for an array with `convert` or `copy`.
  CWRAP_SHARED Match match_converted(int index, ArraySpec spec) {
    if (is_from_arrow(args[index])) return match_array(element_of_array_like(args[index]), spec);
    if (Element element{}; find_element(index, args[index], element)) return match_array(element, spec);
    if (tries_array_likes) return match_array_like(args[index], spec);
    has_array_likes = true;
    return Match::none;
  }

  // Rates an object for an array parameter that takes only real arrays.
  CWRAP_SHARED Match match_producer(int index, PyObject* object, ArraySpec spec) {
    Element element{};
    return find_element(index, object, element) ? match_array(element, spec) : Match::none;
  }

  // Returns false if the object is no array.
  CWRAP_SHARED bool find_element(int index, PyObject* object, Element& element) {
    const int position = known ? known->position_of(object) : -1;
    if (position >= 0 && known->is_known >> position & 1) {
      element = known->elements[position];
      return true;
    }
    Array array;
    if (numpy::is_scalar(object) || describe_array(*this, index, object, array) == Producer::none) return false;
    element = array.element;
    if (position >= 0) {
      known->elements[position] = element;
      known->is_known |= 1u << position;
    }
    return true;
  }

  // One of the `outputs` that `out=` may hold. If `out` is malformed, the overload itself says so.
  template <class T>
  Match out(int index, int position, int outputs) {
    PyObject* item = out_item(index, position, outputs);
    return item == Py_None ? Match::exact : match_producer(index, item, spec_of<T, 1, C_order, 0>);
  }

  // The array that `out=` holds for one output, or None.
  PyObject* out_item(int index, int position, int outputs) const {
    PyObject* out = object(index);
    if (PyTuple_Check(out)) return tuple_size(out) == outputs ? tuple_item(out, position) : Py_None;
    return outputs > 1 ? Py_None : out;
  }

  // The Match for a test that is only true or false, such as the `check` of a declared type.
  static Match passes(bool check) {
    if (PyErr_Occurred()) throw_python_error();
    return check ? Match::exact : Match::none;
  }

  KnownElements* known = nullptr;
  bool tries_array_likes = false;  // set on a second pass, since making an array of one can be slow
  bool has_array_likes = false;    // the first pass has skipped such an argument
  int cost = 0;                    // breaks ties between the overloads of a loop; see loops/promotion.h
};

// One entry of a function's table of overloads. `match` is its rating function. `text` is its signature for messages,
// or is empty if that of an earlier entry stands for both.
template <class Rater>
struct OverloadOf {
  Signature* signature;
  Function* function;
  const char* text;
  Rating (*match)(Rater& call);
};
using Overload = OverloadOf<Candidate>;

// The types of the arguments, as in "float, ndarray[int32], axis=int". With `named`, the positional ones have the names
// of its parameters.
CWRAP_COLD Text describe_call(PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames, Signature* named = nullptr) {
  Text text;
  for (Py_ssize_t i = 0; i < nargs + (kwnames ? tuple_size(kwnames) : 0); i++) {
    if (i) text << ", ";
    if (i >= nargs) text << python_text("%U=", tuple_item(kwnames, i - nargs));
    else if (named && i < named->parameters().visible) text << named->parameters().entries[i].name << "=";
    if (Object dtype = named ? name_of_dtype(args[i]) : Object()) {
      text << python_text(PyUnicode_Check(args[i]) ? "%.40R" : "%.40U", dtype.get());
      continue;
    }
    text << type_name(args[i]);
    if (numpy::is_scalar(args[i])) continue;
    if (Object dtype = optional_attribute(args[i], "dtype")) text << python_text("[%S]", dtype.get());
  }
  return text;
}

// Raises for a keyword that none of the overloads has.
template <class Overload>
CWRAP_COLD_TEMPLATE void refuse_unknown_keywords(const Overload* overloads, const char* name, PyObject* kwnames) {
  for (Py_ssize_t k = 0; kwnames && k < tuple_size(kwnames); k++) {
    bool is_known = false;
    for (const Overload* overload = overloads; overload->function && !is_known; overload++)
      is_known = has_parameter(*overload->signature, tuple_item(kwnames, k));
    if (!is_known)
      fail("TypeError", "%s(): got an unexpected keyword argument %s", name,
           python_text("%R", tuple_item(kwnames, k)).c_str());
  }
}

// Returns the wrapper of the best overload, or raises TypeError. `overloads` ends with an empty entry.
template <class Rater, class Overload = OverloadOf<Rater>>
CWRAP_SHARED_TEMPLATE Function* choose_overload(const OverloadOf<Rater>* overloads, const char* name,
                                                PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames) {
  [[maybe_unused]] ModuleLock lock;
  KnownElements known{args, nargs + (kwnames ? tuple_size(kwnames) : 0)};
  Choice<Overload> choice;
  const Overload* last_bound = nullptr;
  int bound = 0;
  bool has_array_likes = false;
  for (bool tries_array_likes : {false, true}) {
    bound = 0;
    for (const Overload* overload = overloads; overload->function && !choice.is_settled(); overload++) {
      PyObject* slots[kMaxParameters];
      if (!bind(*overload->signature, args, nargs, kwnames, slots, /* only_trying */ true)) continue;
      bound++;
      last_bound = overload;
      Rater candidate(*overload->signature, slots, overload->signature->parameters().visible);
      candidate.known = &known;
      candidate.tries_array_likes = tries_array_likes;
      Rating rating = overload->match(candidate);
      choice.consider(overload, rating, candidate.cost);
      has_array_likes |= candidate.has_array_likes;
    }
    if (!has_array_likes || choice.best_match >= Match::by_value) break;
  }
  if (choice.best) return choice.best->function;
  if (bound == 1) return last_bound->function;  // its own error says more than a list would
  refuse_unknown_keywords(overloads, name, kwnames);
  Text choices;
  Signature* named = nullptr;  // a shared text has names for dtypes, so say which argument has which
  for (const Overload* overload = overloads; overload->function; overload++) {
    if (*overload->text) choices << "\n  " << overload->text;
    else if (!named) named = overload->signature;
  }
  fail("TypeError", "%s(): no overload takes (%s); expected one of:%s", name,
       describe_call(args, nargs, kwnames, named).c_str(), choices.c_str());
}

template <class Rater>
CWRAP_SHARED_TEMPLATE PyObject* dispatch(const OverloadOf<Rater>* overloads, const char* name, PyObject* own,
                                         PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames) try {
  return choose_overload(overloads, name, args, nargs, kwnames)(own, args, nargs, kwnames);
} catch (...) {
  return raise_current();
}

// The dtype of a PyTorch tensor on that device, or else `other`.
CWRAP_SHARED DType tensor_dtype_on(Device device, PyObject* object) noexcept {
  [[maybe_unused]] ModuleLock lock;
  const dlpack::ExchangeApi* api = tensors::exchange;
  if (!api || !api->export_borrowed || !PyObject_TypeCheck(object, tensors::tensor_type)) return DType::other;
  dlpack::Tensor tensor;
  if (api->export_borrowed(object, &tensor) != 0) {
    PyErr_Clear();  // it comes again when the array is read
    return DType::other;
  }
  return dlpack::is_on(device, tensor.device_type) ? dlpack::element_of(tensor, 0).dtype : DType::other;
}

// For a dispatcher's `switch`: the dtype of a positional argument that is a plain NumPy array or a tensor on the CPU,
// or else `other`.
CWRAP_INLINE DType cpu_dtype_at(int index, PyObject* const* args, Py_ssize_t nargs) {
  if (CWRAP_UNLIKELY(index >= nargs)) return DType::other;
  if (CWRAP_UNLIKELY(args[index]->ob_type != numpy::array_type)) return tensor_dtype_on(Device::cpu, args[index]);
  unsigned number = unsigned(numpy::fields_of(args[index]).descr->type_number);
  return CWRAP_LIKELY(number < numpy::kTypeNumbers) ? numpy::kByTypeNumber[number] : DType::other;
}

}  // namespace cwrap
