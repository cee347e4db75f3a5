// Finds bytes other than 0 and 1 in an array of bool. NumPy takes any byte but 0 for true, so a view of other data may
// hold them. In C, reading such a bool is undefined behaviour.
#pragma once
#include "array.h"

namespace CWRAP_HIDDEN cwrap {

// The bitwise or of the bytes.
CWRAP_VECTORISED uint8_t or_of_bytes(const char* bytes, int64_t count) {
  uint8_t bits = 0;
  CWRAP_VECTOR_LOOP
  for (int64_t i = 0; i < count; i++) bits |= uint8_t(bytes[i]);
  return bits;
}

// The same for an array with any strides, from `axis` on.
CWRAP_SHARED uint8_t or_of_bytes(const Array& array, const char* start, int axis) {
  if (axis == array.ndim) return uint8_t(*start);
  const int64_t step = array.stride[axis], length = step ? array.shape[axis] : 1;
  uint8_t bits = 0;
  for (int64_t i = 0; i < length; i++) bits |= or_of_bytes(array, start + i * step, axis + 1);
  return bits;
}

// Whether an array of bool in the host's memory has a byte above 1, as a view of other data can.
CWRAP_SHARED bool has_invalid_bools(const Array& array) {
  if (!array.data || !array.size()) return false;
  const bool is_dense = array.has_dense_strides(false) || array.has_dense_strides(true);
  return (is_dense ? or_of_bytes(array.data, array.size()) : or_of_bytes(array, array.data, 0)) > 1;
}

// Whether C would read such a byte. An array that C writes is not checked, since it may be uninitialised.
CWRAP_INLINE bool reads_invalid_bools(ArraySpec spec, const Array& array) {
  return CWRAP_UNLIKELY(spec.element.dtype == DType::boolean) && array.element.dtype == DType::boolean &&
         spec.device == Device::cpu && !(spec.flags & Writable) && has_invalid_bools(array);
}

}  // namespace cwrap
