// kernel_scale as ops that libtorch's C++ API registers.
#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include "kernels.h"

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

static void fill(const at::Tensor& x, double a, const at::Tensor& y) {
  for (const at::Tensor* each : {&x, &y})
    TORCH_CHECK(each->is_cpu() && each->dim() == 1 && each->is_contiguous() && each->numel() == x.numel());
  kernel_scale(x.const_data_ptr<double>(), a, y.mutable_data_ptr<double>(), x.numel());
}

static at::Tensor scale(const at::Tensor& x, double a) {
  at::Tensor y = at::empty(x.sizes(), x.options());
  fill(x, a, y);
  return y;
}

static void into(const at::Tensor& x, double a, const at::Tensor& y) {
  fill(x, a, y);
  y.unsafeGetTensorImpl()->bump_version();
}

static at::Tensor dispatched(const at::Tensor& x, double a) {
  static auto op = c10::Dispatcher::singleton().findSchemaOrThrow("native::recorded", "").typed<decltype(scale)>();
  return op.call(x, a);
}

struct Recorded : torch::autograd::Function<Recorded> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, double a) {
    context->saved_data["a"] = a;
    at::AutoDispatchBelowADInplaceOrView guard;
    return dispatched(x, a);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {dispatched(gradients[0].contiguous(), context->saved_data["a"].toDouble()), at::Tensor()};
  }
};

TORCH_LIBRARY(native, library) {
  library.def("scale(Tensor x, float a) -> Tensor");
  library.def("into(Tensor x, float a, Tensor(a!) y) -> ()");
  library.def("recorded(Tensor x, float a) -> Tensor");
}

TORCH_LIBRARY_IMPL(native, CPU, library) {
  library.impl("scale", scale);
  library.impl("into", into);
  library.impl("recorded", scale);
}

TORCH_LIBRARY_IMPL(native, Autograd, library) {
  for (const char* name : {"scale", "into"}) library.impl(name, torch::autograd::autogradNotImplementedFallback());
  library.impl("recorded", [](const at::Tensor& x, double a) { return Recorded::apply(x, a); });
}
