// Copies one array into another that suits a declaration, for `convert` and `copy`. The copy is dense, and may have
// another dtype, byte order or layout. The target allocates it, so this file serves them all.
#pragma once
#include "../calls/match.h"
#include "../numbers/cast_rows.h"
#include "accept.h"

namespace CWRAP_HIDDEN cwrap {

// What a message says that the argument must be, as in "an array of float32".
inline Text expected_array(ArraySpec spec) {
  Text expected;
  if (spec.element.dtype == DType::bytes) expected << "a bytes-like object";
  else if (spec.element.bits) expected << "an array of uint8 that holds packed " << spec.element.name();
  else expected << "an array of " << spec.element.name();
  if (spec.casts()) expected << (rounds_to(spec) ? ", or round to that" : ", or cast to that safely");
  return expected;
}

inline Text element_name(const Reporter& reporter, int index) {
  return Text() << "each element of " << reporter.name(index);
}

// Whether the kernel cannot, or must not, use `source` itself.
inline bool needs_copy(Array source, ArraySpec spec) {
  if (spec.flags & Copy || !has_dtype(source.element, spec)) return true;
  if (spec.element.dtype == DType::bytes)
    return contiguous_bytes(source) < 0 || uintptr_t(source.data) % spec.alignment();
  if (reads_invalid_bools(spec, source)) return true;
  return source.swapped || !is_aligned(source, spec) || !source.conform(spec.layout);
}

// Whether a kernel could write to the array itself in place of a copy.
inline bool can_be_written(Array array, ArraySpec spec) {
  spec.flags &= ~Copy;
  if (array.readonly || needs_copy(array, spec)) return false;
  return !has_free_strides(spec.layout) || !(array.conform(spec.layout) && array.may_overlap_itself());
}

// Calls visit(offset, index, length, step) for each row of `to`, which is dense. `index` is where the row starts in
// `to`, in elements. `offset` and `step` say where it lies in `from`, in bytes. Axes are joined wherever the strides
// allow, so that rows are as long as they can be.
template <class Visit>
void for_each_row(const Array& from, const Array& to, Visit visit) {
  if (from.size() == 0) return;
  int64_t lengths[kMaxRank + 1] = {1}, steps[kMaxRank + 1] = {from.itemsize};
  int rank = 1;
  const bool fortran = !to.has_dense_strides(false);
  for (int depth = 0; depth < from.ndim; depth++) {
    int axis = fortran ? depth : from.ndim - 1 - depth;
    if (from.shape[axis] == 1) continue;
    if (lengths[rank - 1] == 1) steps[rank - 1] = from.stride[axis];
    if (from.stride[axis] == steps[rank - 1] * lengths[rank - 1]) {
      lengths[rank - 1] *= from.shape[axis];
    } else {
      lengths[rank] = from.shape[axis];
      steps[rank++] = from.stride[axis];
    }
  }
  int64_t counters[kMaxRank + 1];
  for (int depth = 0; depth < rank; depth++) counters[depth] = 0;
  for (int64_t offset = 0, index = 0;; index += lengths[0]) {
    visit(offset, index, lengths[0], steps[0]);
    int depth = 1;
    for (; depth < rank && ++counters[depth] == lengths[depth]; depth++) {
      offset -= (lengths[depth] - 1) * steps[depth];
      counters[depth] = 0;
    }
    if (depth == rank) return;
    offset += steps[depth];
  }
}

// Copies between two arrays of one shape and element size.
CWRAP_SHARED void copy_elements(const Array& from, const Array& to) {
  for_each_row(from, to, [&](int64_t offset, int64_t index, int64_t length, int64_t step) {
    copy_row(from.data + offset, step, to.data + index * from.itemsize, from.itemsize, length, from.itemsize);
  });
}

// Copies and converts to `type`, and raises at the first element that does not fit. `cast` may be null; see
// row_cast_to.
CWRAP_SHARED void cast_elements(const Reporter& reporter, int index, const Array& from, Element type, CastRow cast,
                                const Array& to) {
  const bool is_same = from.element.dtype == type.dtype && !type.bits && !from.swapped;
  if (is_same && type.dtype != DType::boolean) return copy_elements(from, to);
  for_each_row(from, to, [&](int64_t offset, int64_t first, int64_t length, int64_t step) {
    const char* source = from.data + offset;
    int64_t fitting = cast ? cast(from, source, step, to.data + first * to.itemsize, length)
                           : cast_one_by_one(from, source, step, type, to.data, first, length);
    if (fitting == length) return;
    const Text what = element_name(reporter, index),
               value = number_text(load_number(from, source + fitting * step), from.element);
    if (type.is_float4())
      reporter.fail("ValueError", "%s must be exactly a float4_e2m1fn, got %s: cwrap.pack rounds", what.c_str(),
                    value.c_str());
    reporter.fail_range(what.c_str(), type, value.c_str());
  });
}

// Makes `array` describe `source` itself if that will do, and otherwise a copy. `allocate(spec, shape)` must give
// `array` the memory for that copy.
template <class Allocate>
void copy_in(const Reporter& reporter, int index, ArraySpec spec, CastRow cast, const Array& source, Array& array,
             Allocate allocate) {
  if (!needs_copy(source, spec)) return accept(reporter, index, spec, array = source);
  if (!source.data && source.size()) fail_no_memory(reporter, index);
  spec.flags |= Uninitialized;
  if (spec.element.dtype == DType::bytes) {
    int64_t bytes = source.size() * source.itemsize;
    allocate(spec, Shape{&bytes, 1});
    Array dense = source;
    dense.data = array.data;
    dense.set_dense_strides(1);
    return copy_elements(source, dense);
  }
  check_rank(reporter, index, spec, source);
  ArraySpec stored = spec;
  if (has_dtype(source.element, spec)) stored.element.bits = 0;  // packed bytes are copied as they stand
  allocate(stored, Shape{source.shape, source.ndim});
  if (stored.element.bits == spec.element.bits)
    return cast_elements(reporter, index, source, spec.element, cast, array);
  copy_elements(source, array);
  count_packed(reporter, index, spec.element.bits, array);
}

}  // namespace cwrap
