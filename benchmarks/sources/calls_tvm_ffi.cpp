// tvm-ffi leaves keywords, the GIL and NumPy outputs to Python: contenders.py has that half.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

#include <type_traits>

#include "kernels.h"

using tvm::ffi::TensorView;

template <class Element>
static bool holds(const TensorView& x) {
  return x.dtype() == DLDataType{std::is_integral_v<Element> ? kDLInt : kDLFloat, 8 * sizeof(Element), 1};
}

template <class Element>
static Element* elements(const TensorView& x) {
  if (!holds<Element>(x)) TVM_FFI_THROW(TypeError) << "wrong dtype";
  if (x.device().device_type != kDLCPU || x.ndim() != 1 || !x.IsContiguous())
    TVM_FFI_THROW(ValueError) << "wrong layout";
  return reinterpret_cast<Element*>(static_cast<char*>(x.data_ptr()) + x.byte_offset());
}

static int64_t common_length(const TensorView& x, const TensorView& y) {
  if (x.numel() != y.numel()) TVM_FFI_THROW(ValueError) << "unequal lengths";
  return x.numel();
}

static double dot(TensorView x, TensorView y) {
  return kernel_dot(elements<double>(x), elements<double>(y), common_length(x, y));
}

static void scale(TensorView x, double a, TensorView y) {
  kernel_scale(elements<double>(x), a, elements<double>(y), common_length(x, y));
}

// In a tensor that the caller's framework allocates.
static tvm::ffi::Tensor scaled(TensorView x, double a) {
  auto y = tvm::ffi::Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, {x.numel()}, x.dtype(), x.device());
  if (!holds<double>(x) || x.device().device_type != kDLCPU || !x.IsContiguous())
    TVM_FFI_THROW(ValueError) << "wrong array";
  kernel_scale(static_cast<double*>(x.data_ptr()), a, static_cast<double*>(y.data_ptr()), x.numel());
  return y;
}

static double total(TensorView x) {
  if (holds<float>(x)) return kernel_sum_float32(elements<float>(x), x.numel());
  if (holds<double>(x)) return kernel_sum_float64(elements<double>(x), x.numel());
  if (holds<int32_t>(x)) return kernel_sum_int32(elements<int32_t>(x), x.numel());
  return kernel_sum_int64(elements<int64_t>(x), x.numel());
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(nothing, kernel_nothing)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(subtract, kernel_subtract)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(subtract_nogil, kernel_subtract)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(digits, kernel_digits)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(dot, dot)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(scale, scale)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(scaled, scaled)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(total, total)
