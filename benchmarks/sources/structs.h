// Pairs of kernels that do the same little work. One of each takes its arguments flat, and the other in structs.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int rows, columns;
  uint32_t step;
  float scale, shift;
  const float* x;
  float* y;
} Params;

void affine_flat(int rows, int columns, uint32_t step, float scale, float shift, const float* x, float* y);
void affine_params(const Params* p);

typedef struct {
  int rows, columns, step;
  float* data;
} Matrix;

void corner_flat(int rows, int columns, const float* x, int x_step, float* y, int y_step);
void corner_of_matrices(const Matrix* x, Matrix* y);

typedef struct {
  float* data;
  size_t size;
} Span;

static inline Span make_span(float* data, size_t size) {
  Span span = {data, size};
  return span;
}

float last_flat(const float* x, size_t n);
float last_of_span(Span x);
float last_of_address(const Span* x);
