// Checks an array against its declaration, and plans the arrays that a call makes.
//
// accept() is for an array that exists: it checks the rank, the layout, the alignment and whether it may be written. A
// new array takes three steps. plan_array() works out its shape and size, the target allocates the memory, and
// place_array() attaches it. Either way the Array is then ready for View::set.
#pragma once
#include "../core/reporter.h"
#include "../numbers/checked.h"
#include "../subbyte.h"
#include "axis_order.h"
#include "bools.h"

namespace CWRAP_HIDDEN cwrap {

inline void check_rank(const Reporter& reporter, int index, ArraySpec spec, const Array& array) {
  if (spec.rank >= 0 ? array.ndim != spec.rank : array.ndim < fixed_dimensions(spec.rank))
    reporter.fail_shape(index, {array.shape, array.ndim});
}

inline bool has_dtype(Element given, ArraySpec spec) {
  if (given.dtype == DType::float4_e2m1fn_x2 && spec.element.is_float4()) return true;
  return spec.element.dtype == DType::bytes || (given.dtype == spec.element.dtype && !given.bits);
}

inline int64_t alignment_of(const Array& array) {
  return array.alignment ? array.alignment : array.itemsize >> (array.element.kind() == Kind::complex);
}

inline bool is_aligned(const Array& array, ArraySpec spec) {
  return (uintptr_t(array.data) & ((alignment_of(array) - 1) | (spec.alignment() - 1))) == 0;
}

[[noreturn]] CWRAP_COLD void fail_alignment(const Reporter& reporter, int index, ArraySpec spec, const Array& array) {
  Text wanted;
  if (spec.alignment() > alignment_of(array)) wanted << "to " << spec.alignment() << " bytes";
  else wanted << "for " << (array.alignment ? "its struct" : array.element.name().c_str());
  reporter.fail("ValueError", "%s must be aligned %s, got address %p", reporter.name(index), wanted.c_str(),
                static_cast<void*>(array.data));
}

[[noreturn]] CWRAP_COLD void fail_layout(const Reporter& reporter, int index, Layout layout, const Array& array) {
  const char* wanted = layout == C_order        ? "be C-contiguous"
                       : layout == F_order      ? "be Fortran-contiguous"
                       : layout == C_padded     ? "have contiguous rows, in order"
                       : layout == F_padded     ? "have contiguous columns, in order"
                       : layout == strided_rows ? "have a contiguous last axis, and positive strides of whole elements"
                       : layout == strided      ? "have positive strides of whole elements"
                                                : "have strides of whole elements";
  reporter.fail("ValueError", "%s must %s, got shape %s with strides of %s bytes", reporter.name(index), wanted,
                tuple_text(array.shape, array.ndim).c_str(), tuple_text(array.stride, array.ndim).c_str());
}

[[noreturn]] CWRAP_COLD void fail_no_memory(const Reporter& reporter, int index) {
  reporter.fail("ValueError", "%s must have data, got an array without memory", reporter.name(index));
}

// The size of a C-contiguous array, whatever its elements; -1 for any other.
inline int64_t contiguous_bytes(const Array& array) {
  int64_t bytes = array.itemsize;
  for (int axis = array.size() ? array.ndim - 1 : -1; axis >= 0; bytes *= array.shape[axis--])
    if (array.shape[axis] > 1 && array.stride[axis] != bytes) return -1;
  return array.size() * array.itemsize;
}

// For `void x[n]`, which takes any contiguous array as its bytes.
inline void flatten_to_bytes(const Reporter& reporter, int index, Array& array) {
  int64_t bytes = contiguous_bytes(array);
  if (bytes < 0) fail_layout(reporter, index, C_order, array);
  array.element = {DType::uint8};
  array.itemsize = 1;
  array.swapped = false;
  array.set_shape(1, &bytes, nullptr, 1);
}

// How many bytes the last dimension of a packed array takes. The shape of `array` counts elements.
inline int64_t packed_row_bytes(const Reporter& reporter, int index, int bits, const Array& array) {
  int64_t length = array.shape[array.ndim - 1];
  if (array.ndim > 1 && length % 8 * bits % 8)
    reporter.fail("ValueError", "a row of %s must fill whole bytes, got %lld elements of %d bits", reporter.name(index),
                  static_cast<long long>(length), bits);
  return int64_t(cwrap_packed_size(length, bits));
}

// Changes the last dimension of a packed array from bytes to elements.
inline void count_packed(const Reporter& reporter, int index, int bits, Array& array) {
  int64_t& length = array.shape[array.ndim - 1];
  if (array.ndim > 1 && length % bits * 8 % bits)
    reporter.fail("ValueError", "a row of %s has %lld bytes, which is no whole number of %d-bit elements",
                  reporter.name(index), static_cast<long long>(length), bits);
  length = length / bits * 8 + length % bits * 8 / bits;
  array.rounded_up = array.ndim == 1;
  array.set_dense_strides(1);
}

inline void expect_usable_in_place(const Reporter& reporter, int index, ArraySpec spec, const Array& array) {
  if (array.swapped)
    reporter.fail("ValueError", "%s must be in native byte order, got a byte-swapped array", reporter.name(index));
  if (spec.flags & Writable && array.readonly)
    reporter.fail("ValueError", "%s must be writable, got a read-only array", reporter.name(index));
}

// Checks everything but the dtype, and leaves `array` ready for View::set.
CWRAP_SHARED void accept(const Reporter& reporter, int index, ArraySpec spec, Array& array) {
  if (spec.element.dtype == DType::bytes) flatten_to_bytes(reporter, index, array);
  check_rank(reporter, index, spec, array);
  expect_usable_in_place(reporter, index, spec, array);
  if (!array.conform(spec.layout)) fail_layout(reporter, index, spec.layout, array);
  if (!array.data || !is_aligned(array, spec)) {
    if (array.size() && !array.data) fail_no_memory(reporter, index);
    if (array.size()) fail_alignment(reporter, index, spec, array);
    array.data = no_elements;
  }
  if (spec.flags & Writable && has_free_strides(spec.layout) && array.may_overlap_itself())
    reporter.fail("ValueError", "%s is written to, so its elements must not overlap each other", reporter.name(index));
  if (spec.element.bits) count_packed(reporter, index, spec.element.bits, array);
  if (reads_invalid_bools(spec, array))
    reporter.fail("ValueError",
                  "%s has a byte that is neither 0 nor 1, so C cannot read it as bool: pass its bytes != 0",
                  reporter.name(index));
}

// Describes a dense array yet to be allocated, as it is stored (packed elements as bytes).
// Returns its size in bytes.
CWRAP_SHARED int64_t plan_array(const Reporter& reporter, int index, ArraySpec spec, Shape batch, Shape rest,
                                Array& array) {
  if (batch.ndim + rest.ndim > kMaxRank)
    reporter.fail("ValueError", "%s would have more than %d dimensions", reporter.name(index), kMaxRank);
  array.element = {spec.element.dtype};
  array.itemsize = info(spec.element.dtype).size;
  array.ndim = 0;
  Checked bytes = array.itemsize;
  for (Shape part : {batch, rest})
    for (int axis = 0; axis < part.ndim; axis++) {
      array.shape[array.ndim++] = part.lengths[axis];
      if (part.lengths[axis]) bytes = bytes * part.lengths[axis];
    }
  if (bytes.fault)
    reporter.fail("OverflowError", "%s of shape %s would be too large", reporter.name(index),
                  tuple_text(array.shape, array.ndim).c_str());
  if (spec.element.bits) array.shape[array.ndim - 1] = packed_row_bytes(reporter, index, spec.element.bits, array);
  array.set_dense_strides(1, spec.fortran());
  return array.size() * array.itemsize;
}

// Checks the declared alignment of memory that a framework has allocated, where cwrap had no say.
inline void expect_aligned(const Reporter& reporter, int index, ArraySpec spec, const Array& array) {
  if (spec.alignment_bits && array.size() && !is_aligned(array, spec)) fail_alignment(reporter, index, spec, array);
}

// Gives a planned array its memory, and leaves it ready for View::set.
inline void place_array(ArraySpec spec, Shape rest, void* memory, Array& array) {
  array.data = memory ? static_cast<char*>(memory) : no_elements;
  if (!spec.element.bits) return;
  array.shape[array.ndim - 1] = rest.lengths[rest.ndim - 1];
  array.set_dense_strides(1);
}

}  // namespace cwrap
