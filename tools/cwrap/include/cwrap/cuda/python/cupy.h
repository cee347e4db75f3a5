// CuPy's arrays, streams and memory. CuPy is reached through Python, never linked.
#pragma once
#include "../../python/arrays/inputs.h"

namespace CWRAP_HIDDEN cwrap {
namespace cupy {

inline PyTypeObject* array_type;  // null until CuPy has been met
inline PyObject *get_current_stream, *export_name, *export_keywords, *no_ordering, *version, *ptr_name, *dtype_name,
    *data_name;

CWRAP_COLD bool load() {
  PyObject* module = loaded_module("cupy");
  Object type = module ? optional_attribute(module, "ndarray") : Object();
  if (!type || !PyType_Check(type.get())) return false;
  auto interned = [](const char* text) { return Object(PyUnicode_InternFromString(text)).release(); };
  get_current_stream = attribute(Object(PyImport_ImportModule("cupy.cuda")).get(), "get_current_stream").release();
  export_name = interned("__dlpack__");
  export_keywords = tuple({interned("stream"), interned("max_version")});
  no_ordering = Object(PyLong_FromLong(dlpack::Request::kNoOrdering)).release();
  version = Object(Py_BuildValue("(ii)", 1, 0)).release();
  ptr_name = interned("ptr");
  data_name = interned("data");
  dtype_name = interned("dtype");
  array_type = as_type(type.release());
  return true;
}

inline bool is_array(PyObject* object) { return (array_type || load()) && PyObject_TypeCheck(object, array_type); }

inline Element element_of(PyObject* array) {
  Object dtype = PyObject_GetAttr(array, dtype_name);
  if (!numpy::is_descr(dtype.get())) return {DType::other};
  return numpy::element_of(reinterpret_cast<numpy::Descr*>(dtype.get()));
}

// Calls `__dlpack__`. It asks for no ordering of streams, since the call runs on CuPy's own.
inline PyObject* export_capsule(PyObject* array) {
#ifdef Py_LIMITED_API
  Object keywords = Py_BuildValue("{sOsO}", "stream", no_ordering, "max_version", version);
  return PyObject_Call(Object(PyObject_GetAttr(array, export_name)).get(), Object(PyTuple_New(0)).get(),
                       keywords.get());
#else
  PyObject* arguments[] = {array, no_ordering, version};
  return PyObject_VectorcallMethod(export_name, arguments, 1, export_keywords);
#endif
}

// Describes the array through DLPack. It returns false if this CuPy is too old for DLPack 1.x, or the dtype has no
// place in it. A CuPy array keeps its memory for life, so the capsule need not be held.
inline bool describe(const Frame& frame, int index, PyObject* object, Array& array) {
  PyObject* exported = export_capsule(object);
  if (!exported) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) throw_python_error();
    PyErr_Clear();
    return false;
  }
  Object capsule = exported;
  auto* versioned = static_cast<dlpack::Versioned*>(PyCapsule_GetPointer(exported, "dltensor_versioned"));
  if (!versioned) dlpack::fail_export(frame, index, Device::cuda);
  dlpack::describe(frame, index, *versioned, Device::cuda, array);
  return true;
}

// The `ptr` of a stream or of a piece of memory.
inline void* address_of(const Object& object) {
  void* address = PyLong_AsVoidPtr(Object(PyObject_GetAttr(object.get(), ptr_name)).get());
  if (!address && PyErr_Occurred()) throw_python_error();
  return address;
}

// CuPy's current stream on the current device.
inline void* current_stream() { return address_of(PyObject_CallNoArgs(get_current_stream)); }

inline void* data_of(PyObject* array) { return address_of(PyObject_GetAttr(array, data_name)); }

// A new array on the current device.
inline Object allocate(const Array& planned, bool fortran) {
  DType dtype = planned.element.dtype;
  numpy::Descr* descr = numpy::descrs[int(dtype)] ? numpy::descrs[int(dtype)] : numpy::import_descr(dtype);
  Object shape = integer_tuple(planned.shape, planned.ndim);
  auto* type = reinterpret_cast<PyObject*>(array_type);
  if (!fortran) return PyObject_CallFunctionObjArgs(type, shape.get(), descr, nullptr);
  return PyObject_Call(type, Object(PyTuple_Pack(2, shape.get(), descr)).get(),
                       Object(Py_BuildValue("{ss}", "order", "F")).get());
}

// The same for planned strides in any order: an array in C order, with its axes put back in their places.
CWRAP_SHARED Object allocate_transposed(const Array& planned) {
  const AxisOrder order = AxisOrder::of(planned);
  if (!order.ndim) return allocate(planned, false);
  Array sorted = planned;
  int64_t places[kMaxRank];
  for (int depth = 0; depth < order.ndim; depth++) {
    sorted.shape[depth] = planned.shape[order.axes[depth]];
    places[order.axes[depth]] = depth;
  }
  return PyObject_CallMethod(allocate(sorted, false).get(), "transpose", "(O)",
                             integer_tuple(places, order.ndim).get());
}

}  // namespace cupy
}  // namespace cwrap
