"""Cython as it is usually written: typed memoryviews and fused types."""

cimport cython
from kernels cimport *

from numpy import empty

ctypedef fused element:
    float
    double
    int32_t
    int64_t


def nothing():
    kernel_nothing()


def subtract(int64_t a, int64_t b):
    return kernel_subtract(a, b)


def subtract_nogil(int64_t a, int64_t b):
    with nogil:
        difference = kernel_subtract(a, b)
    return difference


def digits(int32_t a, int64_t b, float c, double d, bint e, uint32_t f):
    return kernel_digits(a, b, c, d, e, f)


def dot(const double[::1] x not None, const double[::1] y not None):
    if len(x) != len(y):
        raise ValueError("unequal lengths")
    return kernel_dot(&x[0], &y[0], len(x))


def scale(const double[::1] x not None, double a):
    y = empty(len(x))
    cdef double[::1] view = y
    kernel_scale(&x[0], a, &view[0], len(x))
    return y


@cython.binding(True)  # a fused function cannot do without
def total(const element[::1] x not None):
    if element is float:
        return kernel_sum_float32(&x[0], len(x))
    elif element is double:
        return kernel_sum_float64(&x[0], len(x))
    elif element is int32_t:
        return kernel_sum_int32(&x[0], len(x))
    else:
        return kernel_sum_int64(&x[0], len(x))
