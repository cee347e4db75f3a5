#include "floor.h"
#include "kernels.h"

FUNCTION(nothing, "") {
  kernel_nothing();
  Py_RETURN_NONE;
}

FUNCTION(subtract, "ab") {
  int64_t a, b;
  if (!read_int64_t(args[0], &a) || !read_int64_t(args[1], &b)) return NULL;
  return PyLong_FromLongLong(kernel_subtract(a, b));
}

FUNCTION(subtract_nogil, "ab") {
  int64_t a, b;
  if (!read_int64_t(args[0], &a) || !read_int64_t(args[1], &b)) return NULL;
  PyThreadState* thread = PyEval_SaveThread();
  int64_t difference = kernel_subtract(a, b);
  PyEval_RestoreThread(thread);
  return PyLong_FromLongLong(difference);
}

FUNCTION(digits, "abcdef") {
  int32_t a;
  int64_t b;
  float c;
  double d;
  bool e;
  uint32_t f;
  if (!read_int32_t(args[0], &a) || !read_int64_t(args[1], &b) || !read_float(args[2], &c) ||
      !read_double(args[3], &d) || !read_bool(args[4], &e) || !read_uint32_t(args[5], &f))
    return NULL;
  return PyFloat_FromDouble(kernel_digits(a, b, c, d, e, f));
}

FUNCTION(dot, "xy") {
  Vector x, y;
  if (!read_vector(args[0], FLOAT64, &x) || !read_vector(args[1], FLOAT64, &y) || !same_length(x, y)) return NULL;
  return PyFloat_FromDouble(kernel_dot(x.data, y.data, x.length));
}

FUNCTION(scale, "xa") {
  Vector x;
  double a;
  if (!read_vector(args[0], FLOAT64, &x) || !read_double(args[1], &a)) return NULL;
  npy_intp shape[] = {x.length};
  Py_INCREF(descriptors[FLOAT64]);  // the array steals it
  PyObject* y = PyArray_NewFromDescr(ndarray, descriptors[FLOAT64], 1, shape, NULL, NULL, 0, NULL);
  if (y) kernel_scale(x.data, a, PyArray_DATA((PyArrayObject*)y), x.length);
  return y;
}

FUNCTION(total, "x") {
  Vector x;
  if (peek_vector(args[0], FLOAT32, &x)) return PyFloat_FromDouble(kernel_sum_float32(x.data, x.length));
  if (peek_vector(args[0], FLOAT64, &x)) return PyFloat_FromDouble(kernel_sum_float64(x.data, x.length));
  if (peek_vector(args[0], INT32, &x)) return PyFloat_FromDouble(kernel_sum_int32(x.data, x.length));
  if (peek_vector(args[0], INT64, &x)) return PyFloat_FromDouble(kernel_sum_int64(x.data, x.length));
  refuse(PyExc_TypeError, "not a NumPy vector of a supported dtype");
  return NULL;
}

MODULE(calls_floor, ENTRY(nothing), ENTRY(subtract), ENTRY(subtract_nogil), ENTRY(digits), ENTRY(dot), ENTRY(scale),
       ENTRY(total))
