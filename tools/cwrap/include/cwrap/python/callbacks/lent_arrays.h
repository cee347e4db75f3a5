// The arrays that C passes to a callback.
//
// Python may keep an array after the callback has returned, when C's memory is no longer valid. So Python gets a copy,
// and what it writes to that copy is then copied back.
#pragma once
#include "../arrays/memory.h"
#include "invocation.h"

namespace CWRAP_HIDDEN cwrap {

template <class T>
class LentArray {
 public:
  // Fortran's array is the transpose of one in C order, whose `lengths` are its own in reverse.
  LentArray(const Reporter& reporter, const void* data, Lengths lengths, bool is_transposed = false) : data_(data) {
    if (!data) {
      object_ = Object::borrow(Py_None);
    } else if (std::is_void_v<T> && std::is_const_v<T>) {
      object_ = PyBytes_FromStringAndSize(static_cast<const char*>(data), *lengths.begin());
    } else {
      Array array;
      bytes_ = plan_result(reporter, Traits<T>::element, C_order, shape_of(lengths), array);
      const DType dtype = std::is_void_v<T> ? DType::uint8 : Traits<T>::element.dtype;
      memory_ = numpy::new_array(dtype, array.ndim, array.shape, /* fortran */ false, /* zeroed */ false);
      memcpy(numpy::fields_of(memory_.get()).data, data, bytes_);
      object_ = PyObject_CallMethod(memory_.get(), is_transposed ? "transpose" : "view", nullptr);
      if constexpr (std::is_const_v<T>) numpy::make_read_only(object_.get());
    }
  }

  PyObject* to_python() const { return Py_NewRef(object_.get()); }

  void copy_back() const {
    if (data_) memcpy(const_cast<void*>(data_), numpy::fields_of(memory_.get()).data, bytes_);
  }

 private:
  const void* data_;  // C's array
  Object memory_;     // the copy
  Object object_;     // what Python gets: a view of the copy, which cannot be resized
  int64_t bytes_ = 0;
};

}  // namespace cwrap
