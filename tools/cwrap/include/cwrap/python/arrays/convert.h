// `convert` and `copy` for Python objects. These keys are the only ways in which an array argument is ever copied.
//
// This file finds out what the argument is, and fills a copy from nested lists. arrays/copy_in.h copies from one array
// to another, on every target.
#pragma once
#include "array_likes.h"
#include "outputs.h"

namespace CWRAP_HIDDEN cwrap {

// Whether it is a list, a tuple or a range.
inline bool is_list(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object) || PyRange_Check(object); }
// Whether it may be a row inside a list, where a NumPy array will do too.
inline bool is_row(PyObject* object) {
  return is_list(object) || (numpy::is_array(object) && numpy::fields_of(object).ndim > 0);
}

// Sets the shape of `array` from the first item at each depth. fill_from_list() checks the other items against it.
inline void measure_list(const Frame& frame, int index, PyObject* list, Array& array) {
  for (Object item = Object::borrow(list); is_row(item.get()); item = PySequence_GetItem(item.get(), 0)) {
    if (array.ndim == kMaxRank) frame.fail("ValueError", "%s is nested more than %d deep", frame.name(index), kMaxRank);
    Py_ssize_t length = PySequence_Size(item.get());
    if (length < 0) throw_python_error();
    if ((array.shape[array.ndim++] = length) == 0) break;
  }
}

CWRAP_SHARED void fill_from_list(const Frame& frame, int index, PyObject* item, Element type, const Array& to,
                                 const char* what, int axis = 0, int64_t offset = 0) {
  bool row = is_row(item);
  if (row != (axis < to.ndim) || (row && PySequence_Size(item) != to.shape[axis]))
    frame.fail("ValueError", "%s must have rows of equal length, got a ragged list", frame.name(index));
  if (!row) return store_number(type, to.data, offset, read_number(frame, what, item, type));
  for (int64_t i = 0; i < to.shape[axis]; i++)
    fill_from_list(frame, index, Object(PySequence_GetItem(item, i)).get(), type, to, what, axis + 1,
                   offset + i * to.stride[axis]);
}

// An object that describe_array() can read. JAX hands its sub-byte arrays only to NumPy, so those go through
// `__array__`.
inline PyObject* readable_array(Frame& frame, int index, PyObject* object) {
  Object dtype = numpy::is_array(object) ? Object() : optional_attribute(object, "dtype");
  bool is_numpy_dtype = dtype && numpy::is_descr(dtype.get());
  if (!is_numpy_dtype || !numpy::element_of(reinterpret_cast<numpy::Descr*>(dtype.get())).bits) return object;
  return frame.keep(index, PyObject_CallMethod(object, "__array__", nullptr));
}

// Makes `array` describe the argument itself if that suits `spec`, and otherwise a copy. With `returned`, the copy is a
// Python array; without, it is memory that the call holds.
CWRAP_SHARED void convert_array(Frame& frame, int index, ArraySpec spec, CastRow cast, Array& array,
                                Returned* returned = nullptr) {
  auto allocate = [&](ArraySpec stored, Shape shape) {
    if (returned) returned->object = allocate_array(frame, index, stored, {}, shape, array);
    else frame.allocate_scratch(index, stored, {}, shape, array);
  };
  PyObject* object = frame.object(index);
  Array source;
  if (!spec.casts()) {
    Producer producer = describe_array(frame, index, object, source);
    if (producer == Producer::none) fail_dtype(frame, index, object, spec, nullptr);
    if (!has_dtype(source.element, spec)) fail_dtype(frame, index, object, spec, &source);
    note_producer(frame, index, producer);
    return copy_in(frame, index, spec, cast, source, array, allocate);
  }
  if (!is_list(object)) {
    if (spec.element.bits) object = readable_array(frame, index, object);
    if (Producer producer = describe_array_like(frame, index, object, source); producer != Producer::none) {
      if (match_array(source.element, spec) == Match::none) fail_dtype(frame, index, object, spec, &source);
      note_producer(frame, index, producer);
      return copy_in(frame, index, spec, cast, source, array, allocate);
    }
    if (spec.element.dtype == DType::bytes || !is_number(object)) fail_dtype(frame, index, object, spec, nullptr);
  }
  measure_list(frame, index, object, source);
  if (source.size() == 0)  // [] stands for an empty array of any rank
    while (unsigned(source.ndim) < unsigned(fixed_dimensions(spec.rank))) source.shape[source.ndim++] = 0;
  check_rank(frame, index, spec, source);
  allocate(spec, {source.shape, source.ndim});
  Element type = spec.element.dtype == DType::bytes ? Element{DType::uint8} : spec.element;
  fill_from_list(frame, index, object, type, array, element_name(frame, index).c_str());
}

// False unless the argument is an array whose owner expects writes to it.
CWRAP_SHARED bool describe_writable(Frame& frame, int index, Array& array) {
  PyObject* object = frame.object(index);
  if (is_list(object) || is_from_arrow(object)) return false;
  if (numpy::is_array(object) && numpy::fields_of(object).flags & numpy::kWarnOnWrite) return false;
  return describe_array(frame, index, object, array) != Producer::none && !array.readonly;
}

// For `copy: if_needed`: reads the caller's own array, if the kernel can write to it as it is.
CWRAP_SHARED bool share_array(Frame& frame, int index, ArraySpec spec, Array& array, Returned& returned) {
  Array source;
  if (!describe_writable(frame, index, source) || !can_be_written(source, spec)) return false;
  read_array(frame, index, frame.object(index), spec, array);
  returned = {Object::borrow(frame.object(index)), spec.device, true};
  return true;
}

// Rates a number, or anything else that is neither an array nor a list, for an array that converts.
CWRAP_COLD Match match_array_like(PyObject* object, ArraySpec spec) {
  GivenNumber number{};
  number.kind = kind_of(object, number.dtype);
  if (number.kind == Kind::other) {
    Element element = element_of_array_like(object);
    return element.kind() == Kind::other ? Match::none : as_array_like(match_array(element, spec));
  }
  if (spec.element.dtype == DType::bytes) return Match::none;
  return as_array_like(numpy::is_scalar(object) ? match_array({number.dtype}, spec)
                                                : match_numbers(number.kind, spec.element));
}

// A list suits a dtype as its worst item does.
CWRAP_SHARED Match match_list(PyObject* item, Element type, int depth = 0) {
  if (!is_row(item)) return match_object(item, type, match_item);
  Match worst = depth < kMaxRank ? Match::promoted : Match::none;
  for (Py_ssize_t i = 0; worst != Match::none && i < PySequence_Size(item); i++) {
    Match match = match_list(Object(PySequence_GetItem(item, i)).get(), type, depth + 1);
    if (match < worst) worst = match;
  }
  return worst;
}

}  // namespace cwrap
