#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "kernels.h"

namespace nb = nanobind;

template <class Element>
using Vector = nb::ndarray<Element, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

static double dot(const Vector<const double>& x, const Vector<const double>& y) {
  if (x.shape(0) != y.shape(0)) throw nb::value_error("unequal lengths");
  return kernel_dot(x.data(), y.data(), x.shape(0));
}

static nb::ndarray<nb::numpy, double, nb::ndim<1>> scale(const Vector<const double>& x, double a) {
  double* y = new double[x.shape(0)];
  kernel_scale(x.data(), a, y, x.shape(0));
  return {y, {x.shape(0)}, nb::capsule(y, [](void* memory) noexcept { delete[] static_cast<double*>(memory); })};
}

// Four overloads would be the usual way, but each one that is tried reads the array again.
static double total(const Vector<nb::ro>& x) {
  const void* data = x.data();
  int64_t n = x.shape(0);
  if (x.dtype() == nb::dtype<float>()) return kernel_sum_float32(static_cast<const float*>(data), n);
  if (x.dtype() == nb::dtype<double>()) return kernel_sum_float64(static_cast<const double*>(data), n);
  if (x.dtype() == nb::dtype<int32_t>()) return kernel_sum_int32(static_cast<const int32_t*>(data), n);
  if (x.dtype() == nb::dtype<int64_t>()) return kernel_sum_int64(static_cast<const int64_t*>(data), n);
  throw nb::type_error("unsupported dtype");
}

NB_MODULE(calls_nanobind, m) {
  using nb::arg;
  m.def("nothing", kernel_nothing);
  m.def("subtract", kernel_subtract, arg("a"), arg("b"));
  m.def("subtract_nogil", kernel_subtract, arg("a"), arg("b"), nb::call_guard<nb::gil_scoped_release>());
  m.def("digits", kernel_digits, arg("a"), arg("b"), arg("c"), arg("d"), arg("e"), arg("f"));
  m.def("dot", dot, arg("x").noconvert(), arg("y").noconvert());
  m.def("scale", scale, arg("x").noconvert(), arg("a"));
  m.def("total", total, arg("x").noconvert());
}
