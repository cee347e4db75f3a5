#include "structs.h"

void affine_flat(int rows, int columns, uint32_t step, float scale, float shift, const float* x, float* y) {
  y[rows * columns - 1] = scale * x[step] + shift;
}

void affine_params(const Params* p) { p->y[p->rows * p->columns - 1] = p->scale * p->x[p->step] + p->shift; }

void corner_flat(int rows, int columns, const float* x, int x_step, float* y, int y_step) {
  y[(rows - 1) * y_step] = x[(rows - 1) * x_step + columns - 1];
}

void corner_of_matrices(const Matrix* x, Matrix* y) {
  y->data[(y->rows - 1) * y->step] = x->data[(x->rows - 1) * x->step + x->columns - 1];
}

float last_flat(const float* x, size_t n) { return x[n - 1]; }
float last_of_span(Span x) { return x.data[x.size - 1]; }
float last_of_address(const Span* x) { return x->data[x->size - 1]; }
