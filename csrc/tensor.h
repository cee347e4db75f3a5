/* A small strided tensor of doubles. Views share their storage, which is reference-counted. */
#ifndef TENSOR_H
#define TENSOR_H
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TENSOR_MAX_DIMS 8

typedef struct TensorStorage TensorStorage;
typedef struct Tensor Tensor;

/* Drops the storage, and leaves a tensor with no elements. */
void tensor_clear(Tensor* self);

struct Tensor {
  TensorStorage* storage;
  double* data;
  int ndim;
  int64_t size[TENSOR_MAX_DIMS];
  int64_t stride[TENSOR_MAX_DIMS];
#ifdef __cplusplus
  Tensor() : storage(), data(), ndim(1), size(), stride() {}
  Tensor(const Tensor&) = delete;
  ~Tensor() { tensor_clear(this); }
#endif
};

/* These return false if memory runs out. */
bool tensor_allocate(Tensor* self, int ndim, const int64_t* size);
bool tensor_clone(Tensor* result, const Tensor* source);
bool tensor_add(Tensor* result, const Tensor* left, double alpha, const Tensor* right);

/* These make `result` a view of `source`; the two may be one tensor. */
void tensor_transpose(Tensor* result, const Tensor* source, int dim0, int dim1);
void tensor_narrow(Tensor* result, const Tensor* source, int dim, int64_t start, int64_t length);

int tensor_dim(const Tensor* self);
int64_t tensor_size(const Tensor* self, int dim);
int64_t tensor_numel(const Tensor* self);
bool tensor_same_size(const Tensor* self, const Tensor* other);
bool tensor_is_contiguous(const Tensor* self);
double tensor_sum(const Tensor* self);
void tensor_fill(Tensor* self, double value);
void tensor_scale(Tensor* self, double factor);

#ifdef __cplusplus
}
#endif
#endif
