#include "tensor.h"

#include <stdatomic.h>
#include <stdlib.h>

struct TensorStorage {
  atomic_long references;
  double values[];
};

/* The element at position `index` in row-major order. */
static double* element(const Tensor* self, int64_t index) {
  double* at = self->data;
  for (int dim = self->ndim - 1; dim >= 0; index /= self->size[dim--])
    at += index % self->size[dim] * self->stride[dim];
  return at;
}

/* Moves `source` into `self`. */
static void replace(Tensor* self, Tensor source) {
  if (self->storage && atomic_fetch_sub(&self->storage->references, 1) == 1) free(self->storage);
  *self = source;
}

static Tensor shared(const Tensor* source) {
  if (source->storage) atomic_fetch_add(&source->storage->references, 1);
  return *source;
}

void tensor_clear(Tensor* self) { replace(self, (Tensor){.ndim = 1}); }

bool tensor_allocate(Tensor* self, int ndim, const int64_t* size) {
  Tensor made = {.ndim = ndim};
  int64_t count = 1, bytes;
  for (int dim = ndim - 1; dim >= 0; dim--) {
    made.size[dim] = size[dim], made.stride[dim] = count;
    if (__builtin_mul_overflow(count, size[dim] ? size[dim] : 1, &count)) return false;
  }
  if (__builtin_mul_overflow(count, sizeof(double), &bytes)) return false;
  if (!(made.storage = calloc(1, sizeof(TensorStorage) + (size_t)bytes))) return false;
  atomic_init(&made.storage->references, 1);
  made.data = made.storage->values;
  replace(self, made);
  return true;
}

bool tensor_add(Tensor* result, const Tensor* left, double alpha, const Tensor* right) {
  Tensor sum = {0};
  if (!tensor_allocate(&sum, left->ndim, left->size)) return false;
  for (int64_t i = 0, n = tensor_numel(left); i < n; i++)
    sum.data[i] = right ? *element(left, i) + alpha * *element(right, i) : *element(left, i);
  replace(result, sum);
  return true;
}

bool tensor_clone(Tensor* result, const Tensor* source) { return tensor_add(result, source, 0, NULL); }

void tensor_transpose(Tensor* result, const Tensor* source, int dim0, int dim1) {
  Tensor view = shared(source);
  view.size[dim0] = source->size[dim1], view.stride[dim0] = source->stride[dim1];
  view.size[dim1] = source->size[dim0], view.stride[dim1] = source->stride[dim0];
  replace(result, view);
}

void tensor_narrow(Tensor* result, const Tensor* source, int dim, int64_t start, int64_t length) {
  Tensor view = shared(source);
  if (length) view.data += start * view.stride[dim];
  view.size[dim] = length;
  replace(result, view);
}

int tensor_dim(const Tensor* self) { return self->ndim; }

int64_t tensor_size(const Tensor* self, int dim) { return self->size[dim]; }

int64_t tensor_numel(const Tensor* self) {
  int64_t count = 1;
  for (int dim = 0; dim < self->ndim; dim++) count *= self->size[dim];
  return count;
}

bool tensor_same_size(const Tensor* self, const Tensor* other) {
  bool same = self->ndim == other->ndim;
  for (int dim = 0; same && dim < self->ndim; dim++) same = self->size[dim] == other->size[dim];
  return same;
}

bool tensor_is_contiguous(const Tensor* self) {
  int64_t expected = 1;
  for (int dim = self->ndim - 1; dim >= 0; expected *= self->size[dim--])
    if (self->size[dim] > 1 && self->stride[dim] != expected) return tensor_numel(self) == 0;
  return true;
}

double tensor_sum(const Tensor* self) {
  double sum = 0;
  for (int64_t i = 0, n = tensor_numel(self); i < n; i++) sum += *element(self, i);
  return sum;
}

void tensor_fill(Tensor* self, double value) {
  for (int64_t i = 0, n = tensor_numel(self); i < n; i++) *element(self, i) = value;
}

void tensor_scale(Tensor* self, double factor) {
  for (int64_t i = 0, n = tensor_numel(self); i < n; i++) *element(self, i) *= factor;
}
