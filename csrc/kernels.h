/* The reference kernels. Matrices are row-major; `ld` is the distance between rows. */
#ifndef KERNELS_H
#define KERNELS_H
#include <stdbool.h>
#include <stdint.h>

#define DECLARE_KERNELS(real, dtype)                                                                                \
  void axpy_##dtype(int64_t n, real alpha, const real* x, int64_t x_step, real* y, int64_t y_step);                 \
  void gemm_##dtype(int64_t m, int64_t n, int64_t k, real alpha, const real* a, int64_t lda, const real* b,         \
                    int64_t ldb, real* c, int64_t ldc);                                                             \
  void softmax_##dtype(int64_t rows, int64_t n, const real* x, real* y);                                            \
  void softmax_backward_##dtype(int64_t rows, int64_t n, const real* y, const real* grad_y, real* grad_x);          \
  void attention_##dtype(int64_t heads, int64_t queries, int64_t keys, int64_t depth, int64_t width, const real* q, \
                         const real* k, const real* v, real scale, bool causal, int64_t window, real* scores,       \
                         real* result);

DECLARE_KERNELS(float, float32)
DECLARE_KERNELS(double, float64)
#undef DECLARE_KERNELS

/* y[i] = scales[i] * sum(w[i][j] * x[j]), where w holds packed int4 values. */
void int4_matvec(int64_t m, int64_t n, const uint8_t* w, const float* scales, const float* x, float* y);

#endif
