// The kernels of optional.yaml. Each tests its optional pointers, so one that gets a wrong null crashes.
#include <math.h>
#include <stdint.h>

struct Span {
  float low, high;
};

struct Job {
  int n;
  const float* x;
  float* twice;
  int* count;
};

// Softmax, whose log-sum-exp comes first so that a result without a gradient precedes one with.
static inline void softmax(int64_t rows, int n, const float* x, float* lse, float* y) {
  for (int64_t row = 0; row < rows; row++, x += n, y += n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += expf(x[i]);
    for (int i = 0; i < n; i++) y[i] = expf(x[i]) / sum;
    if (lse) lse[row] = logf(sum);
  }
}

// It takes the log-sum-exp if there is one, and the gradient of that too.
static inline void softmax_backward(int64_t rows, int n, const float* x, const float* lse, const float* grad_lse,
                                    const float* grad_y, float* grad_x) {
  for (int64_t row = 0; row < rows; row++, x += n, grad_y += n, grad_x += n) {
    float sum = 0, along = 0;
    for (int i = 0; i < n; i++) sum += expf(x[i]);
    const float shift = lse ? lse[row] : logf(sum);
    for (int i = 0; i < n; i++) along += expf(x[i] - shift) * grad_y[i];
    for (int i = 0; i < n; i++) grad_x[i] = expf(x[i] - shift) * (grad_y[i] - along + (grad_lse ? grad_lse[row] : 0));
  }
}

static inline void powers(int n, const float* x, float* square, float* cube) {
  for (int i = 0; i < n; i++) square[i] = x[i] * x[i];
  for (int i = 0; cube && i < n; i++) cube[i] = x[i] * square[i];
}

static inline void powers_backward(int n, const float* x, const float* grad_square, const float* grad_cube,
                                   float* grad_x) {
  for (int i = 0; i < n; i++) grad_x[i] = 2 * x[i] * grad_square[i] + 3 * x[i] * x[i] * grad_cube[i];
}

static inline void grow(int n, const float* x, float* y, float* slope) {
  for (int i = 0; i < n; i++) y[i] = expf(x[i]);
  for (int i = 0; slope && i < n; i++) slope[i] = y[i];
}

static inline void grow_backward(int n, const float* slope, const float* grad_y, float* grad_x) {
  for (int i = 0; i < n; i++) grad_x[i] = slope[i] * grad_y[i];
}

static inline void shift(int n, const float* x, const float* bias, float* y) {
  for (int i = 0; i < n; i++) y[i] = x[i] + (bias ? bias[i] : 0);
}

static inline void shift_backward(int n, const float* grad_y, float* grad_x, float* grad_bias) {
  for (int i = 0; grad_x && i < n; i++) grad_x[i] = grad_y[i];
  for (int i = 0; grad_bias && i < n; i++) grad_bias[i] = grad_y[i];
}

// Returns a bit for each pointer that is not null.
static inline int survey(int n, const float* x, float* steps, bool* positive, Span* span, float* total, bool* any,
                         float* scratch) {
  for (int i = 0; steps && i + 1 < n; i++) steps[i] = x[i + 1] - x[i];
  for (int i = 0; positive && i < n; i++) positive[i] = x[i] > 0;
  for (int i = 0; span && i < n; i++) *span = {fminf(span->low, x[i]), fmaxf(span->high, x[i])};
  for (int i = 0; total && i < n; i++) *total += x[i];
  for (int i = 0; any && i < n; i++) *any |= x[i] > 0;
  for (int i = 0; scratch && i < n; i++) scratch[i] = x[i];
  return !!steps + 2 * !!positive + 4 * !!span + 8 * !!total + 16 * !!any + 32 * !!scratch;
}

static inline void run_job(const Job& job) {
  for (int i = 0; job.twice && i < job.n; i++) job.twice[i] = 2 * job.x[i];
  if (job.count) *job.count = job.n;
}

template <class T, bool Wanted>
void copied(int n, const T* x, T* y) {
  for (int i = 0; Wanted && i < n; i++) y[i] = x[i];
}

static inline int strides_of(const int64_t*, float* y, const int64_t* stride) { return y ? int(stride[1]) : -1; }

struct Row {
  float* data;
  int n;
};

static inline int described(Row* y, Row z) { return !!y + 2 * !!z.data; }

static inline int positives(int n, const float* x, float* kept) {
  int count = 0;
  for (int i = 0; kept && i < n; i++)
    if (x[i] > 0) kept[count++] = x[i];
  return kept ? count : -1;
}

static inline float plus_scratch(float x, float* scratch) { return scratch ? (*scratch += x) + 1 : x; }

// Scales `x`, and keeps the largest magnitude that it has seen.
static inline void scaled(int n, const float* x, const float* scale, float* amax, float* y) {
  for (int i = 0; i < n; i++) y[i] = x[i] * *scale;
  for (int i = 0; amax && i < n; i++) *amax = fmaxf(*amax, fabsf(x[i]));
}

static inline void scaled_backward(int n, const float* scale, const float* grad_y, float* grad_x) {
  for (int i = 0; i < n; i++) grad_x[i] = grad_y[i] * *scale;
}

static inline void observe(int n, const float* x, float* amax) {
  for (int i = 0; i < n; i++) *amax = fmaxf(*amax, fabsf(x[i]));
}

static inline void normalised(int n, const float* x, float* amax, float* y) {
  observe(n, x, amax);
  for (int i = 0; i < n; i++) y[i] = x[i] / *amax;
}

static inline void normalised_backward(int n, const float* amax, const float* grad_y, float* grad_x) {
  for (int i = 0; i < n; i++) grad_x[i] = grad_y[i] / *amax;
}

static inline void count_calls(int k, int n, const float* x, float** counts, float* y) {
  for (int i = 0; i < k; i++) *counts[i] += 1;
  for (int i = 0; i < n; i++) y[i] = x[i];
}
