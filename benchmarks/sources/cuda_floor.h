// saxpy and scale for PyTorch's tensors, by hand on the C API: every check, a device guard, the caller's stream,
// and no GIL during the launch. Of cwrap it uses only DLPack's structs.
#pragma once
#include <cwrap/python/arrays/dlpack.h>

#include "cuda_kernels.h"

namespace floor_binding {

using cwrap::dlpack::Tensor;

inline PyObject *tensor_type, *is_neg, *requires_grad, *is_grad_enabled, *increment_version, *empty_like;
inline const cwrap::dlpack::ExchangeApi* exchange;

inline void start() {
  PyObject* torch = PyImport_ImportModule("torch");
  tensor_type = PyObject_GetAttrString(torch, "Tensor");
  is_neg = PyObject_GetAttrString(tensor_type, "is_neg");
  requires_grad = PyUnicode_InternFromString("requires_grad");
  is_grad_enabled = PyObject_GetAttrString(torch, "is_grad_enabled");
  increment_version = PyObject_GetAttrString(PyImport_ImportModule("torch.autograd.graph"), "increment_version");
  empty_like = PyObject_GetAttrString(torch, "empty_like");
  exchange = cwrap::dlpack::exchange_api(tensor_type);
}

inline bool refuse(const char* why) {
  if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, why);
  return false;
}

// An error counts as true.
inline bool is_true(PyObject* answer) {
  bool yes = answer != Py_False;
  Py_XDECREF(answer);
  return yes;
}

inline bool read_vector(PyObject* object, Tensor& vector) {
  if (!PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(tensor_type))) return refuse("not a tensor");
  if (is_true(PyObject_CallOneArg(is_neg, object))) return refuse("negated");
  if (exchange->export_borrowed(object, &vector)) return false;
  if (vector.device_type != 2 || vector.code != 2 || vector.bits != 32 || vector.lanes != 1 || vector.ndim != 1)
    return refuse("not a vector of float32 on a GPU");
  if (vector.shape[0] > 1 && vector.strides[0] != 1) return refuse("not contiguous");
  return (uintptr_t(vector.data) % 4 == 0 && (vector.data || !vector.shape[0])) || refuse("not aligned");
}

inline bool launch(decltype(::saxpy)* kernel, double a, const Tensor& x, const Tensor& y) {
  int before = 0;
  void* stream;
  if (exchange->current_stream(2, x.device_id, &stream)) return false;
  cudaError_t status = cudaGetDevice(&before);
  if (!status && before != x.device_id) status = cudaSetDevice(x.device_id);
  if (status) return refuse(cudaGetErrorString(status));
  PyThreadState* thread = PyEval_SaveThread();
  status = kernel(x.shape[0], float(a), reinterpret_cast<float*>(x.data), reinterpret_cast<float*>(y.data),
                  static_cast<cudaStream_t>(stream));
  PyEval_RestoreThread(thread);
  if (before != x.device_id) cudaSetDevice(before);
  return !status || refuse(cudaGetErrorString(status));
}

inline bool add_scaled(PyObject* const* args, Py_ssize_t count) {
  Tensor x, y;
  if (count != 3) return refuse("takes a, x and y");
  double a = PyFloat_AsDouble(args[0]);
  if ((a == -1 && PyErr_Occurred()) || !read_vector(args[1], x) || !read_vector(args[2], y)) return false;
  int64_t bytes = 4 * x.shape[0];
  if (x.device_id != y.device_id || x.shape[0] != y.shape[0]) return refuse("unlike vectors");
  if (x.data < y.data + bytes && y.data < x.data + bytes) return refuse("overlap");
  if (is_true(PyObject_GetAttr(args[2], requires_grad)) && is_true(PyObject_CallNoArgs(is_grad_enabled)))
    return refuse("requires grad");
  PyObject* bumped = PyObject_CallOneArg(increment_version, args[2]);
  Py_XDECREF(bumped);
  return bumped && launch(::saxpy, a, x, y);
}

inline PyObject* saxpy(PyObject*, PyObject* const* args, Py_ssize_t count) {
  return add_scaled(args, count) ? Py_NewRef(Py_None) : nullptr;
}

inline PyObject* scale(PyObject*, PyObject* const* args, Py_ssize_t count) {
  Tensor x, y;
  if (count != 2 && !refuse("takes a and x")) return nullptr;
  double a = PyFloat_AsDouble(args[0]);
  if ((a == -1 && PyErr_Occurred()) || !read_vector(args[1], x)) return nullptr;
  PyObject* result = PyObject_CallOneArg(empty_like, args[1]);
  if (result && (exchange->export_borrowed(result, &y) || !launch(::scale, a, x, y))) Py_CLEAR(result);
  return result;
}

}  // namespace floor_binding
