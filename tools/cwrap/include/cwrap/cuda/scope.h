// The part of `call` that every target shares in a function with `device: cuda`. It has the call's GPU and stream,
// checks a launch, and plans the arrays that the target then allocates.
#pragma once
#include "../arrays/copy_in.h"
#include "../calls/scope.h"
#include "gpu.h"
#include "launch.h"
#include "spellings.h"
#include "streams.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// Base is the target's own `call`. Self has enter_without_arrays(), which enters a GPU and finds its stream, and the
// type Unlocked, which lets other threads run for as long as it exists.
template <class Self, class Base>
class OnGpu : public Base {
 public:
  using Base::Base;

  // Scratch memory is given back to its stream, which has its meaning only while the device is current.
  ~OnGpu() {
    if (this->held) release_all(this->held);
    this->held = nullptr;
  }

  CWRAP_INLINE void enter_device() {
    if (CWRAP_UNLIKELY(!gpu_.is_entered())) static_cast<Self&>(*this).enter_without_arrays();
  }
  int device() {
    enter_device();
    return gpu_.device();
  }
  cudaStream_t stream() {
    enter_device();
    return gpu_.stream;
  }

  // Checks the launch against the kernel's limits.
  CWRAP_SHARED_TEMPLATE void check_launch(Launch& launch) {
    if (launch.is_empty()) return;
    Limits* limits = Limits::known(launch.kernel, gpu_.device());
    if (CWRAP_UNLIKELY(!limits)) {
      [[maybe_unused]] typename Self::Unlocked unlocked;
      limits = Limits::ask(*this, launch.kernel, gpu_.device());
    }
    launch.prepare(*limits);
  }

  // For `graph: false`. It raises before the kernel is queued, and leaves the capture intact.
  void refuse_capture() {
    if (CWRAP_UNLIKELY(is_capturing(*this, stream())))
      this->fail("RuntimeError", "a graph cannot capture it, since it is declared with `graph: false`");
  }

  void check_pending() { gpu_.check_pending(*this); }

 protected:
  // Does what accept() does, and also checks that complex numbers are aligned to their whole size. A GPU loads one in a
  // single piece, and a misaligned load ruins the context for the whole process.
  void accept_on_gpu(int index, ArraySpec spec, Array& array) const {
    accept(*this, index, spec, array);
    if (spec.element.kind() == Kind::complex && uintptr_t(array.data) % array.itemsize)
      this->fail("ValueError", "%s must be aligned to %d bytes on a GPU, got address %p", this->name(index),
                 int(array.itemsize), static_cast<void*>(array.data));
  }

  // `array` describes a source, and afterwards its copy. `make(planned)` must allocate and fill the copy, and return
  // its address.
  template <class Make>
  void copy_on_gpu(int index, ArraySpec spec, Array& array, Make make) const {
    bool keeps_dtype = spec.element.dtype == DType::bytes;
    if (!keeps_dtype) check_rank(*this, index, spec, array);
    if (!array.data && array.size()) fail_no_memory(*this, index);
    if (array.element.dtype == DType::other || array.element.dtype == DType::float4_e2m1fn_x2)
      this->fail("TypeError", "%s cannot be copied on a GPU: pass its bytes as uint8", this->name(index));
    ArraySpec stored = spec;
    stored.element = {keeps_dtype ? array.element.dtype : spec.element.dtype};
    Array planned;
    plan_array(*this, index, stored, {}, {array.shape, array.ndim}, planned);
    planned.data = static_cast<char*>(make(static_cast<const Array&>(planned)));
    gpu_.stay(*this);
    planned.set_dense_strides(planned.itemsize, spec.fortran());
    array = planned;
  }

  // Plans a new array, and zeroes it if the declaration says so. `make(planned, bytes)` must allocate it, and return
  // its address.
  template <class Make>
  void allocate_on_gpu(int index, ArraySpec spec, Shape batch, Shape rest, Array& array, Make make,
                       const AxisOrder* order = nullptr) {
    enter_device();
    int64_t bytes = plan_array(*this, index, spec, batch, rest, array);
    if (order) order->impose(spec.layout, array);
    if (spec.element.dtype == DType::bytes) array.element = {DType::uint8};
    void* memory = make(static_cast<const Array&>(array), bytes);
    gpu_.stay(*this);
    if (spec.starts_as_zeros()) {
      [[maybe_unused]] typename Self::Unlocked unlocked;  // a stream whose queue is full makes its caller wait
      gpu_.zero(*this, memory, bytes);
    }
    place_array(spec, rest, memory, array);
    expect_aligned(*this, index, spec, array);
  }

  Gpu gpu_;
};

}  // namespace cuda
}  // namespace cwrap
