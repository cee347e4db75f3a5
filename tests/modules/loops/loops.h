// Kernels of one element each, for loops.yaml.
#pragma once
#include <math.h>
#include <stdint.h>

#include <complex>

#define WIDTH 4

enum Sign { NEGATIVE = -1, ZERO, POSITIVE };

struct Body {
  char tag;
  double mass;
  float state[2][3];
  int16_t id;
};

inline double blend(double a, double b) { return 0.25 * a + 0.75 * b; }

template <class T>
T scaled(T a, T x, int shift) {
  return a * x + T(shift);
}

inline void rotate(const double r[3][3], const double p[3], double gain, double q[3]) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) q[i] += gain * r[i][j] * p[j];
}

// Column by column, as Fortran would have it.
inline void outer_plus(int m, int n, const double* a, const double* x, double* y) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++) y[j * m + i] = a[j * m + i] + x[i] * (j + 1);
}

inline double strided_sum(int n, const double* x, int64_t step) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[i * step] * (i + 1);
  return sum;
}

inline int split(double x, int32_t* whole, double* rest) {
  *whole = int32_t(floor(x));
  *rest = x - floor(x);
  return x < -100 ? 2 : x > 100;
}

inline double running(int n, const double* x, double* work) {
  for (int i = 0; i < n; i++) work[i] += x[i] + (i ? work[i - 1] : 0);
  return n ? work[n - 1] : 0;
}

inline void add_to(int n, double a, double* y) {
  for (int i = 0; i < n; i++) y[i] += a * (i + 1);
}

inline double reverse(int n, double* x) {
  for (int i = 0; i < n / 2; i++) std::swap(x[i], x[n - 1 - i]);
  return n ? x[0] : 0;
}

inline void powers(double x, int n, double* y) {
  for (int i = 0; i < n; i++) y[i] = i ? y[i - 1] * x : 1;
}

inline double horner(int n, const double* c, double x) { return n ? c[0] + x * horner(n - 1, c + 1, x) : 0; }

inline void horner_backward(int n, const double* c, double x, double grad, double* grad_c, double* grad_x) {
  for (int i = 0; i < n; i++) {
    grad_c[i] = grad * pow(x, i);
    if (i) *grad_x += grad * i * c[i] * pow(x, i - 1);
  }
}

inline void rotate_backward(const double r[3][3], const double p[3], double gain, const double grad_q[3],
                            double grad_r[3][3], double grad_p[3], double* grad_gain) {
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) {
      grad_r[i][j] = gain * grad_q[i] * p[j];
      grad_p[j] += gain * grad_q[i] * r[i][j];
      *grad_gain += grad_q[i] * r[i][j] * p[j];
    }
  }
}

inline Sign sign_of(double x, Sign flip) { return Sign(((x > 0) - (x < 0)) * flip); }
inline void sign_letter(double x, char* sign) { *sign = x < 0 ? '-' : '+'; }
inline int8_t twice(int8_t x) { return int8_t(2 * x); }
inline bool both(bool a, bool b) { return a && b; }
inline std::complex<double> turn(std::complex<double> z) { return z * std::complex<double>(0, 1); }
inline double offset(double x, double by) { return x + by; }
inline double weighted(const double* x, const double* w) { return w ? x[0] * w[0] + x[1] * w[1] : x[0] + x[1]; }
inline float total(const float* x) { return x[0] + x[1] + x[2] + x[3]; }

inline int nibble_sum(int n, const uint8_t* packed) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += cwrap_load_signed(packed, i, 4);
  return sum;
}

inline double momentum(const Body* body, int axis) { return body->mass * body->state[1][axis]; }

inline Body make_body(double mass, int16_t id) {
  Body body;
  memset(&body, 0xAB, sizeof body);  // as an old stack might have it
  body.tag = 'b';
  body.mass = mass;
  body.id = id;
  for (int i = 0; i < 6; i++) body.state[i / 3][i % 3] = float(i + id);
  return body;
}

inline void grow(Body* body, double by) { body->mass += by; }

inline double total_mass(int n, const Body* bodies) { return n ? bodies[0].mass + total_mass(n - 1, bodies + 1) : 0; }

inline int plus(int a, int b) { return a + b; }

template <class T>
int width(T) {
  return sizeof(T);
}

inline int add_bytes(int n, const bool* flags) {
  int sum = 0;
  while (n--) sum += reinterpret_cast<const unsigned char*>(flags)[n];
  return sum;
}

inline float product(float a, float b) { return a * b; }

inline double dot(int n, const double* a, const double* b) { return n ? *a * *b + dot(n - 1, a + 1, b + 1) : 0; }
