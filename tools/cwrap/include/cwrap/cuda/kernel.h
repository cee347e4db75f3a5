// `call` inside a JAX or PyTorch kernel, for a function with `device: cuda`. An array with the flag OnCuda is read or
// made on the GPU, and any other goes to the framework's ordinary `call`.
#pragma once
#include "../frameworks/kernel.h"
#include "scope.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// Self is the framework's subclass. Besides what OnGpu needs, it has admit(index), which checks an input's device, and
// two functions that return an address on the GPU: new_array(index, planned, bytes, is_returned) and new_copy(index,
// source, planned, is_returned).
template <class Self, class Base>
class GpuKernel : public OnGpu<Self, Base> {
 public:
  using OnGpu<Self, Base>::OnGpu;
  struct Unlocked {};  // there is no GIL here

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> array(int index) {
    if constexpr (Flags & OnCuda) return read<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>, false);
    else return Base::template array<T, Rank, Order, Flags>(index);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> returned_copy(int index, bool /* must_copy */ = true) {
    if constexpr (Flags & OnCuda)
      return read<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags | Copy>, /* is_returned */ true);
    else return Base::template returned_copy<T, Rank, Order, Flags>(index);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> output(int index, Lengths lengths, Shape batch = {}) {
    if constexpr (Flags & OnCuda)
      return make<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>, batch, lengths, /* is_returned */ true);
    else return Base::template output<T, Rank, Order, Flags>(index, lengths, batch);
  }

  template <class T, int Rank, Layout Order, unsigned Flags = 0>
  View<T, Rank> output_like(int index, const AxisOrder& order, Lengths lengths, Shape batch = {}) {
    if constexpr (Flags & OnCuda)
      return make<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>, batch, lengths, /* is_returned */ true, &order);
    else return Base::template output_like<T, Rank, Order, Flags>(index, order, lengths, batch);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> workspace(int index, Lengths lengths, Shape batch = {}) {
    if constexpr (Flags & OnCuda)
      return make<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>, batch, lengths, false);
    else return Base::template workspace<T, Rank, Order, Flags>(index, lengths, batch);
  }

  // For `traced`. The Python function has already put a number on the GPU, or cast an array to T.
  template <class T>
  const T* number_on_gpu(int index) {
    constexpr Element type = Traits<T>::element;
    Array array;
    this->describe_traced(index, type, Device::cuda, array);
    own().admit(index);
    if (array.element.dtype != type.dtype)
      this->fail("TypeError", "on a GPU, %s must be a number or an array of %s, got dtype %s", this->name(index),
                 type.name().c_str(), this->dtype_name(index, array).c_str());
    return reinterpret_cast<const T*>(array.data);
  }

 private:
  Self& own() { return static_cast<Self&>(*this); }

  template <class V>
  V read(int index, ArraySpec spec, bool is_returned) {
    V view;
    if (spec.flags & Nullable && this->is_none(index)) {
      view.set_none(index);
      return view;
    }
    return new_view<V>(index, spec, [&](ArraySpec, Array& array) { read_on_gpu(index, spec, array, is_returned); });
  }

  CWRAP_SHARED_TEMPLATE void read_on_gpu(int index, ArraySpec spec, Array& array, bool is_returned) {
    bool is_ready = this->describe(index, spec, array);
    own().admit(index);
    if (is_ready) return;
    this->expect_dtype(index, spec, array);
    if (spec.flags & (Convert | Copy) && needs_copy(array, spec)) {
      this->copy_on_gpu(index, spec, array,
                        [&](const Array& planned) { return own().new_copy(index, array, planned, is_returned); });
    }
    this->accept_on_gpu(index, spec, array);
  }

  template <class V>
  V make(int index, ArraySpec spec, Shape batch, const Lengths& lengths, bool is_returned,
         const AxisOrder* order = nullptr) {
    return new_view<V>(index, spec, [&](ArraySpec, Array& array) {
      auto allocate = [&](const Array& planned, int64_t bytes) {
        return own().new_array(index, planned, bytes, is_returned);
      };
      this->allocate_on_gpu(index, spec, batch, shape_of(lengths), array, allocate, order);
    });
  }
};

}  // namespace cuda
}  // namespace cwrap
