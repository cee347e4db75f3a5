// The arrays that C passes to a callback.
//
// Python may keep an array after the callback has returned, when C's memory is no longer valid. So Python gets a copy,
// and what it writes to that copy is then copied back.
#pragma once
#include "../arrays/memory.h"
#include "invocation.h"

namespace CWRAP_HIDDEN cwrap {

// The part of a LentArray that does not depend on its element type.
class ArrayLoan {
 public:
  void copy_back() const {
    if (data_) memcpy(const_cast<void*>(data_), numpy::fields_of(memory_.get()).data, bytes_);
  }

  // Whether the callback has left `first` and the rest of its chain alone, and has returned new values for one of them.
  CWRAP_COLD static bool are_results_lost(const ArrayLoan* first, PyObject* returned) {
    for (const ArrayLoan* loan = first; loan; loan = loan->next_)
      if (memcmp(loan->data_, numpy::fields_of(loan->memory_.get()).data, loan->bytes_)) return false;
    if (has_new_values(first, returned)) return true;
    for (Py_ssize_t i = 0; PyTuple_Check(returned) && i < tuple_size(returned); i++)  // as in `return f, jacobian`
      if (has_new_values(first, tuple_item(returned, i))) return true;
    return false;
  }

 protected:
  explicit ArrayLoan(const void* data) : data_(data) {}
  ArrayLoan(const ArrayLoan&) = delete;

  const void* data_;  // C's array
  Object memory_;     // the copy
  Object object_;     // what Python gets: a view of the copy, which cannot be resized
  int64_t bytes_ = 0;
  const ArrayLoan* next_ = nullptr;  // in Invocation::writable_arrays

 private:
  // Whether `value` has as many numbers as one of the arrays, and equals none. An equal one loses nothing: the callback
  // may have written the values that were there already, and then returned them too.
  CWRAP_COLD static bool has_new_values(const ArrayLoan* first, PyObject* value) {
    if (!is_list(value) && !optional_attribute(type_of(value), "__array__")) return false;
    bool fits = false;
    for (const ArrayLoan* loan = first; loan; loan = loan->next_) {
      const Object bytes = loan->as_elements(value);
      if (!bytes || loan->bytes_ == 0 || PyBytes_Size(bytes.get()) != loan->bytes_) continue;
      const Object own = PyObject_CallMethod(loan->object_.get(), "tobytes", nullptr);
      if (!memcmp(PyBytes_AsString(bytes.get()), PyBytes_AsString(own.get()), loan->bytes_)) return false;
      fits = true;
    }
    return fits;
  }

  // The bytes of `value` in this array's dtype. Empty unless it is an array of numbers with at least one dimension.
  CWRAP_COLD Object as_elements(PyObject* value) const {
    PyObject* converted = call_one(numpy::function("asarray").get(), value);
    if (!converted && PyErr_ExceptionMatches(PyExc_Exception)) {  // such as a ragged list
      PyErr_Clear();
      return {};
    }
    const Object array = converted;
    const numpy::Fields& fields = numpy::fields_of(array.get());
    if (fields.ndim == 0 || numpy::element_of(fields.descr).kind() == Kind::other) return {};
    const Object cast = PyObject_CallMethod(array.get(), "astype", "O", numpy::fields_of(memory_.get()).descr);
    return PyObject_CallMethod(cast.get(), "tobytes", nullptr);
  }
};

template <class T>
class LentArray : public ArrayLoan {
 public:
  // Fortran's array is the transpose of one in C order, whose `lengths` are its own in reverse.
  LentArray(Invocation& call, const void* data, Lengths lengths, bool is_transposed = false) : ArrayLoan(data) {
    if (!data) {
      object_ = Object::borrow(Py_None);
    } else if (std::is_void_v<T> && std::is_const_v<T>) {
      object_ = copy_to_python<T>(call, data, lengths);
    } else {
      memory_ = array_over(call, Traits<T>::element, lengths, nullptr, bytes_);
      memcpy(numpy::fields_of(memory_.get()).data, data, bytes_);
      object_ = PyObject_CallMethod(memory_.get(), is_transposed ? "transpose" : "view", nullptr);
      if constexpr (std::is_const_v<T>) {
        numpy::make_read_only(object_.get());
      } else {
        next_ = call.writable_arrays;
        call.writable_arrays = this;
      }
    }
  }

  PyObject* to_python() const { return Py_NewRef(object_.get()); }
};

// For a `void` callback, before its arrays are copied back. `lambda t, y, dydt: -y` would leave `dydt` as it was.
inline void refuse_returned_array(const Invocation& call) {
  if (CWRAP_UNLIKELY(!call.is_none(0)) && ArrayLoan::are_results_lost(call.writable_arrays, call.object(0)))
    call.fail("TypeError",
              "%s is an array, but C ignores what this callback returns: write to the array that it is given, as in "
              "`out[:] = values`",
              call.name(0));
}

}  // namespace cwrap
