// Functions that take arrays through descriptors, for descriptors.yaml.
#pragma once
#include <cstdint>
#include <cstdlib>
#include <cstring>

struct Matrix {
  int rows, columns;
  uint32_t step;
  double* data;
  void* block;
};
inline void transpose(const Matrix* a, Matrix* b) {
  for (int i = 0; i < a->rows; i++)
    for (int j = 0; j < a->columns; j++) b->data[j * size_t(b->step) + i] = a->data[i * size_t(a->step) + j];
}
inline double trace(Matrix a) {
  double total = 0;
  for (int i = 0; i < a.rows; i++) total += a.data[i * size_t(a.step) + i];
  return total;
}
inline double trace_or_minus_one(const Matrix* a) { return a ? trace(*a) : -1; }
inline double traces(int count, const Matrix* const* all) {
  return count ? trace(**all) + traces(count - 1, all + 1) : 0;
}
inline double traces_in_a_row(int count, const Matrix* all) {
  return count ? trace(*all) + traces_in_a_row(count - 1, all + 1) : 0;
}

struct Product {
  Matrix a;
  const Matrix* b;
};
inline double two_traces(Product p) { return trace(p.a) + 10 * trace(*p.b); }

// An opaque tensor, which C allocates. `live` counts those that have not been destroyed.
enum TensorType { TENSOR_F32 = 4, TENSOR_F64 = 8 };
struct OpaqueTensor {
  void* data;
  int64_t size;
  TensorType type;
};
using Tensor = OpaqueTensor*;
inline int live = 0;
inline int live_tensors() { return live; }
inline Tensor tensor_create(void* data, int ndim, const int64_t* shape, TensorType type) {
  if (ndim > 3) return nullptr;
  int64_t size = 1;
  while (ndim--) size *= shape[ndim];
  live++;
  return new OpaqueTensor{data, size, type};
}
inline void tensor_destroy(Tensor tensor) {
  live--;
  delete tensor;
}
inline double element(Tensor x, int64_t i) {
  return x->type == TENSOR_F32 ? static_cast<float*>(x->data)[i] : static_cast<double*>(x->data)[i];
}
inline void negate(Tensor x, Tensor y) {
  for (int64_t i = 0; i < x->size; i++) {
    if (y->type == TENSOR_F32) static_cast<float*>(y->data)[i] = float(-element(x, i));
    else static_cast<double*>(y->data)[i] = -element(x, i);
  }
}
inline double first(Tensor x) { return x ? element(x, 0) : -1; }
inline int first_and_trace(Tensor x, Matrix a) { return int(first(x) + trace(a)); }
inline double firsts(Tensor* all) { return *all ? first(*all) + firsts(all + 1) : 0; }

// Has the lengths in the struct, and the strides through a pointer, as DLPack's tensor does.
struct Strided {
  const float* data;
  int ndim;
  int16_t shape[2];
  const int64_t* strides;
};
inline float last(const Strided& x) {
  int64_t offset = 0;
  for (int axis = 0; axis < x.ndim; axis++) offset += (x.shape[axis] - 1) * x.strides[axis];
  return x.data[offset];
}

// A class without a default constructor, as Eigen::Map is.
template <class T>
struct Slice {
  Slice(T* start, size_t count) : data(start), size(count) {}
  T* data;
  size_t size;
};
inline double total(Slice<const double> x) { return x.size ? *x.data + total({x.data + 1, x.size - 1}) : 0; }

struct Short {
  const double* data;
  uint8_t size;
};
inline Short make_short(const double* data, uint8_t size) { return {data, size}; }
inline int length(Short x) { return x.size; }
