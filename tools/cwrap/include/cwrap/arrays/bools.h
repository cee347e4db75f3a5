// NumPy takes any byte but 0 for true. In C, a bool that is neither 0 nor 1 is undefined.
#pragma once
#include "array.h"

namespace CWRAP_HIDDEN cwrap {

CWRAP_VECTORISED uint8_t all_bits(const char* bytes, int64_t count) {
  uint8_t bits = 0;
  CWRAP_VECTOR_LOOP
  for (int64_t i = 0; i < count; i++) bits |= uint8_t(bytes[i]);
  return bits;
}

CWRAP_SHARED uint8_t all_bits(const Array& array, const char* start, int axis) {
  if (axis == array.ndim) return uint8_t(*start);
  const int64_t step = array.stride[axis], length = step ? array.shape[axis] : 1;
  uint8_t bits = 0;
  for (int64_t i = 0; i < length; i++) bits |= all_bits(array, start + i * step, axis + 1);
  return bits;
}

// Whether an array of bool in the host's memory has a byte above 1, as a view of other data can.
CWRAP_SHARED bool has_invalid_bools(const Array& array) {
  if (!array.data || !array.size()) return false;
  const bool is_dense = array.has_dense_strides(false) || array.has_dense_strides(true);
  return (is_dense ? all_bits(array.data, array.size()) : all_bits(array, array.data, 0)) > 1;
}

CWRAP_INLINE bool reads_invalid_bools(ArraySpec spec, const Array& array) {
  return CWRAP_UNLIKELY(spec.element.dtype == DType::boolean) && array.element.dtype == DType::boolean &&
         spec.device == Device::cpu && !(spec.flags & Writable) && has_invalid_bools(array);
}

}  // namespace cwrap
