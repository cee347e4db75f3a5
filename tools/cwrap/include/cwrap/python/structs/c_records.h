// Describes an array of structs in C's memory, as c_array() does one of numbers.
#pragma once
#include "../arrays/memory.h"
#include "struct_fields.h"

namespace CWRAP_HIDDEN cwrap {

template <class T>
CArray c_records(StructClass& kind, const Checks& call, const char* name, const void* data, CheckedNumbers lengths,
                 Spacing spacing = {}) {
  numpy::descr_of(DType::uint8);  // this loads NumPy's C API
  return {call, name, {{DType::other}, std::is_const_v<T>, sizeof(T), struct_dtype(kind)}, data, lengths, spacing};
}

}  // namespace cwrap
