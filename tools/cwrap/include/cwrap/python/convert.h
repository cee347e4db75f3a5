// `convert` and `copy`: the only ways in which an array argument is ever copied.
#pragma once
#include "outputs.h"

namespace CWRAP_HIDDEN cwrap {

// A list, tuple or range; below the top, an array may stand for a row.
inline bool is_list(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object) || PyRange_Check(object); }
inline bool is_row(PyObject* object) {
  return is_list(object) || (numpy::is_array(object) && numpy::fields_of(object).ndim > 0);
}

// Sub-byte arrays take integers of any width, since each element is range-checked.
inline bool converts(Element from, Element to) {
  return to.bits ? from.kind() <= Kind::signed_integer : casts_safely(from, to);
}

// The shape that the first items give; fill_from_list holds the rest to it.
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

inline void fill_from_array(const Frame& frame, const Array& from, Element type, const Array& to, const char* what) {
  if (from.element.dtype == type.dtype && !type.bits && !from.swapped) return copy_elements(from, to);
  auto cast = [&](int64_t source, int64_t target) {
    Number number = load_number(from, from.data + source);
    if (type.bits && (number.real < double(type.lowest()) || number.real > double(type.highest())))
      frame.fail_range(what, type, Text().add("%.0f", number.real).c_str());
    store_number(type, to.data, target, number);
  };
  if (from.size()) walk({from.shape, from.ndim}, from.stride, to.stride, 0, 0, cast);
}

inline bool usable_as_it_is(Array array, ArraySpec spec) {
  return !(spec.flags & Copy) && has_dtype(array, spec) && !array.swapped && is_aligned(array) &&
         array.conform(spec.layout);
}

// With `returned`, the copy is a Python array; otherwise it is memory that the call holds.
CWRAP_SHARED void convert_array(Frame& frame, int index, ArraySpec spec, Array& array, Returned* returned = nullptr) {
  PyObject* object = frame.object(index);
  const bool from_list = is_list(object), as_bytes = spec.element.dtype == DType::bytes;
  Array source;
  if (from_list) {
    measure_list(frame, index, object, source);
    if (source.size() == 0)  // [] stands for an empty array of any rank
      while (source.ndim < fixed_dimensions(spec.rank)) source.shape[source.ndim++] = 0;
  } else {
    Producer producer = describe_array(frame, index, object, source);
    if (producer == Producer::none) fail_dtype(frame, index, object, spec, nullptr);
    if (!has_dtype(source, spec) && !converts(source.element, spec.element))
      fail_dtype(frame, index, object, spec, &source);
    note_producer(frame, index, producer);
    if (!source.data || (!as_bytes && usable_as_it_is(source, spec))) {
      if (has_dtype(source, spec) && !(spec.flags & Copy)) return accept(frame, index, spec, array = source);
      if (source.size()) frame.fail("ValueError", "%s must have data, got an array without memory", frame.name(index));
    }
  }

  // Bytes, packed or not, are copied as they stand and reinterpreted afterwards.
  ArraySpec stored = spec;
  const bool raw = !from_list && has_dtype(source, spec);
  if (raw) stored.element.bits = 0;
  int64_t total_bytes = source.size() * source.itemsize;
  Shape shape = raw && as_bytes ? Shape{&total_bytes, 1} : Shape{source.shape, source.ndim};
  if (!(raw && as_bytes)) check_rank(frame, index, spec, source);
  if (returned) returned->object = allocate_array(frame, index, stored, {}, shape, array);
  else frame.allocate_scratch(index, stored, {}, shape, array);

  Text what;
  what << "each element of " << frame.name(index);
  if (from_list) {
    fill_from_list(frame, index, object, as_bytes ? Element{DType::uint8} : spec.element, array, what.c_str());
  } else if (as_bytes) {
    Array dense = source;
    dense.data = array.data, dense.set_dense_strides(1);
    copy_elements(source, dense);
  } else {
    fill_from_array(frame, source, stored.element, array, what.c_str());
  }
  if (raw && spec.element.bits) count_packed(frame, index, spec.element.bits, array);
}

// A list suits a dtype as its items do; it is `promoted` where they lose nothing.
CWRAP_SHARED Match match_list(PyObject* item, Element type, int depth = 0) {
  if (!is_row(item)) {
    DType own;
    Match match = match_number(item, type);
    if (match < Match::promoted) return match;
    kind_of(item, own);
    return match == Match::exact || casts_safely({own == DType::other ? DType::int64 : own}, type) ? Match::promoted
                                                                                                   : Match::by_value;
  }
  Match worst = depth < kMaxRank ? Match::promoted : Match::none;
  for (Py_ssize_t i = 0; worst != Match::none && i < PySequence_Size(item); i++) {
    Match match = match_list(Object(PySequence_GetItem(item, i)).get(), type, depth + 1);
    if (match < worst) worst = match;
  }
  return worst;
}

}  // namespace cwrap
