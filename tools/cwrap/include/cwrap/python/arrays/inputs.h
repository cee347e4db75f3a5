// Reads an array argument that reaches the kernel as it is, without a copy.
//
// A contiguous array takes the quickest of three paths that applies. find_dense() is inline, and accepts a plain NumPy
// array. The template read_dense() accepts a plain tensor. read_array() accepts any array, and is the only one that
// reports what is wrong.
#pragma once
#include "../../arrays/copy_in.h"
#include "producers.h"
#include "../values/scalars.h"

namespace CWRAP_HIDDEN cwrap {

// `array` is null if the object is no array at all.
[[noreturn]] CWRAP_COLD void fail_dtype(const Frame& frame, int index, PyObject* object, ArraySpec spec,
                                        const Array* array) {
  Text expected = expected_array(spec), actual;
  if (!array) frame.fail_type(index, expected.c_str(), object);
  Object dtype = array->element.kind() == Kind::other ? optional_attribute(object, "dtype") : Object();
  actual << (dtype ? python_text("%S", dtype.get()) : array->element.name());
  frame.fail("TypeError", "%s must be %s, got dtype %s", frame.name(index), expected.c_str(), actual.c_str());
}

// Remembers whether the first array that the caller gave is a tensor, because then the outputs are tensors too.
inline void note_producer(Frame& frame, int index, Producer producer, uint64_t form = 0) {
  if (producer != Producer::torch || frame.first_tensor || index >= frame.count) return;  // `out=` has no say
  for (int earlier = 0; earlier < index; earlier++) {
    const Parameter& parameter = frame.parameter(earlier);
    if (parameter.shape && !parameter.is_looped() && !frame.is_none(earlier)) return;
  }
  frame.first_tensor = frame.args[index];
  frame.first_form = form;
}

// Describes the object, checks it against `spec`, and leaves `array` ready for View::set.
CWRAP_SHARED void read_array(Frame& frame, int index, PyObject* object, ArraySpec spec, Array& array) {
  if (spec.flags & Writable) numpy::warn_of_shared_memory(object, frame.name(index));
  Producer producer = describe_array(frame, index, object, array);
  if (producer == Producer::none) fail_dtype(frame, index, object, spec, nullptr);
  if (!has_dtype(array.element, spec)) fail_dtype(frame, index, object, spec, &array);
  accept(frame, index, spec, array);
  if (producer == Producer::torch && spec.flags & Writable) tensors::prepare_write(frame, index, object);
  note_producer(frame, index, producer);
}

// The address and the shape of a dense array of fixed rank. The shape is valid only until the next array is read.
struct Dense {
  char* data;
  const int64_t* shape;
};

CWRAP_SHARED Dense read_dense(Frame& frame, int index, ArraySpec spec) {
  static int64_t shape[kMaxRank];  // guarded by the GIL
  Array array;
  read_array(frame, index, frame.args[index], spec, array);
  for (int axis = 0; axis < array.ndim; axis++) shape[axis] = array.shape[axis];
  return {array.data, shape};
}

// A plain tensor skips the general checks, unless there is something for them to report.
template <class T, int Rank, Layout Order>
CWRAP_SHARED_TEMPLATE Dense read_dense(Frame& frame, int index) {
  dlpack::Tensor tensor;
  if (!std::is_const_v<T> && Py_TYPE(frame.args[index]) == tensors::tensor_type)
    tensors::expect_no_gradient(frame, index, frame.args[index]);
  if (tensors::borrow_plain(frame, index, is_complex<std::remove_const_t<T>>, tensor) &&
      dlpack::is_dense<T, Rank>(tensor, Order == F_order)) {
    note_producer(frame, index, Producer::torch, tensors::form_of<T, Rank, Order>(tensor.shape));
    if (!std::is_const_v<T>) tensors::note_write(frame, index, frame.args[index]);
    return {tensor.data, tensor.shape};
  }
  if (frame.has_unheld_tensors) tensors::hold_unheld_slots(frame, index);
  return read_dense(frame, index, spec_of<T, Rank, Order, 0>);
}

// A plain NumPy array of the right kind needs only a look at its fields.
template <class T, int Rank, Layout Order>
CWRAP_INLINE Dense find_dense(Frame& frame, int index) {
  constexpr int dtype = int(Traits<T>::element.dtype);
  constexpr int needed = numpy::kAligned | (Order == F_order ? numpy::kFContiguous : numpy::kCContiguous) |
                         (std::is_const_v<T> ? 0 : numpy::kWritable);
  constexpr unsigned unwanted = std::is_const_v<T> ? 0 : numpy::kWarnOnWrite;
  PyObject* object = frame.args[index];
  if (CWRAP_LIKELY(object->ob_type == numpy::array_type)) {
    const numpy::Fields& fields = numpy::fields_of(object);
    if (CWRAP_LIKELY(fields.descr == numpy::descrs[dtype] && fields.ndim == Rank &&
                     (fields.flags & (needed | unwanted)) == needed))
      return {fields.data, fields.shape};
  }
  return read_dense<T, Rank, Order>(frame, index);
}

}  // namespace cwrap
