from libc.stdint cimport int32_t, int64_t, uint32_t

cdef extern from "kernels.h" nogil:
    void kernel_nothing()
    int64_t kernel_subtract(int64_t a, int64_t b)
    double kernel_digits(int32_t a, int64_t b, float c, double d, bint e, uint32_t f)
    double kernel_dot(const double* x, const double* y, int64_t n)
    void kernel_scale(const double* x, double a, double* y, int64_t n)
    double kernel_sum_float32(const float* x, int64_t n)
    double kernel_sum_float64(const double* x, int64_t n)
    double kernel_sum_int32(const int32_t* x, int64_t n)
    double kernel_sum_int64(const int64_t* x, int64_t n)
