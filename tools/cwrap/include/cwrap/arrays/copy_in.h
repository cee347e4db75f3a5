// The part of `convert` and `copy` that is the same on every target: from one array to another.
#pragma once
#include "../calls/match.h"
#include "../numbers/cast.h"
#include "accept.h"

namespace CWRAP_HIDDEN cwrap {

inline Text expected_array(ArraySpec spec) {
  Text expected;
  if (spec.element.dtype == DType::bytes) expected << "a bytes-like object";
  else if (spec.element.bits) expected << "an array of uint8 that holds packed " << spec.element.name();
  else expected << "an array of " << spec.element.name();
  return expected << (spec.flags & (Convert | Copy) ? ", or cast to that safely" : "");
}

inline Text element_name(const Reporter& reporter, int index) {
  return Text() << "each element of " << reporter.name(index);
}

inline bool needs_copy(Array source, ArraySpec spec) {
  if (spec.flags & Copy || !has_dtype(source.element, spec)) return true;
  if (spec.element.dtype == DType::bytes) return contiguous_bytes(source) < 0;
  return source.swapped || !is_aligned(source) || !source.conform(spec.layout);
}

CWRAP_SHARED void cast_elements(const Reporter& reporter, int index, const Array& from, ArraySpec spec,
                                const Array& to) {
  Element type = spec.element;
  if (from.element.dtype == type.dtype && !type.bits && !from.swapped) return copy_elements(from, to);
  auto cast = [&](int64_t source, int64_t target) {
    Number number = load_number(from, from.data + source);
    if (is_integer(type.kind()) && !integer_fits(number, from.element, type))
      reporter.fail_range(element_name(reporter, index).c_str(), type, number_text(number, from.element).c_str());
    store_number(type, to.data, target, number);
  };
  if (from.size()) walk({from.shape, from.ndim}, from.stride, to.stride, 0, 0, cast);
}

// Makes `array` the `source` itself if that will do, else a copy. `allocate(spec, shape)` gives it its memory.
template <class Allocate>
void copy_in(const Reporter& reporter, int index, ArraySpec spec, const Array& source, Array& array,
             Allocate allocate) {
  if (!needs_copy(source, spec)) return accept(reporter, index, spec, array = source);
  if (!source.data && source.size()) fail_no_memory(reporter, index);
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
  cast_elements(reporter, index, source, stored, array);
  if (stored.element.bits != spec.element.bits) count_packed(reporter, index, spec.element.bits, array);
}

}  // namespace cwrap
