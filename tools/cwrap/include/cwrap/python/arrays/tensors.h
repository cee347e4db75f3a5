// Reads PyTorch tensors. PyTorch is reached through Python and DLPack, and is never linked.
//
// DLPack alone is not enough, for two reasons. A tensor may have a pending negation or conjugation, which DLPack does
// not show. And Python code can give a tensor another storage, and so free the memory that C is using. The call
// therefore holds the storage itself. That takes time, so it is skipped for the signature's UnheldSlots, after which no
// Python code runs until C returns.
#pragma once
#include "dlpack.h"

namespace CWRAP_HIDDEN cwrap {
namespace tensors {

inline PyTypeObject* tensor_type;  // null until PyTorch has been met
inline const dlpack::ExchangeApi* exchange;
inline PyObject *is_neg, *is_conj, *untyped_storage, *is_grad_enabled, *increment_version,
    *requires_grad;  // the last is a descriptor

inline PyObject *forward_ad_globals, *level_name;  // where forward mode keeps its depth

// The private function costs half as much as the public one, which serves if PyTorch no longer has it.
CWRAP_COLD Object find_increment_version(PyObject* torch) {
  Object core = optional_attribute(torch, "_C");
  if (Object own = core ? optional_attribute(core.get(), "_increment_version") : Object()) return own;
  return attribute(Object(PyImport_ImportModule("torch.autograd.graph")).get(), "increment_version");
}

// Looks up what is needed of PyTorch. It returns false if the program has not imported it.
CWRAP_COLD bool load() {
  PyObject* torch = loaded_module("torch");
  Object type = torch ? optional_attribute(torch, "Tensor") : Object();
  if (!type || !PyType_Check(type.get())) return false;
  is_neg = attribute(type.get(), "is_neg").release();
  is_conj = attribute(type.get(), "is_conj").release();
  untyped_storage = attribute(type.get(), "untyped_storage").release();
  is_grad_enabled = attribute(torch, "is_grad_enabled").release();
  increment_version = find_increment_version(torch).release();
  requires_grad = attribute(type.get(), "requires_grad").release();
  Object forward_ad = PyImport_ImportModule("torch.autograd.forward_ad");
  forward_ad_globals = attribute(forward_ad.get(), "__dict__").release();
  level_name = Object(PyUnicode_InternFromString("_current_level")).release();
  exchange = dlpack::exchange_api(type.get());
  tensor_type = as_type(type.release());
  return true;
}

inline bool is_tensor(PyObject* object) { return (tensor_type || load()) && PyObject_TypeCheck(object, tensor_type); }

// Calls an unbound method that takes no arguments.
inline PyObject* call_method(PyObject* method, PyObject* tensor) {
#ifndef Py_LIMITED_API
  if (Py_IS_TYPE(method, &PyMethodDescr_Type)) {  // these run for every tensor, so skip the general call
    PyMethodDef* definition = reinterpret_cast<PyMethodDescrObject*>(method)->d_method;
    if (definition->ml_flags == METH_NOARGS) return definition->ml_meth(tensor, nullptr);
  }
#endif
  return call_one(method, tensor);
}

// Calls a function with one argument, through its C function where that can be had.
inline PyObject* call_directly(PyObject* function, PyObject* argument) {
#ifndef Py_LIMITED_API
  if (PyCFunction_CheckExact(function) && PyCFunction_GET_FLAGS(function) == METH_O)
    return PyCFunction_GET_FUNCTION(function)(PyCFunction_GET_SELF(function), argument);
#endif
  return call_one(function, argument);
}

// Calls `function` with a tuple of `item`. Making one shows in the time of a call, so one is used again.
template <class Function>
inline PyObject* with_tuple(PyObject* item, Function function) {
#if !defined(Py_LIMITED_API) && !defined(Py_GIL_DISABLED) && PY_VERSION_HEX < 0x030E0000  // later ones cache a hash
  static PyObject* spare;
  PyObject* tuple = spare ? spare : PyTuple_New(1);
  if (!tuple) return nullptr;
  if (!spare) PyObject_GC_UnTrack(tuple);  // nobody must find it while it is empty
  spare = nullptr;
  PyTuple_SET_ITEM(tuple, 0, Py_NewRef(item));
  PyObject* result = function(tuple);
  if (Py_REFCNT(tuple) == 1 && !spare) {
    PyTuple_SET_ITEM(tuple, 0, nullptr);
    spare = tuple;
    Py_DECREF(item);
    return result;
  }
#else
  PyObject* tuple = PyTuple_Pack(1, item);
  PyObject* result = tuple ? function(tuple) : nullptr;
#endif
  Py_XDECREF(tuple);
  return result;
}

// Calls a method that returns a bool.
inline bool method_says(PyObject* method, PyObject* tensor) { return is_yes(call_method(method, tensor)); }

// Nearly every tensor of every call needs one of these, so their memory is kept on a free list.
struct HeldForTensor : HeldObject {
#ifndef Py_GIL_DISABLED
  static inline void* spare;
  static void* operator new(size_t size) {
    void* block = spare;
    if (!block) return ::operator new(size);
    spare = *static_cast<void**>(block);
    return block;
  }
  static void operator delete(void* block) {
    *static_cast<void**>(block) = spare;
    spare = block;
  }

