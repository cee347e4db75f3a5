#include "kernels.h"

void kernel_nothing(void) {}

int64_t kernel_subtract(int64_t a, int64_t b) { return a - b; }

// Each argument has a decimal place of its own, so the answer shows where each one arrived.
double kernel_digits(int32_t a, int64_t b, float c, double d, bool e, uint32_t f) {
  return 1e5 * a + 1e4 * b + 1e3 * c + 1e2 * d + 1e1 * e + f;
}

double kernel_dot(const double* x, const double* y, int64_t n) {
  double total = 0;
  while (n--) total += *x++ * *y++;
  return total;
}

void kernel_scale(const double* x, double a, double* y, int64_t n) {
  while (n--) *y++ = a * *x++;
}

#define DEFINE_SUM(dtype, type)                         \
  double kernel_sum_##dtype(const type* x, int64_t n) { \
    double total = 0;                                   \
    while (n--) total += *x++;                          \
    return total;                                       \
  }

DEFINE_SUM(float32, float)
DEFINE_SUM(float64, double)
DEFINE_SUM(int32, int32_t)
DEFINE_SUM(int64, int64_t)
