// A hand-written handler for kernel_scale, on the C++ API of the XLA FFI.
#include <xla/ffi/api/ffi.h>

#include "kernels.h"

namespace ffi = xla::ffi;

static ffi::Error scale(ffi::BufferR1<ffi::F64> x, double a, ffi::ResultBufferR1<ffi::F64> y) {
  if (x.element_count() != y->element_count()) return ffi::Error::InvalidArgument("lengths differ");
  kernel_scale(x.typed_data(), a, y->typed_data(), x.element_count());
  return ffi::Error::Success();
}

#pragma GCC visibility push(default)
XLA_FFI_DEFINE_HANDLER_SYMBOL(
    scale_handler, scale,
    ffi::Ffi::Bind().Arg<ffi::BufferR1<ffi::F64>>().Attr<double>("a").Ret<ffi::BufferR1<ffi::F64>>());
#pragma GCC visibility pop
