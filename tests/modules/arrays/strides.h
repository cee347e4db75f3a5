// Kernels that find each element by the strides that they are given.
#pragma once
#include <stdint.h>

// z = x * y. Each has a last stride of 1, and z is contiguous.
template <class T>
void product(int b, int s, int d, const T* x, int64_t x0, int64_t x1, const T* y, const int64_t* ys, T* z) {
  for (int i = 0; i < b; i++)
    for (int j = 0; j < s; j++)
      for (int k = 0; k < d; k++) *z++ = x[i * x0 + j * x1 + k] * y[i * ys[0] + j * ys[1] + k];
}

inline void product_backward(int b, int s, int d, const float* x, const int64_t* xs, const float* y, const int64_t* ys,
                             const float* grad_z, const int64_t* zs, float* grad_x, float* grad_y) {
  product(b, s, d, grad_z, zs[0], zs[1], y, ys, grad_x);
  product(b, s, d, grad_z, zs[0], zs[1], x, xs, grad_y);
}

// Adds 1, 2, 3 and so on to the elements.
inline void count_up(int m, int n, float* x, int64_t ld) {
  for (int i = 0; i < m * n; i++) x[i / n * ld + i % n] += i + 1;
}

inline float corner(int m, int n, const float* x, int64_t ld) { return x[(m - 1) * ld + n - 1]; }

template <class T>
void copy(int64_t n, const T* x, T* y) {
  while (n--) y[n] = x[n];
}

template <class T>
void squares(int64_t n, const T* x, T* y) {
  while (n--) y[n] = x[n] * x[n];
}

template <class T>
void squares_backward(int64_t n, const T* x, const T* grad_y, T* grad_x) {
  while (n--) grad_x[n] = 2 * x[n] * grad_y[n];
}

// y += 2 * x, along every axis. A null x counts as ones, and a longer axis of y repeats x.
template <class T>
void add_twice(int ndim, const int64_t* x_shape, const T* x, const int64_t* xs, const int64_t* shape, T* y,
               const int64_t* ys) {
  if (!y) return;
  if (!ndim) return void(*y += x ? 2 * *x : 2);
  for (int64_t i = 0; i < *shape; i++)
    add_twice(ndim - 1, x_shape + 1, x && *x_shape ? x + i % *x_shape * *xs : nullptr, xs + 1, shape + 1, y + i * *ys,
              ys + 1);
}

inline int low_address(const void* x) { return int(reinterpret_cast<uintptr_t>(x) % (1 << 30)); }
