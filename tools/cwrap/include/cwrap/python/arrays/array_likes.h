// Objects that NumPy can make an array of, though they export no memory themselves, such as a pandas Series, a PIL
// image or a deque. Only an argument that may be copied takes them.
#pragma once
#include "labels.h"
#include "producers.h"

namespace CWRAP_HIDDEN cwrap {

CWRAP_COLD bool is_array_like(PyObject* object) {
  if (PyUnicode_Check(object) || PyType_Check(object)) return false;
  if (PySequence_Check(object)) return true;
  for (PyObject* owner : {type_of(object), object})  // the type first, since a property may make a copy
    for (const char* name : {"__array__", "__array_interface__", "__array_struct__"})
      if (optional_attribute(owner, name)) return true;
  return false;
}

// Arrow has DLPack, but refuses it for bools and for missing values.
inline bool is_from_arrow(PyObject* object) {
  return !numpy::is_array(object) && loaded_module("pyarrow") && optional_attribute(object, "null_count");
}

// Does what describe_array() does, but also takes an array-like. `object` then becomes the array that NumPy made of it.
CWRAP_SHARED Producer describe_array_like(Frame& frame, int index, PyObject*& object, Array& array) {
  Producer producer = is_from_arrow(object) ? Producer::none : describe_array(frame, index, object, array);
  if (producer != Producer::none || !is_array_like(object)) return producer;
  expect_aligned_labels(frame, index);
  object = frame.keep(index, call_one(numpy::function("asarray").get(), object));
  return describe_array(frame, index, object, array);
}

// The element type that NumPy would give the object, or `other` if it is not like an array of numbers. If the object
// has a `dtype`, this makes no array.
CWRAP_COLD Element element_of_array_like(PyObject* object) {
  if (!is_array_like(object)) return {DType::other};
  Object dtype = optional_attribute(object, "dtype");
  if (!dtype || !numpy::is_descr(dtype.get()))
    dtype = attribute(Object(call_one(numpy::function("asarray").get(), object)).get(), "dtype");
  return numpy::element_of(reinterpret_cast<numpy::Descr*>(dtype.get()));
}

}  // namespace cwrap
