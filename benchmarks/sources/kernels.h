// What every contender wraps. The kernels do next to nothing, so a call's time is its wrapper's.
#pragma once
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void kernel_nothing(void);
int64_t kernel_subtract(int64_t a, int64_t b);
double kernel_digits(int32_t a, int64_t b, float c, double d, bool e, uint32_t f);
double kernel_dot(const double* x, const double* y, int64_t n);
void kernel_scale(const double* x, double a, double* y, int64_t n);
double kernel_sum_float32(const float* x, int64_t n);
double kernel_sum_float64(const double* x, int64_t n);
double kernel_sum_int32(const int32_t* x, int64_t n);
double kernel_sum_int64(const int64_t* x, int64_t n);

#ifdef __cplusplus
}
#endif
