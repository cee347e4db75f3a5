// The Python objects of one call, in the order of its signature.
#pragma once
#include "../calls/scope.h"
#include "raise.h"

namespace CWRAP_HIDDEN cwrap {

struct HeldObject : Held {
  Object object;
  void* referent() const override { return object.get(); }
};

class Frame : public Scope {
 public:
  CWRAP_INLINE Frame(Signature& described, PyObject* const* objects, Py_ssize_t length)
      : Scope(described), args(objects), count(int(length)) {}

  CWRAP_INLINE bool given(int index) const { return index < count && args[index]; }

  // The argument; None if it was left out.
  CWRAP_INLINE PyObject* object(int index) const {
    return index == self ? self_object : given(index) ? args[index] : Py_None;
  }
  CWRAP_INLINE bool is_none(int index) const { return object(index) == Py_None; }

  PyObject* keep(int index, Object object) {
    HeldObject& item = hold<HeldObject>(index);
    item.object = static_cast<Object&&>(object);
    item.memory = item.object.get();
    return item.object.get();
  }

  [[noreturn]] CWRAP_COLD void fail_type(int index, const char* expected, PyObject* actual) const {
    fail("TypeError", "%s must be %s, got %s", name(index), expected, type_name(actual).c_str());
  }

  // For the `check` and `unpack` of a declared type.
  void expect_type(int index, bool matches, const char* expected, PyObject* actual) const {
    expect_no_error();
    if (!matches) fail_type(index, expected, actual);
  }
  void expect_no_error() const {
    if (PyErr_Occurred()) throw_python_error();
  }

  PyObject* const* args;  // an argument that was left out is null, or lies beyond `count`
  int count;
  bool quiet_tensors = false;        // the signature's quiet slots hold ordinary tensors, whose storage is not held
  bool has_constant_inputs = false;  // known: no input carries a derivative that the call would lose
  PyObject* first_tensor = nullptr;  // the first array, if it is a tensor: then outputs are too. In a loop, None
  uint64_t first_form;               // set with it: tensors::form_of, or zero
  PyObject* self_object;             // set for methods only
};

}  // namespace cwrap
