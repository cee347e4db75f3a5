// What NumPy can make an array of, though it exports no memory: a pandas Series, a PIL image, a deque.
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

// As describe_array, but `object` may become the array that NumPy makes of it.
CWRAP_SHARED Producer describe_array_like(Frame& frame, int index, PyObject*& object, Array& array) {
  Producer producer = is_from_arrow(object) ? Producer::none : describe_array(frame, index, object, array);
  if (producer != Producer::none || !is_array_like(object)) return producer;
  expect_aligned_labels(frame, index);
  object = frame.keep(index, call_one(numpy::function("asarray").get(), object));
  return describe_array(frame, index, object, array);
}

// Without making the array, where the object can tell. `other` if it is not like an array of numbers.
CWRAP_COLD Element element_of_array_like(PyObject* object) {
  if (!is_array_like(object)) return {DType::other};
  Object dtype = optional_attribute(object, "dtype");
  if (!dtype || !numpy::is_descr(dtype.get()))
    dtype = attribute(Object(call_one(numpy::function("asarray").get(), object)).get(), "dtype");
  return numpy::element_of(reinterpret_cast<numpy::Descr*>(dtype.get()));
}

}  // namespace cwrap
