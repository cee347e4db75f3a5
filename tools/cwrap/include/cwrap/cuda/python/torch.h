// PyTorch's streams and memory on a GPU, for the targets whose wrappers see Python objects.
#pragma once
#include "../../python/tensors.h"

namespace CWRAP_HIDDEN cwrap {
namespace tensors {

CWRAP_COLD Object torch_attribute(const char* name) {
  return attribute(Object(PyImport_ImportModule("torch")).get(), name);
}

inline bool has_started_cuda() {
  return (tensor_type || load()) &&
         is_true(PyObject_CallMethod(torch_attribute("cuda").get(), "is_initialized", nullptr));
}

// PyTorch makes a device current only once it has work for it, so CUDA may name another.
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

// The address of a new tensor.
inline char* data_of(const Frame& frame, int index, PyObject* tensor, bool is_empty) {
  dlpack::Tensor borrowed{};
  if (!exchange || !exchange->export_borrowed) {
    borrowed.data =
        static_cast<char*>(PyLong_AsVoidPtr(Object(PyObject_CallMethod(tensor, "data_ptr", nullptr)).get()));
  } else if (exchange->export_borrowed(tensor, &borrowed) != 0) {
    dlpack::fail_export(frame, index, Device::cuda);
  }
  if (!borrowed.data && !is_empty)
    frame.fail("ValueError", "PyTorch gave %s no memory; is a fake tensor mode on?", frame.name(index));
  return borrowed.data ? borrowed.data + borrowed.byte_offset : nullptr;
}

// Whether torch.empty_like, which is the quickest way, would give the planned array.
inline bool is_laid_out_as(PyObject* tensor, const Array& planned) {
  dlpack::Tensor own;
  if (Py_TYPE(tensor) != tensor_type || !exchange || !exchange->export_borrowed) return false;
  if (exchange->export_borrowed(tensor, &own) != 0) throw_python_error();
  size_t bytes = planned.ndim * sizeof(int64_t);
  return own.ndim == planned.ndim && own.ndim && own.strides &&
         dlpack::element_of(own, 0).dtype == planned.element.dtype && !memcmp(own.shape, planned.shape, bytes) &&
         !memcmp(own.strides, planned.stride, bytes);
}

// On the device of `other`. The exchange API's own allocator would make a tensor that ignores record_stream.
CWRAP_SHARED Object allocate_beside(PyObject* other, const Array& planned) {
  static PyObject *empty_like, *method_name, *keywords[kDTypeCount];
  if (is_laid_out_as(other, planned)) {
    if (!empty_like) empty_like = torch_attribute("empty_like").release();
    return call_one(empty_like, other);
  }
  if (!method_name) method_name = Object(PyUnicode_InternFromString("new_empty_strided")).release();
  PyObject*& dtype = keywords[int(planned.element.dtype)];
  if (!dtype)
    dtype = Object(Py_BuildValue("{sO}", "dtype", torch_attribute(info(planned.element.dtype).name).get())).release();
  Object sizes = tuple({integer_tuple(planned.shape, planned.ndim), integer_tuple(planned.stride, planned.ndim)});
  return PyObject_Call(Object(PyObject_GetAttr(other, method_name)).get(), sizes.get(), dtype);
}

inline void copy(PyObject* to, PyObject* from) {
  Object(PyObject_CallMethod(to, "copy_", "(O)", Object(PyObject_CallMethod(from, "detach", nullptr)).get()));
}

}  // namespace tensors
}  // namespace cwrap
