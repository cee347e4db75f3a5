// The two descriptions that meet when an array is passed.
//
// An Array is what the caller gave, as its producer describes it, with any element type, rank and strides. An ArraySpec
// is what the declaration asks for. accept.h compares them, and the result becomes a typed View (view.h). Neither is a
// template, so a module has the code that checks them only once.
#pragma once
#include "../numbers/dtype.h"
#include "device.h"

namespace CWRAP_HIDDEN cwrap {

constexpr int kMaxRank = 64;

// The rank of `x[...]` followed by `trailing` more dimensions. It is negative, to tell it from a fixed rank.
constexpr int batched(int trailing) { return -1 - trailing; }
constexpr int fixed_dimensions(int rank) { return rank < 0 ? -1 - rank : rank; }

// The values of `layout`. A padded one has dense rows or columns with gaps between them, as BLAS's `ld` allows.
enum Layout : uint8_t { C_order, F_order, C_padded, F_padded, strided_rows, strided, any_strides };

// Whether the outer axes have strides of their own, in any order. Only then can two elements share memory.
constexpr bool has_free_strides(Layout layout) { return layout >= strided_rows; }

// SameDtype and Rounding go with Convert or Copy, and stand for `convert: layout` and `convert: unsafe`.
enum ArrayFlags : uint8_t {
  Nullable = 1,
  Convert = 2,
  Copy = 4,
  Writable = 8,
  Uninitialized = 16,
  SameDtype = 32,
  Rounding = 64,
};

// A template's `Flags` hold the ArrayFlags in their first byte, the device in the second, and log2 of the alignment
// above that. This gives the last of those: the first element must lie at a multiple of `bytes`, a power of two.
constexpr unsigned aligned_to(unsigned bytes) { return bytes > 1 ? aligned_to(bytes / 2) + (1 << 16) : 0; }
constexpr bool asks_alignment(unsigned flags) { return flags >> 16; }

// What a declaration asks of an array. It fits one register.
struct ArraySpec {
  Element element;
  int8_t rank;
  Layout layout;
  uint8_t flags;
  Device device = Device::cpu;
  uint8_t alignment_bits = 0;

  constexpr int64_t alignment() const { return int64_t(1) << alignment_bits; }
  constexpr bool fortran() const { return layout == F_order || layout == F_padded; }
  // Whether the caller's array may have another dtype, or be a list or an array-like.
  constexpr bool casts() const { return flags & (Convert | Copy) && !(flags & SameDtype); }
  // A packed array always does, so that the spare bits of its last byte are never left to chance.
  constexpr bool starts_as_zeros() const { return !(flags & Uninitialized) || element.bits; }
};

template <class T, int Rank, Layout Order, unsigned Flags>
inline constexpr ArraySpec spec_of{
    Traits<T>::element,     Rank,       Order, uint8_t(Flags | (std::is_const_v<T> ? 0 : Writable)),
    Device(Flags >> 8 & 1), Flags >> 16};

struct Shape {
  const int64_t* lengths;
  int ndim;
};

constexpr int64_t unsigned_step(int64_t stride) { return stride < 0 ? -stride : stride; }

struct Array {
  char* data = nullptr;
  int ndim = 0;
  int gpu = -1;                   // which one it is on, if that is known
  Element element{DType::other};  // with `bits`: a sub-byte integer that has a byte to itself
  int64_t itemsize = 1;
  int alignment = 0;  // of a struct; a number's follows from its size
  bool readonly = false;
  bool swapped = false;
  bool rounded_up = false;  // packed: the last length counts any spare bits of the last byte
  int64_t shape[kMaxRank];
  int64_t stride[kMaxRank];  // in bytes, until conform() makes them elements

  static int64_t size_of(Shape of) {
    uint64_t product = 1;
    for (int axis = 0; axis < of.ndim; axis++) product *= of.lengths[axis];
    return int64_t(product);
  }
  int64_t size() const { return size_of({shape, ndim}); }

  void set_dense_strides(int64_t step, bool fortran = false) {
    for (int i = 0; i < ndim; i++) {
      int axis = fortran ? i : ndim - 1 - i;
      stride[axis] = step;
      step = int64_t(uint64_t(step) * (shape[axis] ? shape[axis] : 1));
    }
  }

  // Whether the elements lie side by side in C or Fortran order. The strides must count elements.
  CWRAP_SHARED bool has_dense_strides(bool fortran) const {
    int64_t step = 1;
    for (int i = 0; i < ndim; i++) {
      int axis = fortran ? i : ndim - 1 - i;
      if (shape[axis] == 0) return true;
      if (shape[axis] > 1 && stride[axis] != step) return false;
      step = int64_t(uint64_t(step) * shape[axis]);
    }
    return true;
  }

  // Null `strides` mean C order; otherwise each is multiplied by `unit` to give bytes.
  void set_shape(int rank, const int64_t* lengths, const int64_t* strides, int64_t unit) {
    ndim = rank;
    for (int axis = 0; axis < ndim; axis++) shape[axis] = lengths[axis];
    if (!strides) return set_dense_strides(itemsize);
    for (int axis = 0; axis < ndim; axis++) stride[axis] = int64_t(uint64_t(strides[axis]) * unit);
  }

  // Whether the strides suit `layout`. If they do, they are changed from bytes to elements. An axis of length 0 or 1
  // may come with any stride, and gets the one that BLAS accepts.
  CWRAP_SHARED bool conform(Layout layout) {
    bool fortran = layout == F_order || layout == F_padded, empty = size() == 0;
    bool may_pad = layout == C_padded || layout == F_padded;
    int64_t steps[kMaxRank], expected = 1;
    auto axis_at = [&](int depth) { return fortran ? depth : ndim - 1 - depth; };
    for (int depth = 0; depth < ndim; depth++) {
      int axis = axis_at(depth);
      int64_t step = expected;
      if (!empty && shape[axis] > 1) {
        if (stride[axis] != int64_t(uint64_t(step) * itemsize)) step = stride[axis] / itemsize;
        if ((step <= 0 && layout != any_strides) || stride[axis] != step * itemsize) return false;
        if (may_pad && depth > 0 && step >= expected) {  // the first real outer stride is `ld`
          for (int inner = 1; inner < depth; inner++) steps[axis_at(inner)] = step;
          may_pad = false;
        } else if (step != expected && layout < (depth ? strided_rows : strided)) {
          return false;
        }
      }
      steps[axis] = step;
      expected = int64_t(uint64_t(step) * (shape[axis] ? shape[axis] : 1));
    }
    for (int axis = 0; axis < ndim; axis++) stride[axis] = steps[axis];
    return true;
  }

  // Whether two elements may share memory. They cannot if each stride is longer than all that the smaller strides reach
  // together.
  bool may_overlap_itself() const {
    for (int axis = 0; axis < ndim; axis++) {
      int64_t reach = 0, step = unsigned_step(stride[axis]);
      for (int other = 0; other < ndim; other++)
        if (other != axis && unsigned_step(stride[other]) <= step)
          reach += unsigned_step(stride[other]) * (shape[other] - 1);
      if (shape[axis] > 1 && reach >= step) return size() > 0;
    }
    return false;
  }
};

// Where an empty array points if its producer gave no address: null stands for None.
alignas(64) inline char no_elements[64];

}  // namespace cwrap
