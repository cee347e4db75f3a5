// Small kernels for what training needs of an op.
#pragma once
#include <stdint.h>
#include <string.h>
#include <unistd.h>

// y = w * (x - mean(x)), with the mean kept.
template <class T>
static void centre(int64_t rows, int64_t n, const T* x, const T* w, T* y, T* mean) {
  for (int64_t r = 0; r < rows; r++) {
    for (int64_t i = 0; i < n; i++) mean[r] += x[r * n + i] / n;
    for (int64_t i = 0; i < n; i++) y[r * n + i] = w[i] * (x[r * n + i] - mean[r]);
  }
}

static int computed;  // which gradients were last asked for: 1 for x, 2 for w
static int last_computed() { return computed; }

template <class T>
static void centre_backward(int64_t rows, int64_t n, const T* x, const T* w, const T* mean, const T* grad_y, T* grad_x,
                            T* grad_w) {
  computed = (grad_x != nullptr) + 2 * (grad_w != nullptr);
  for (int64_t r = 0; r < rows; r++) {
    T total = 0;
    for (int64_t i = 0; i < n; i++) total += grad_y[r * n + i] * w[i];
    for (int64_t i = 0; grad_x && i < n; i++) grad_x[r * n + i] = grad_y[r * n + i] * w[i] - total / n;
    for (int64_t i = 0; grad_w && i < n; i++) grad_w[i] += grad_y[r * n + i] * (x[r * n + i] - mean[r]);
  }
}

static void product(int64_t n, const float* a, const float* b, float* y) {
  while (n--) y[n] = a[n] * b[n];
}
static void product_backward(int64_t n, const float* a, const float* b, const float* grad_y, float* grad_a,
                             float* grad_b) {
  computed = (grad_a != nullptr) + 2 * (grad_b != nullptr);
  if (grad_a) product(n, grad_y, b, grad_a);
  if (grad_b) product(n, grad_y, a, grad_b);
}

static void product_twice(int64_t n, const float* a, const float* b, const float* grad_y, const float* along_a,
                          const float* along_b, float* grad_a, float* grad_b, float* grad_grad_y) {
  product(n, grad_y, along_b, grad_a);
  product(n, grad_y, along_a, grad_b);
  while (n--) grad_grad_y[n] = along_a[n] * b[n] + along_b[n] * a[n];
}
static void square(int64_t n, const float* x, float* y, float* slope) {
  while (n--) y[n] = x[n] * x[n], slope[n] = 2 * x[n];
}

static void gather(int64_t n, const float* table, const int* at, float* y) {
  while (n--) y[n] = table[at[n]];
}
static void scatter(int64_t n, const int* at, const float* grad_y, float* grad_table) {
  while (n--) grad_table[at[n]] += grad_y[n];
}

template <class T, class S>
static void scale(int64_t n, const T* x, S factor, T* y) {
  while (n--) y[n] = T(x[n] * factor);
}
static void split(const double* x, int64_t whole, uint32_t* bits) {
  memcpy(bits, x, sizeof *x);
  memcpy(bits + 2, &whole, sizeof whole);
}

template <class T>
static void descend(int k, const int64_t* n, T** p, const T** g, T rate) {
  for (int i = 0; i < k; i++)
    for (int64_t j = 0; j < n[i]; j++) p[i][j] -= rate * g[i][j];
}
static void tile(const int64_t* size, const float* x, float* y) {
  for (int64_t i = 0; i < size[0] * size[1]; i++) y[i] = *x;
}
static void tile_backward(const int64_t* size, const float* grad_y, float* grad_x) {
  for (int64_t i = 0; i < size[0] * size[1]; i++) *grad_x += grad_y[i];
}
static void mix(int k, int64_t n, const float** parts, const double* weights, const char** words, float* y) {
  for (int i = 0; i < k; i++)
    for (int64_t j = 0; j < n; j++) y[j] += float(parts[i][j] * weights[i] + (words ? strlen(words[i]) : 0));
}
static void bump(int k, int64_t n, float** columns, const int64_t* steps) {
  for (int i = 0; i < k; i++)
    for (int64_t j = 0; j < n; j++) columns[i][j * steps[i]] += 1;
}

static int counter;
static void seed(int value) { counter = value; }
static int peek() { return counter; }
static void draw(int64_t n, const float* x, float* y) {
  usleep(n > 1000 ? 5000 : 0);  // so that a later call could overtake it
  for (int drawn = ++counter; n--;) y[n] = x[n] + drawn;
}
static void draw_into(int64_t n, float* y) { draw(n, y, y); }

template <class From, class To>
static void cast(int64_t n, const From* x, To* y) {
  while (n--) y[n] = To(x[n]);
}
static void bits_of(int64_t n, const uint8_t* x, uint8_t* y) { memcpy(y, x, n); }
