// The arrays that go back to Python. An output is the caller's own array if `out=` supplies one, and otherwise a new
// NumPy array, tensor or `bytes`. Under `trim`, Python gets only the part that the kernel filled.
#pragma once
#include "inputs.h"

namespace CWRAP_HIDDEN cwrap {

// The Python object behind an output's view.
struct Returned {
  Object object;
  Device device = Device::cpu;
  bool supplied = false;  // it came through `out=`

  PyObject* to_python() { return object.release(); }
};

template <class T, int Rank>
struct Output : View<T, Rank>, Returned {};

// The object that `out=` holds for the output `index`, or null. `out` is the last visible parameter, and the outputs
// have the slots after it.
CWRAP_SHARED PyObject* supplied_output(const Frame& frame, int index) {
  const Parameters& all = frame.signature.parameters();
  int out = all.visible - 1, position = -1, count = 0;
  if (out < 0 || frame.is_none(out)) return nullptr;
  for (int i = all.visible; i < all.count; i++) {
    if (!(all.entries[i].flags & FromOut)) continue;
    if (i == index) position = count;
    count++;
  }
  if (position < 0) return nullptr;  // negative for an input with `default: zeros`
  PyObject* object = frame.object(out);
  if (count == 1 && !PyTuple_Check(object)) return object;
  if (!PyTuple_Check(object) || tuple_size(object) != count)
    frame.fail("TypeError", "out must be a tuple of %d output%s, got %s", count, count == 1 ? "" : "s",
               (PyTuple_Check(object) ? Text().add("%zd", tuple_size(object)) : type_name(object)).c_str());
  return tuple_item(object, position) == Py_None ? nullptr : tuple_item(object, position);
}

// An output whose `condition` is false. An array for it in `out=` would keep its old contents, and pass for a result.
template <class T, int Rank, unsigned Flags = 0>
Output<T, Rank> absent_output(const Frame& frame, int index, const char* condition, Shape = {}) {
  if (supplied_output(frame, index))
    frame.fail("ValueError", "out must have None for %s, which is made only when `%s` holds", frame.name(index),
               condition);
  Output<T, Rank> output;
  output.set_none(index);
  output.object = Object::borrow(Py_None);
  return output;
}

// A new tensor on the CPU, for an array that plan_array() has described. Returns its address.
inline char* allocate_tensor(Frame& frame, int index, ArraySpec spec, const Array& planned, int64_t bytes,
                             Object& made) {
  tensors::expect_constant_inputs(frame);
  made = spec.alignment() > tensors::kOwnAlignment ? tensors::allocate_aligned(planned, spec.alignment())
                                                   : tensors::allocate(planned);
  char* memory = tensors::data_of(frame, index, made.get(), !bytes, Device::cpu);
  if (spec.starts_as_zeros()) tensors::zero(made.get(), memory, bytes);
  return memory;
}

// A new array, whose shape is `batch` and then `rest`. It leaves `array` ready for View::set.
CWRAP_SHARED Object allocate_array(Frame& frame, int index, ArraySpec spec, Shape batch, Shape rest, Array& array) {
  int64_t bytes = plan_array(frame, index, spec, batch, rest, array);
  bool zeroed = spec.starts_as_zeros();
  Object object;
  char* memory;
  if (spec.element.dtype == DType::bytes) {
    object = PyBytes_FromStringAndSize(nullptr, bytes);
    memory = PyBytes_AsString(object.get());
    if (zeroed) memset(memory, 0, bytes);
  } else if (frame.first_tensor) {
    memory = allocate_tensor(frame, index, spec, array, bytes, object);
  } else if (spec.alignment() > numpy::kOwnAlignment) {
    object = numpy::new_aligned_array(Object::borrow(&numpy::descr_of(spec.element.dtype)->ob_base),
                                      {array.shape, array.ndim}, spec.fortran(), zeroed, bytes, spec.alignment());
    memory = numpy::fields_of(object.get()).data;
  } else {
    object = numpy::new_array(spec.element.dtype, array.ndim, array.shape, spec.fortran(), zeroed);
    memory = numpy::fields_of(object.get()).data;
  }
  place_array(spec, rest, memory, array);
  return object;
}

// Whether the lengths differ only by being longer where the declaration says `>=`.
CWRAP_COLD bool is_long_enough(const char* declared, const int64_t* lengths, Shape wanted) {
  int axis = wanted.ndim;
  for (const char* at = declared; *at; at = dimension_end(at)) axis -= at[1] != '.' && at[1] != '*';
  if (memcmp(lengths, wanted.lengths, axis * sizeof(int64_t))) return false;
  for (const char* at = declared; *at; at = dimension_end(at)) {
    if (at[1] == '.' || at[1] == '*') continue;
    if (at[1] == '>' ? lengths[axis] < wanted.lengths[axis] : lengths[axis] != wanted.lengths[axis]) return false;
    axis++;
  }
  return true;
}

CWRAP_SHARED void expect_out_shape(const Frame& frame, int index, const Array& array, Shape wanted) {
  if (array.ndim == wanted.ndim && (!memcmp(array.shape, wanted.lengths, wanted.ndim * sizeof(int64_t)) ||
                                    is_long_enough(frame.parameter(index).shape, array.shape, wanted)))
    return;
  Text shape = tuple_text(wanted.lengths, wanted.ndim);
  if (frame.parameter(index).is_looped())
    frame.fail("ValueError", "out must have shape %s for %s, got %s", shape.c_str(), frame.name(index),
               tuple_text(array.shape, array.ndim).c_str());
  frame.fail_shape(index, {array.shape, array.ndim}, 0, -1, (Text() << ", so out must have shape " << shape).c_str());
}

// Checks that an array from `out=` has the shape that a new one would have.
CWRAP_SHARED void check_supplied(const Frame& frame, int index, ArraySpec spec, Shape batch, Shape rest, Array& array) {
  Array wanted;
  plan_array(frame, index, spec, batch, rest, wanted);
  int64_t last_bytes = wanted.ndim ? wanted.shape[wanted.ndim - 1] : 0;
  place_array(spec, rest, nullptr, wanted);
  if (array.rounded_up && wanted.ndim == 1 &&
      int64_t(cwrap_packed_size(array.shape[0], spec.element.bits)) == last_bytes) {
    array.shape[0] = wanted.shape[0];
    array.rounded_up = false;
  }
  expect_out_shape(frame, index, array, {wanted.shape, wanted.ndim});
}

CWRAP_SHARED void make_output(Frame& frame, int index, ArraySpec spec, Shape batch, Shape rest, Array& array,
                              Returned& returned) {
  if (PyObject* object = supplied_output(frame, index)) {
    read_array(frame, index, object, spec, array);
    check_supplied(frame, index, spec, batch, rest, array);
    returned = {Object::borrow(object), spec.device, true};
  } else {
    returned.object = allocate_array(frame, index, spec, batch, rest, array);
  }
}

// The same for an output with `like`. One from `out=` keeps its own strides.
CWRAP_SHARED void make_output_like(Frame& frame, int index, ArraySpec spec, const AxisOrder& order, Shape batch,
                                   Shape rest, Array& array, Returned& returned) {
  if (supplied_output(frame, index)) return make_output(frame, index, spec, batch, rest, array, returned);
  const int64_t bytes = plan_array(frame, index, spec, batch, rest, array);
  order.impose(spec.layout, array);
  if (frame.first_tensor)
    return place_array(spec, rest, allocate_tensor(frame, index, spec, array, bytes, returned.object), array);
  returned.object = numpy::new_strided_array(array, spec.starts_as_zeros(), spec.alignment());
  place_array(spec, rest, numpy::fields_of(returned.object.get()).data, array);
}

// Zeroes the elements, and leaves any gaps between them alone.
template <class T, int Rank>
CWRAP_SHARED_TEMPLATE void zero_elements(View<T, Rank> view) {
  char* data = static_cast<char*>(static_cast<void*>(view.data));
  constexpr int64_t itemsize = size_of<T>;
  if (view.element.bits || byte_span(view) == view.size * itemsize)
    return void(memset(reinterpret_cast<void*>(lowest_address(view)), 0, byte_span(view)));
  auto zero = [&](int64_t at, int64_t) { memset(data + at * itemsize, 0, itemsize); };
  walk({view.shape, view.ndim}, view.stride, view.stride, 0, 0, zero);
}

// A copy of the first `length` elements of a dense vector that cwrap has made, with the same type and alignment.
CWRAP_SHARED PyObject* copy_vector(PyObject* vector, const void* data, int64_t length, int64_t itemsize,
                                   Element element) {
  constexpr uintptr_t kLargestAlignment = 65536;
  const uintptr_t bits = uintptr_t(data) | kLargestAlignment, alignment = bits & -bits;
  const int64_t bytes = length * itemsize;
  if (numpy::is_array(vector)) {
    const numpy::Fields& fields = numpy::fields_of(vector);
    if (!fields.base)  // else it was aligned within a longer array
      return PyObject_CallMethod(Object(PySequence_GetSlice(vector, 0, length)).get(), "copy", nullptr);
    Object copy = numpy::new_aligned_array(Object::borrow(&fields.descr->ob_base), {&length, 1}, false, false, bytes,
                                           int64_t(alignment));
    memcpy(numpy::fields_of(copy.get()).data, data, bytes);
    return copy.release();
  }
  Object part = PySequence_GetSlice(vector, 0, length);
  if (attribute(vector, "_base").get() == Py_None) return PyObject_CallMethod(part.get(), "clone", nullptr);
  Array planned;
  planned.element = {element.dtype};
  planned.itemsize = 1;
  planned.set_shape(1, &length, nullptr, 1);
  planned.itemsize = itemsize;
  return PyObject_CallMethod(tensors::allocate_aligned(planned, int64_t(alignment)).get(), "copy_", "O", part.get());
}

// Whether a trimmed output should be a copy, because a view would hold on to much unused memory.
inline bool is_worth_copying(int64_t used_bytes, int64_t bytes) {
  constexpr int64_t kLeastWaste = 256;
  return bytes - used_bytes > kLeastWaste && bytes - used_bytes > bytes / 4;
}

// The first `length` elements of a one-dimensional output.
template <class T>
PyObject* trim(Output<T, 1>& output, int64_t length) {
  constexpr Element element = Traits<T>::element;
  if (length == output.size) return output.to_python();
  if (element.bits) length = int64_t(cwrap_packed_size(length, element.bits));
  if constexpr (element.dtype != DType::bytes) {
    // Under `keep_alive`, C may still write to it. `output` keeps the old memory, which another result may point into.
    const bool is_only_ours = !output.supplied && Py_REFCNT(output.object.get()) == 1;
    if (is_only_ours && output.device == Device::cpu && is_worth_copying(length * size_of<T>, byte_span(output)))
      return copy_vector(output.object.get(), output.data, length, size_of<T>, element);
  }
  Object whole = output.to_python();
  if (output.supplied && (element.dtype == DType::bytes || !PyObject_HasAttrString(whole.get(), "dtype"))) {
    whole = PyMemoryView_FromObject(whole.get());  // slicing a bytearray would copy it
    if (element.dtype == DType::bytes) whole = PyObject_CallMethod(whole.get(), "cast", "s", "B");
  }
  return PySequence_GetSlice(whole.get(), 0, length);
}

}  // namespace cwrap
