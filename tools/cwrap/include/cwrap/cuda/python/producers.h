// Describes an array on a GPU, whoever made it. This needs no CUDA, so a module that was built without has it too.
#pragma once
#include "cupy.h"
#include "interface.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

enum class Library : uint8_t { none, torch, cupy, other };

inline Library library_of(PyObject* object) {
  if (Py_TYPE(object) == tensors::tensor_type) return Library::torch;
  if (Py_TYPE(object) == cupy::array_type) return Library::cupy;
  return tensors::is_tensor(object) ? Library::torch : cupy::is_array(object) ? Library::cupy : Library::other;
}

// "numba" for numba.cuda.DeviceNDArray.
CWRAP_SHARED Text library_name(PyObject* object) {
  if (Library library = library_of(object); library != Library::other)
    return Text() << (library == Library::torch ? "PyTorch" : "CuPy");
  Text module = python_text("%S", attribute(type_of(object), "__module__").get());
  return Text().add("%.*s", int(strcspn(module.c_str(), ".")), module.c_str());
}

// What `__dlpack_device__` says, or zero if the object does not say.
inline int dlpack_device_type(PyObject* object) {
  Object method = optional_attribute(object, "__dlpack_device__");
  PyObject* answer = method ? PyObject_CallNoArgs(method.get()) : nullptr;
  int type = 0, number;
  if (answer) PyArg_ParseTuple(Object(answer).get(), "ii", &type, &number);
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) throw_python_error();
  PyErr_Clear();  // reading the array says what is wrong with it
  return type;
}

CWRAP_SHARED bool is_on_gpu(PyObject* object) {
  if (Py_TYPE(object) == numpy::array_type) return false;
  Library library = library_of(object);
  if (library == Library::torch) return is_true(attribute(object, "is_cuda"));
  if (library == Library::cupy) return true;
  // JAX has the interface for pinned memory too. Numba's managed arrays inherit NumPy's answer.
  int type = numpy::is_array(object) ? 0 : dlpack_device_type(object);
  return type ? dlpack::is_on(Device::cuda, type) : bool(ArrayInterface(object));
}

// The stream on which an array's producer works, if it tells.
struct OwnStream {
  bool is_known = false;
  void* handle = nullptr;
};

// Describes an array of neither PyTorch nor CuPy. If its producer names no stream of its own, it is asked to make
// `stream` wait for the array.
CWRAP_SHARED OwnStream describe_other(Frame& frame, int index, PyObject* object, void* stream, Array& array) {
  constexpr intptr_t legacy_default = 1;  // DLPack's name for stream 0
  dlpack::Request request{Device::cuda, stream ? intptr_t(stream) : legacy_default};
  if (const dlpack::ExchangeApi* api = dlpack::exchange_api(type_of(object))) {
    OwnStream own{true};
    dlpack::read(frame, index, object, array, request);
    if (api->current_stream(dlpack::kCuda, array.gpu, &own.handle) != 0) throw_python_error();
    return own;
  }
  ArrayInterface interface(object);
  // JAX names no stream there, and would hand over memory that it has yet to write.
  bool prefers_dlpack =
      !interface || (!interface.has_stream() && dlpack::is_on(Device::cuda, dlpack_device_type(object)));
  if (prefers_dlpack && dlpack::read(frame, index, object, array, request)) {
    // A legacy capsule, such as Warp's, cannot say that writing is allowed.
    if (array.readonly && interface && interface.allows_writes_at(array.data)) array.readonly = false;
    return {};
  }
  if (!interface) frame.fail_type(index, "an array on a GPU", object);
  interface.describe(frame, index, array);
  return {true, interface.has_stream() ? interface.stream(frame, index) : nullptr};  // Numba's default one is None
}

// The element type of an object for which is_on_gpu() is true.
CWRAP_SHARED Element element_on_gpu(Frame& frame, int index, PyObject* object) {
  Library library = library_of(object);
  if (library == Library::cupy) return cupy::element_of(object);
  Array array;
  if (library == Library::torch) tensors::describe(frame, index, object, array, Device::cuda);
  else describe_other(frame, index, object, nullptr, array);
  return array.element;
}

}  // namespace cuda
}  // namespace cwrap
