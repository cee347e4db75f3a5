// `view_x`: an array with its element type, shape and strides, once it has passed its checks. Hooks see this struct,
// and its `data` is the pointer that C gets.
//
// Where the rank is fixed, a view is small enough for the compiler to keep in registers. The set functions stand in for
// constructors, so that nothing is initialised twice.
#pragma once
#include "../subbyte.h"
#include "array.h"

namespace CWRAP_HIDDEN cwrap {

template <class T, int Rank>
struct View {
  using Stored = typename Traits<T>::Stored;
  static constexpr Element element = Traits<T>::element;
  static constexpr int capacity = Rank < 0 ? kMaxRank : Rank;

  Stored* data;              // null for None
  int64_t shape[capacity];   // in elements, packed ones too
  int64_t stride[capacity];  // in elements
  int64_t size;
  int64_t batch;  // the product of `...`
  int64_t ld;     // the leading dimension, as BLAS takes it
  int ndim;
  int parameter;    // the entry of the signature that names this array
  bool rounded_up;  // see Array::rounded_up
  bool is_fortran;
  bool is_dense;

  // Element `index`, counted row by row, or in a Fortran layout column by column.
  auto get(int64_t index) const {
    if constexpr (element.is_float4()) return cwrap_load_float4(reinterpret_cast<const uint8_t*>(data), index);
    else if constexpr (element.bits && element.kind() == Kind::signed_integer)
      return cwrap_load_signed(data, index, element.bits);
    else if constexpr (element.bits != 0) return cwrap_load_unsigned(data, index, element.bits);
    else if constexpr (std::is_void_v<T>) return static_cast<const uint8_t*>(data)[index];
    else return data[offset_of(index)];
  }

  // Where the element `index` lies, in elements from `data`.
  int64_t offset_of(int64_t index) const {
    if (is_dense) return index;
    int64_t offset = 0;
    for (int depth = 0; depth < ndim; depth++) {
      int axis = is_fortran ? depth : ndim - 1 - depth;
      offset += index % shape[axis] * stride[axis];
      index /= shape[axis];
    }
    return offset;
  }

  // The length of an axis. The axes after `...` count from the end, so -1 is the last.
  CWRAP_INLINE int64_t length(int axis) const { return shape[axis < 0 ? ndim + axis : axis]; }

  // The lengths that `...` stands for.
  Shape batch_shape() const { return {shape, ndim - fixed_dimensions(Rank)}; }

  // Describes a contiguous array in the slot `index`.
  CWRAP_INLINE void set_dense(int index, void* address, Shape given, bool fortran) {
    data = static_cast<Stored*>(address);
    batch = 1;
    ndim = Rank < 0 ? given.ndim : Rank;
    parameter = index;
    rounded_up = false;
    is_fortran = fortran;
    is_dense = true;
    if constexpr (Rank == 1) {
      size = shape[0] = given.lengths[0];
      stride[0] = 1;
      ld = size ? size : 1;
    } else {
      const int count = Rank < 0 ? given.ndim : Rank;
      int64_t step = size = 1;
      for (int depth = 0; depth < count; depth++) {
        int axis = fortran ? depth : count - 1 - depth;
        int64_t length = shape[axis] = given.lengths[axis];
        stride[axis] = step;
        size *= length;
        step *= length ? length : 1;
        if (axis < count - fixed_dimensions(Rank)) batch *= length;
      }
      ld = count > 1 ? stride[fortran ? 1 : count - 2] : step;
    }
  }

  // Describes an Array whose strides count elements.
  void set(int index, const Array& array, bool fortran) {
    data = static_cast<Stored*>(static_cast<void*>(array.data));
    ndim = Rank < 0 ? array.ndim : Rank;
    parameter = index;
    rounded_up = array.rounded_up;
    size = array.size();
    batch = 1;
    is_fortran = fortran;
    is_dense = array.has_dense_strides(fortran);
    for (int axis = 0; axis < ndim; axis++) {
      shape[axis] = array.shape[axis];
      stride[axis] = array.stride[axis];
    }
    for (int axis = 0; axis < ndim - fixed_dimensions(Rank); axis++) batch *= shape[axis];
    ld = ndim > 1 ? array.stride[fortran ? 1 : ndim - 2] : size ? size : 1;
  }

  // Describes a nullable array that is None: no data, and every length zero.
  void set_none(int index) {
    data = nullptr;
    ndim = fixed_dimensions(Rank);
    parameter = index;
    rounded_up = false;
    size = 0;
    batch = ld = 1;
    is_fortran = false;
    is_dense = true;
    for (int axis = 0; axis < capacity; axis++) {
      shape[axis] = 0;
      stride[axis] = 1;
    }
  }
};

}  // namespace cwrap
