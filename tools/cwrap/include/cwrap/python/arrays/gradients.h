// Autograd does not see a call that goes through raw pointers. So that it is never misled, a call that returns or
// writes a tensor refuses any input that carries a derivative, and a write bumps the tensor's version.
#pragma once
#include "tensors.h"

namespace CWRAP_HIDDEN cwrap {
namespace tensors {

inline bool needs_gradient(PyObject* tensor) {
#ifndef Py_LIMITED_API
  if (Py_IS_TYPE(requires_grad, &PyGetSetDescr_Type))
    return is_yes(reinterpret_cast<PyGetSetDescrObject*>(requires_grad)->d_getset->get(tensor, nullptr));
#endif
  return is_yes(PyObject_GetAttrString(tensor, "requires_grad"));
}

// Whether forward-mode differentiation may be on. This reads a private name of PyTorch's. If that is gone, the answer
// is yes, and each tensor is asked for its tangent.
inline bool may_be_in_forward_mode() {
  PyObject* level = PyDict_GetItemWithError(forward_ad_globals, level_name);
  int64_t depth = 0;
  return !level || !read_small_int(level, depth) || depth >= 0;
}

CWRAP_COLD bool has_tangent(PyObject* tensor) {
  Object forward_ad = PyImport_ImportModule("torch.autograd.forward_ad");
  Object parts = call_one(attribute(forward_ad.get(), "unpack_dual").get(), tensor);
  return attribute(parts.get(), "tangent").get() != Py_None;
}

// Looks through the arguments of one call, and through the lists, structs and rows of numbers among them.
class DerivativeSearch {
 public:
  explicit DerivativeSearch(Frame& frame) : frame_(frame), asks_for_tangents_(may_be_in_forward_mode()) {}

  // Raises if an argument carries a derivative. It searches once a call, however many tensors that makes or writes.
  CWRAP_INLINE void visit_arguments(PyObject* skipped = nullptr) const {
    if (frame_.has_constant_inputs) return;
    for (int index = 0; index < frame_.count; index++)
      if (frame_.args[index] && frame_.args[index] != skipped) visit(index, frame_.args[index]);
    frame_.has_constant_inputs = true;
  }

  CWRAP_INLINE void expect_no_tangent(int index, PyObject* tensor, int depth = 0) const {
    if (CWRAP_UNLIKELY(asks_for_tangents_) && has_tangent(tensor))
      frame_.fail("ValueError", "%s %shas a forward-mode tangent, which this call would lose: detach() it",
                  frame_.name(index), depth ? "holds a tensor that " : "");
  }

 private:
  // It returns false, which ends the search, once it is deeper than any array can be, as in a list that holds itself.
  CWRAP_INLINE bool visit(int index, PyObject* object, int depth = 0) const {
    if (Py_TYPE(object) != tensor_type) return visit_other(index, object, depth);
    expect_constant(index, object, depth);
    return true;
  }

  CWRAP_INLINE void expect_constant(int index, PyObject* tensor, int depth) const {
    if (CWRAP_UNLIKELY(needs_gradient(tensor)) && is_yes(PyObject_CallNoArgs(is_grad_enabled)))
      frame_.fail("ValueError",
                  "%s %srequires grad, but this module records no gradient: detach() it, use torch.no_grad(), or "
                  "build for the torch target. If no result has a gradient, declare `differentiable: false` on each",
                  frame_.name(index), depth ? "holds a tensor that " : "");
    expect_no_tangent(index, tensor, depth);
  }

  CWRAP_SHARED bool visit_other(int index, PyObject* object, int depth) const {
    if (PyFloat_CheckExact(object) || PyLong_CheckExact(object)) return true;
    if (PyObject_TypeCheck(object, tensor_type)) {
      expect_constant(index, object, depth);
      return true;
    }
    if (!PyList_Check(object) && !PyTuple_Check(object) && !PyDict_Check(object)) return true;
    if (depth > kMaxRank) return false;
    // A copy, since a subclass of Tensor may run Python that changes the list.
    Object items = PySequence_Tuple(PyDict_Check(object) ? Object(PyDict_Values(object)).get() : object);
    for (Py_ssize_t i = 0; i < tuple_size(items.get()); i++)
      if (!visit(index, tuple_item(items.get(), i), depth + 1)) return false;
    return true;
  }

  Frame& frame_;
  const bool asks_for_tangents_;
};

// Before the call makes its first tensor. A call that gives only numbers never pays for this.
CWRAP_SHARED void expect_constant_inputs(Frame& frame) { DerivativeSearch(frame).visit_arguments(); }

// Before the call writes to `tensor`, which may be an item of a list or of `out`.
CWRAP_SHARED void expect_no_gradient(Frame& frame, int index, PyObject* tensor) {
  if (needs_gradient(tensor) && is_yes(PyObject_CallNoArgs(is_grad_enabled)))
    frame.fail("ValueError", "%s is written to, so it must not require grad outside torch.no_grad()",
               frame.name(index));
  DerivativeSearch search(frame);
  search.expect_no_tangent(index, tensor);
  search.visit_arguments(tensor);
}

// A tensor that the kernel will write to. Its version is bumped, so that autograd notices if it had saved the old
// values.
struct WrittenTensor final : HeldForTensor {
  void before_write() override {
    auto increment = [](PyObject* tensors) { return call_directly(increment_version, tensors); };
    PyObject* result = with_tuple(object.get(), increment);
    if (!result) throw_python_error();
    Py_DECREF(result);
  }
};
static_assert(sizeof(HeldStorage) == sizeof(WrittenTensor), "they share their spare blocks");

CWRAP_SHARED void note_write(Frame& frame, int index, PyObject* tensor) {
  frame.hold<WrittenTensor>(index).object = Object::borrow(tensor);
}

CWRAP_SHARED void prepare_write(Frame& frame, int index, PyObject* tensor) {
  expect_no_gradient(frame, index, tensor);
  note_write(frame, index, tensor);
}

}  // namespace tensors
}  // namespace cwrap
