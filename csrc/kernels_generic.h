/* The kernels of one element type. kernels.c includes this once a type, with real, NAME and EXP defined. */

void NAME(axpy)(int64_t n, real alpha, const real* x, int64_t x_step, real* y, int64_t y_step) {
  for (int64_t i = 0; i < n; i++) y[i * y_step] += alpha * x[i * x_step];
}

void NAME(gemm)(int64_t m, int64_t n, int64_t k, real alpha, const real* a, int64_t lda, const real* b, int64_t ldb,
                real* c, int64_t ldc) {
  for (int64_t i = 0; i < m; i++)
    for (int64_t p = 0; p < k; p++) NAME(axpy)(n, alpha * a[i * lda + p], b + p * ldb, 1, c + i * ldc, 1);
}

void NAME(softmax)(int64_t rows, int64_t n, const real* x, real* y) {
  for (int64_t row = 0; row < rows; row++, x += n, y += n) {
    real largest = -INFINITY, sum = 0;
    for (int64_t i = 0; i < n; i++) largest = x[i] > largest ? x[i] : largest;
    for (int64_t i = 0; i < n; i++) sum += y[i] = EXP(x[i] - largest);
    for (int64_t i = 0; i < n; i++) y[i] /= sum;
  }
}

static real NAME(dot)(int64_t n, const real* x, const real* y) {
  real sum = 0;
  for (int64_t i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

void NAME(softmax_backward)(int64_t rows, int64_t n, const real* y, const real* grad_y, real* grad_x) {
  for (int64_t row = 0; row < rows; row++, y += n, grad_y += n, grad_x += n) {
    real mean = NAME(dot)(n, y, grad_y);
    for (int64_t i = 0; i < n; i++) grad_x[i] = y[i] * (grad_y[i] - mean);
  }
}

/* Query i sees the keys up to i if `causal`, and of those only the last `window`, unless that is 0. */
void NAME(attention)(int64_t heads, int64_t queries, int64_t keys, int64_t depth, int64_t width, const real* q,
                     const real* k, const real* v, real scale, bool causal, int64_t window, real* scores,
                     real* result) {
  for (int64_t head = 0; head < heads; head++, k += keys * depth, v += keys * width)
    for (int64_t i = 0; i < queries; i++, q += depth, result += width) {
      int64_t end = causal && i < keys ? i + 1 : keys, first = window && window < end ? end - window : 0;
      for (int64_t j = first; j < end; j++) scores[j] = scale * NAME(dot)(depth, q, k + j * depth);
      NAME(softmax)(1, end - first, scores + first, scores + first);
      for (int64_t j = first; j < end; j++) NAME(axpy)(width, scores[j], v + j * width, 1, result, 1);
    }
}

#undef real
#undef NAME
#undef EXP
