// Allocates outputs as PyTorch tensors, which they are when the call's first array is one. Allocating is most of the
// time of a small call, so an output with the shape and dtype of that first tensor takes the quicker
// `torch.empty_like`.
#pragma once
#include "gradients.h"

namespace CWRAP_HIDDEN cwrap {
namespace tensors {

CWRAP_COLD Object torch_attribute(const char* name) {
  return attribute(Object(PyImport_ImportModule("torch")).get(), name);
}

// Calls `torch.empty_like`, through its C function where that can be had.
inline Object allocate_like(PyObject* other) {
  static PyObject* empty_like;
  if (!empty_like) empty_like = torch_attribute("empty_like").release();
#ifndef Py_LIMITED_API
  if (PyCFunction_CheckExact(empty_like) &&
      (PyCFunction_GET_FLAGS(empty_like) & ~METH_STATIC) == (METH_VARARGS | METH_KEYWORDS)) {
    auto function =
        reinterpret_cast<PyCFunctionWithKeywords>(reinterpret_cast<void (*)()>(PyCFunction_GET_FUNCTION(empty_like)));
    return with_tuple(
        other, [&](PyObject* arguments) { return function(PyCFunction_GET_SELF(empty_like), arguments, nullptr); });
  }
#endif
  return call_one(empty_like, other);
}

// A hash of a dense array's dtype, order and shape, which is called its form.
template <class T, int Rank, Layout Order>
CWRAP_INLINE uint64_t form_of(const int64_t* lengths) {
  uint64_t form = 1 + (int(Traits<T>::element.dtype) << 8 | Rank << 1 | (Order == F_order));
  for (int axis = 0; axis < Rank; axis++) form = (form + lengths[axis]) * 0x9E3779B97F4A7C15u;
  return form;
}

// An output with the form of the first tensor. The result is empty if it turns out to have another, because two forms
// collided or the tensor has changed since it was read.
template <class T, int Rank, Layout Order>
CWRAP_SHARED_TEMPLATE Object allocate_like_first(Frame& frame, const int64_t* lengths, char*& data) {
  expect_constant_inputs(frame);
  Object made = allocate_like(frame.first_tensor);
  dlpack::Tensor own;
  if (Py_TYPE(made.get()) != tensor_type) return {};
  if (exchange->export_borrowed(made.get(), &own) != 0) throw_python_error();
  if (!dlpack::is_dense<T, Rank>(own, Order == F_order) || memcmp(own.shape, lengths, Rank * sizeof *lengths))
    return {};
  data = own.data;
  return made;
}

inline void zero(PyObject* tensor, char* data, int64_t bytes) {
  if (bytes >= 1 << 16) Object(PyObject_CallMethod(tensor, "zero_", nullptr));  // on many threads
  else if (bytes) memset(data, 0, bytes);
}

// A new tensor on the CPU. The exchange API's own allocator would make one that cannot be resized.
CWRAP_SHARED Object allocate(const Array& planned) {
  static PyObject *empty_strided, *keywords[kDTypeCount];
  PyObject*& options = keywords[int(planned.element.dtype)];
  if (CWRAP_UNLIKELY(!options)) {
    if (!empty_strided) empty_strided = torch_attribute("empty_strided").release();
    Object cpu = PyObject_CallFunction(torch_attribute("device").get(), "s", "cpu");
    Object dtype = torch_attribute(info(planned.element.dtype).name);
    options = Object(Py_BuildValue("{sOsO}", "dtype", dtype.get(), "device", cpu.get())).release();
  }
  Object shape = integer_tuple(planned.shape, planned.ndim);
  Object strides = integer_tuple(planned.stride, planned.ndim);
  return PyObject_Call(empty_strided, Object(PyTuple_Pack(2, shape.get(), strides.get())).get(), options);
}

// The address of a new tensor.
inline char* data_of(const Frame& frame, int index, PyObject* tensor, bool is_empty, Device device) {
  dlpack::Tensor borrowed{};
  if (!exchange || !exchange->export_borrowed) {
    borrowed.data =
        static_cast<char*>(PyLong_AsVoidPtr(Object(PyObject_CallMethod(tensor, "data_ptr", nullptr)).get()));
  } else if (exchange->export_borrowed(tensor, &borrowed) != 0) {
    dlpack::fail_export(frame, index, device);
  }
  if (!borrowed.data && !is_empty)
    frame.fail("ValueError", "PyTorch gave %s no memory; is a fake tensor mode on?", frame.name(index));
  return borrowed.data ? borrowed.data + borrowed.byte_offset : nullptr;
}

constexpr int kOwnAlignment = 64;

// For an alignment beyond PyTorch's own. The result is a view into a longer tensor.
CWRAP_COLD Object allocate_aligned(const Array& planned, int64_t alignment) {
  Array flat = planned;
  flat.ndim = 1;
  flat.shape[0] = planned.size() + alignment / planned.itemsize;
  flat.stride[0] = 1;
  Object memory = allocate(flat);
  long long address = PyLong_AsLongLong(Object(PyObject_CallMethod(memory.get(), "data_ptr", nullptr)).get());
  return PyObject_CallMethod(memory.get(), "as_strided", "OOL", integer_tuple(planned.shape, planned.ndim).get(),
                             integer_tuple(planned.stride, planned.ndim).get(),
                             static_cast<long long>((-address & (alignment - 1)) / planned.itemsize));
}

}  // namespace tensors
}  // namespace cwrap
