// The `torch` target: the kernels of custom ops, on PyTorch's stable ABI.
#pragma once
#include "frameworks/torch_errors.h"
#include "frameworks/torch_replay.h"
#include "frameworks/torch_shortcut.h"
#include "frameworks/torch_stack.h"

namespace CWRAP_HIDDEN cwrap {
namespace aten {

inline PyMethodDef helpers[] = {{"implement", implement, METH_VARARGS, nullptr},
                                {"on_replay", on_replay, METH_O, nullptr},
                                {"shortcut", Shortcut::make, METH_VARARGS, nullptr},
                                {}};

// The `call` of a wrapper. It owns the tensors that it makes for the results, and frees them unless the wrapper
// finishes.
class Call : public Kernel<Call> {
 public:
  // `places` is needed if an array is among the op's `results`.
  Call(Signature& described, Stack& stack, int results, const Place* places = nullptr)
      : Kernel(described), stack_(stack), places_(places), count_(results) {
    for (int i = 0; i < count_; i++) stack_.results[i] = 0;
  }

  ~Call() {
    for (int i = 0; i < count_; i++)
      if (stack_.results[i]) shim.aoti_torch_delete_tensor_object(reinterpret_cast<TensorHandle>(stack_.results[i]));
  }

  bool given(int index) const { return stack_.given(index); }
  bool is_none(int index) const { return !given(index); }

  // Whether nobody needs this gradient. The last argument is a mask with a bit for each result.
  bool is_skipped(int index) const { return is_among(stack_.get<int64_t>(stack_.count() - 1), places_[index]); }

  friend Stack::Items items_in(const Call& call, int index) { return {call.stack_, index}; }

  // Returns a scalar, as a tensor of rank 0.
  template <class T>
  void set_result(int position, T value) {
    Array array;
    array.element = Traits<T>::element;
    store_number(array.element, static_cast<char*>(new_result(position, array)), 0, to_number(value));
  }

  void set_placeholder(int position, Element element) {
    const int64_t length = 0;
    Array array;
    array.element = element;
    array.set_shape(1, &length, nullptr, 1);
    new_result(position, array);
  }

  static bool has_attribute(int) { return false; }
  static Element scalar_result_type(int, Element declared) { return declared; }

  // Hands the results over to PyTorch.
  void finish() { count_ = 0; }

 protected:
  friend Kernel;
  static constexpr bool kNarrows = false;

  Number number(int index, Element type) const {
    if (type.kind() == Kind::boolean) return {stack_.get<bool>(index)};
    if (!is_integer(type.kind())) return {0, stack_.get<double>(index), stack_.get<double>(index, 1)};
    int64_t value = stack_.get<int64_t>(index);
    if (!type.holds(value)) fail_range(name(index), type, (Text() << value).c_str());
    return {value};
  }

  Span text(int index) const { return stack_.text(index); }

  CWRAP_SHARED bool describe(int index, ArraySpec spec, Array& array) const {
    TensorHandle tensor = stack_.get<TensorHandle>(index);
    int32_t dtype;
    int64_t rank, *shape, *strides;
    if (!stack_.is_on(spec.device, index)) fail_device(index, spec.device, stack_.device_name(index));
    check(shim.aoti_torch_get_dim(tensor, &rank));
    if (rank > kMaxRank) fail("ValueError", "%s has more than %d dimensions", name(index), kMaxRank);
    check(shim.aoti_torch_get_sizes(tensor, &shape));
    check(shim.aoti_torch_get_strides(tensor, &strides));
    check(shim.aoti_torch_get_dtype(tensor, &dtype));
    void* data;  // asking for a writable pointer would make a lazily cloned tensor copy itself
    check(spec.flags & Writable ? shim.aoti_torch_get_data_ptr(tensor, &data)
                                : shim.torch_get_const_data_ptr(tensor, const_cast<const void**>(&data)));
    array.data = static_cast<char*>(data);
    array.element = stack_.element(index);
    array.itemsize = shim.aoti_torch_dtype_element_size(dtype);
    array.set_shape(int(rank), shape, strides, array.itemsize);
    return false;
  }

  Text dtype_name(int index, const Array&) const { return stack_.dtype_name(index); }

  void* allocate(int index, const Array& planned) { return new_result(places_[index].result, planned); }

  TensorHandle new_tensor(const Array& planned, Device device, int gpu) const {
    TensorHandle tensor;
    if (shim.aoti_torch_empty_strided(planned.ndim, planned.shape, planned.stride,
                                      shim.dtypes[int(planned.element.dtype)], shim.devices[int(device)], gpu, &tensor))
      fail(device == Device::cpu ? "MemoryError" : "torch.OutOfMemoryError", "%scannot allocate a tensor of shape %s",
           device == Device::cpu ? "" : "CUDA out of memory, or an earlier kernel has failed: ",
           tuple_text(planned.shape, planned.ndim).c_str());
    return tensor;
  }

  static void* data_of(TensorHandle tensor) {
    void* data;
    check(shim.aoti_torch_get_data_ptr(tensor, &data));
    return data;
  }

  CWRAP_SHARED void* new_result(int position, const Array& planned) {
    TensorHandle tensor = new_tensor(planned, Device::cpu, 0);
    stack_.results[position] = reinterpret_cast<Boxed>(tensor);
    return data_of(tensor);
  }

  Stack& stack_;
  const Place* places_;
  int count_;
};

}  // namespace aten
}  // namespace cwrap
