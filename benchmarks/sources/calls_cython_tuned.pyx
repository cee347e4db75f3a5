"""Cython at its fastest: NumPy's C API, and checks written by hand. It takes NumPy arrays only."""

cimport numpy as np
from kernels cimport *

np.import_array()


cdef inline np.npy_intp length(np.ndarray x) except -1:
    if np.PyArray_NDIM(x) != 1 or not np.PyArray_ISCARRAY_RO(x):
        raise ValueError("wrong layout")
    return np.PyArray_DIM(x, 0)


cdef inline double* doubles(np.ndarray x) except NULL:
    if np.PyArray_TYPE(x) != np.NPY_FLOAT64:
        raise TypeError("wrong dtype")
    return <double*>np.PyArray_DATA(x)


def dot(np.ndarray x not None, np.ndarray y not None):
    cdef np.npy_intp n = length(x)
    if length(y) != n:
        raise ValueError("unequal lengths")
    return kernel_dot(doubles(x), doubles(y), n)


def scale(np.ndarray x not None, double a):
    cdef np.npy_intp n = length(x)
    y = np.PyArray_SimpleNew(1, &n, np.NPY_FLOAT64)
    kernel_scale(doubles(x), a, <double*>np.PyArray_DATA(<np.ndarray>y), n)
    return y


def total(np.ndarray x not None):
    cdef np.npy_intp n = length(x)
    cdef int dtype = np.PyArray_TYPE(x)
    if dtype == np.NPY_FLOAT32:
        return kernel_sum_float32(<float*>np.PyArray_DATA(x), n)
    if dtype == np.NPY_FLOAT64:
        return kernel_sum_float64(<double*>np.PyArray_DATA(x), n)
    if dtype == np.NPY_INT32:
        return kernel_sum_int32(<int32_t*>np.PyArray_DATA(x), n)
    if dtype == np.NPY_INT64:
        return kernel_sum_int64(<int64_t*>np.PyArray_DATA(x), n)
    raise TypeError("unsupported dtype")
