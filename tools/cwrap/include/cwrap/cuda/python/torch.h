// PyTorch's streams and memory on a GPU, for the targets whose wrappers see Python objects.
#pragma once
#include "../../python/arrays/new_tensors.h"

namespace CWRAP_HIDDEN cwrap {
namespace tensors {

inline bool has_started_cuda() {
  return (tensor_type || load()) &&
         is_true(PyObject_CallMethod(torch_attribute("cuda").get(), "is_initialized", nullptr));
}

// Whether PyTorch has been imported, and has a GPU.
inline bool can_use_cuda() {
  if (has_started_cuda()) return true;
  return tensor_type && is_true(PyObject_CallMethod(torch_attribute("cuda").get(), "is_available", nullptr));
}

// PyTorch's current device. It makes a device current in CUDA only once it has work for it, so CUDA may name another.
inline int current_gpu() {
  return int(
      PyLong_AsLong(Object(PyObject_CallMethod(torch_attribute("cuda").get(), "current_device", nullptr)).get()));
}

inline void* current_stream(int gpu) {
  void* stream = nullptr;
  if (CWRAP_LIKELY(exchange)) {
    if (exchange->current_stream(dlpack::kCuda, gpu, &stream) != 0) throw_python_error();
    return stream;
  }
  Object current = PyObject_CallMethod(torch_attribute("cuda").get(), "current_stream", "i", gpu);
  stream = PyLong_AsVoidPtr(attribute(current.get(), "cuda_stream").get());
  if (PyErr_Occurred()) throw_python_error();
  return stream;
}

// Whether torch.empty_like would give the planned array.
inline bool is_laid_out_as(PyObject* tensor, const Array& planned) {
  dlpack::Tensor own;
  if (Py_TYPE(tensor) != tensor_type || !exchange || !exchange->export_borrowed) return false;
  if (exchange->export_borrowed(tensor, &own) != 0) throw_python_error();
  size_t bytes = planned.ndim * sizeof(int64_t);
  return own.ndim == planned.ndim && own.ndim && own.strides &&
         dlpack::element_of(own, 0).dtype == planned.element.dtype && !memcmp(own.shape, planned.shape, bytes) &&
         !memcmp(own.strides, planned.stride, bytes);
}

// A new tensor on the device of `other`. The exchange API's own allocator would make one that ignores record_stream.
CWRAP_SHARED Object allocate_beside(PyObject* other, const Array& planned) {
  static PyObject *method_name, *keywords[kDTypeCount];
  if (is_laid_out_as(other, planned)) return allocate_like(other);
  if (!method_name) method_name = Object(PyUnicode_InternFromString("new_empty_strided")).release();
  PyObject*& dtype = keywords[int(planned.element.dtype)];
  if (!dtype)
    dtype = Object(Py_BuildValue("{sO}", "dtype", torch_attribute(info(planned.element.dtype).name).get())).release();
  Object sizes = tuple({integer_tuple(planned.shape, planned.ndim), integer_tuple(planned.stride, planned.ndim)});
  return PyObject_Call(Object(PyObject_GetAttr(other, method_name)).get(), sizes.get(), dtype);
}

// A new tensor, for a call that has none to allocate beside.
CWRAP_SHARED Object allocate_on(int gpu, const Array& planned) {
  Object dtype = torch_attribute(info(planned.element.dtype).name);
  Object device = PyObject_CallFunction(torch_attribute("device").get(), "si", "cuda", gpu);
  Object options = Py_BuildValue("{sOsO}", "dtype", dtype.get(), "device", device.get());
  Object sizes = tuple({integer_tuple(planned.shape, planned.ndim), integer_tuple(planned.stride, planned.ndim)});
  return PyObject_Call(torch_attribute("empty_strided").get(), sizes.get(), options.get());
}

inline void copy(PyObject* to, PyObject* from) {
  Object(PyObject_CallMethod(to, "copy_", "(O)", Object(PyObject_CallMethod(from, "detach", nullptr)).get()));
}

}  // namespace tensors
}  // namespace cwrap
