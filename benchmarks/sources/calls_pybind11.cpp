#include <pybind11/numpy.h>

#include "kernels.h"

namespace py = pybind11;

using Doubles = py::array_t<double, py::array::c_style>;

static int64_t length(const py::array& x) {
  if (x.ndim() != 1) throw py::value_error("wrong rank");
  return x.shape(0);
}

static double dot(const Doubles& x, const Doubles& y) {
  int64_t n = length(x);
  if (length(y) != n) throw py::value_error("unequal lengths");
  return kernel_dot(x.data(), y.data(), n);
}

static Doubles scale(const Doubles& x, double a) {
  int64_t n = length(x);
  Doubles y(n);
  kernel_scale(x.data(), a, y.mutable_data(), n);
  return y;
}

// Four overloads would be the usual way, but each one that is tried reads the array again.
static double total(const py::array& x) {
  int64_t n = length(x);
  py::dtype dtype = x.dtype();
  if (dtype.byteorder() != '=' || !(x.flags() & py::array::c_style)) throw py::value_error("wrong layout");
  switch (dtype.normalized_num()) {
    case py::dtype::num_of<float>(): return kernel_sum_float32(static_cast<const float*>(x.data()), n);
    case py::dtype::num_of<double>(): return kernel_sum_float64(static_cast<const double*>(x.data()), n);
    case py::dtype::num_of<int32_t>(): return kernel_sum_int32(static_cast<const int32_t*>(x.data()), n);
    case py::dtype::num_of<int64_t>(): return kernel_sum_int64(static_cast<const int64_t*>(x.data()), n);
    default: throw py::type_error("unsupported dtype");
  }
}

PYBIND11_MODULE(calls_pybind11, m) {
  using py::arg;
  m.def("nothing", kernel_nothing);
  m.def("subtract", kernel_subtract, arg("a"), arg("b"));
  m.def("subtract_nogil", kernel_subtract, arg("a"), arg("b"), py::call_guard<py::gil_scoped_release>());
  m.def("digits", kernel_digits, arg("a"), arg("b"), arg("c"), arg("d"), arg("e"), arg("f"));
  m.def("dot", dot, arg("x").noconvert(), arg("y").noconvert());
  m.def("scale", scale, arg("x").noconvert(), arg("a"));
  m.def("total", total, arg("x").noconvert());
}
