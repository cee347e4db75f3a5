// The Python objects of one call, by slot, together with whatever must stay alive until the call ends.
//
// Most of the runtime takes a Frame and a slot in place of a bare object, so that an error can name the function and
// the argument. call.h builds on this to read the objects as C values.
#pragma once
#include "../calls/scope.h"
#include "raise.h"

namespace CWRAP_HIDDEN cwrap {

// A reference to a Python object that a call holds.
struct HeldObject : Held {
  Object object;
  void* referent() const override { return object.get(); }
};

class Frame : public Scope {
 public:
  CWRAP_INLINE Frame(Signature& described, PyObject* const* objects, Py_ssize_t length)
      : Scope(described), args(objects), count(int(length)) {}

  // Whether the caller passed this argument.
  CWRAP_INLINE bool given(int index) const { return index < count && args[index]; }

  // The argument; None if it was left out.
  CWRAP_INLINE PyObject* object(int index) const {
    return index == self ? self_object : given(index) ? args[index] : Py_None;
  }
  CWRAP_INLINE bool is_none(int index) const { return object(index) == Py_None; }

  // Holds `object` until the call ends, on behalf of the argument `index`, and returns a borrowed reference to it.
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
  bool has_unheld_tensors = false;   // the UnheldSlots all hold ordinary tensors, whose storage is not held
  bool has_constant_inputs = false;  // gradients.h has found that no input carries a derivative
  PyObject* first_tensor = nullptr;  // the first array, if it is a tensor: then outputs are too. In a loop, None
  uint64_t first_form;               // that tensor's tensors::form_of, or zero if it is not known
  PyObject* self_object;             // set for methods only
};

}  // namespace cwrap
