// Templates whose results show which instance has run.
#pragma once
#include <stdint.h>

enum Rounding { ROUND_DOWN = -1, ROUND_NEAREST = 0, ROUND_UP = 5 };
constexpr int kWide = 16;

template <class In, class Out>
void scaled(int n, const In* x, double by, Out* y) {
  for (int i = 0; i < n; i++) y[i] = Out(double(x[i]) * by);
}

template <class X, class W, class Out>
void product(int n, const X* x, const W* w, Out* y) {
  for (int i = 0; i < n; i++) y[i] = Out(double(x[i]) * double(w[i]));
}

template <class X, class W, class Out>
void product_backward(int n, const X* x, const W* w, const Out* grad_y, X* grad_x, W* grad_w) {
  for (int i = 0; i < n; i++) {
    grad_x[i] = X(double(grad_y[i]) * double(w[i]));
    grad_w[i] = W(double(grad_y[i]) * double(x[i]));
  }
}

template <class Sum>
void sum_in(int n, const float* x, float* y) {
  Sum sum = Sum(0.0f);
  for (int i = 0; i < n; i++) sum = Sum(float(sum) + x[i]);
  *y = float(sum);
}

template <class Sum>
void sum_in_backward(int n, const float* grad_y, float* grad_x) {
  for (int i = 0; i < n; i++) grad_x[i] = *grad_y * sizeof(Sum);
}

template <class T>
void count_up(int n, T* y) {
  for (int i = 0; i < n; i++) y[i] = T(i);
}

inline int sizes_int8_float32() { return 14; }
inline int sizes_int16_float32() { return 24; }
inline int sizes_int16_float16() { return 22; }

template <int Width, bool Negated>
void row_sums(int rows, const float* x, float* y) {
  for (int row = 0; row < rows; row++) {
    y[row] = 0;
    for (int i = 0; i < Width; i++) y[row] += Negated ? -x[row * Width + i] : x[row * Width + i];
  }
}

template <int Width, bool Negated>
void row_sums_backward(int rows, const float* grad_y, float* grad_x) {
  for (int i = 0; i < rows * Width; i++) grad_x[i] = Negated ? -grad_y[i / Width] : grad_y[i / Width];
}

template <int Value>
int constant() {
  return Value;
}

template <int Shift>
int shifted(int x) {
  return x << Shift;
}

inline int narrow_1(int8_t x) { return x; }
inline int narrow_2(int16_t x) { return x; }