  ~HeldForTensor() override {
    if (!object || Py_REFCNT(object.get()) == 1 || !Py_IsInitialized()) return;
    PyObject* shared = object.release();
    Py_DECREF(shared);
  }
#endif
};

// Holding a tensor is not enough: `x.data = y` and `x.set_(y)` give it another storage, and free the first.
struct HeldStorage final : HeldForTensor {
  // `resize_` would move the memory. Only Tensor.numpy() can forbid that, so without NumPy, or on a GPU, it stays
  // allowed.
  void outlast_call() override {
    if (is_true(attribute(object.get(), "is_cuda"))) return;
    if (!is_true(PyObject_CallMethod(object.get(), "resizable", nullptr))) return;
    Object torch = PyImport_ImportModule("torch");
    Object bytes = PyObject_Call(
        attribute(torch.get(), "empty").get(), Object(Py_BuildValue("(i)", 0)).get(),
        Object(Py_BuildValue("{sOss}", "dtype", attribute(torch.get(), "uint8").get(), "device", "cpu")).get());
    Object(PyObject_CallMethod(bytes.get(), "set_", "O", object.get()));
    if (PyObject* array = PyObject_CallMethod(bytes.get(), "numpy", nullptr)) Py_DecRef(array);
    else PyErr_Clear();
  }
};

// Holds the tensor's storage until the call ends. It returns false, with Python's error set, if there is none.
inline bool hold_storage(Frame& frame, int index, PyObject* tensor) {
  PyObject* storage = call_method(untyped_storage, tensor);
  if (!storage) return false;
  HeldStorage& held = frame.hold<HeldStorage>(index);
  held.object = storage;
  held.memory = storage;
  return true;
}

// Whether all the unheld slots hold plain tensors without a pending negation. PyTorch lets other threads run while it
// answers, so all are asked before any is borrowed.
inline bool are_unheld_slots_ordinary([[maybe_unused]] const Frame& frame) {
#ifdef Py_GIL_DISABLED
  return false;
#else
  UnheldSlots unheld = frame.signature.unheld;
  for (int slot = unheld.first; slot <= unheld.last; slot++)
    if (Py_TYPE(frame.args[slot]) != tensor_type || method_says(is_neg, frame.args[slot])) return false;
  return true;
#endif
}

// Holds the storage of the unheld slots before `index`, because Python code may run after all.
CWRAP_COLD void hold_unheld_slots(Frame& frame, int index) {
  frame.has_unheld_tensors = false;
  for (int slot = frame.signature.unheld.first; slot < index; slot++)
    if (!hold_storage(frame, slot, frame.args[slot])) throw_python_error();
}

// The quick way to describe a tensor. It returns false for anything but an ordinary one. The shape and strides in
// `borrowed` last only until Python code next runs.
CWRAP_SHARED bool borrow_plain(Frame& frame, int index, bool is_complex, dlpack::Tensor& borrowed) {
  PyObject* object = frame.args[index];
  if (Py_TYPE(object) != tensor_type || !exchange || !exchange->export_borrowed) return false;
  if (index == frame.signature.unheld.first) frame.has_unheld_tensors = are_unheld_slots_ordinary(frame);
  if (!frame.has_unheld_tensors && (method_says(is_neg, object) || (is_complex && method_says(is_conj, object))))
    return false;
  bool is_safe = frame.has_unheld_tensors || hold_storage(frame, index, object);
  if (is_safe && exchange->export_borrowed(object, &borrowed) == 0) return true;
  PyErr_Clear();
  return false;
}

// The general way to describe a tensor, which raises if it cannot be used.
inline void describe(Frame& frame, int index, PyObject* tensor, Array& array, Device device = Device::cpu) {
  if (exchange && exchange->export_borrowed) {
    dlpack::Tensor borrowed;
    if (!hold_storage(frame, index, tensor) || exchange->export_borrowed(tensor, &borrowed) != 0)
      dlpack::fail_export(frame, index, device);
    dlpack::describe(frame, index, borrowed, 0, device, array);
  } else {  // __dlpack__ refuses a tensor that requires grad
    Object detached = PyObject_CallMethod(tensor, "detach", nullptr);
    dlpack::read(frame, index, detached.get(), array, {device});
    if (!hold_storage(frame, index, detached.get())) dlpack::fail_export(frame, index, device);
    array.readonly = false;
  }
  // DLPack would hand over the stored values, without the pending sign change.
  bool conjugated = array.element.kind() == Kind::complex && method_says(is_conj, tensor);
  if (conjugated || method_says(is_neg, tensor)) {
    const char* bit = conjugated ? "conj" : "neg";
    frame.fail("ValueError", "%s has PyTorch's %s bit set: pass %s.resolve_%s()", frame.name(index), bit,
               frame.name(index), bit);
  }
}

}  // namespace tensors
}  // namespace cwrap
