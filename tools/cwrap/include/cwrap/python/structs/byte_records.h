// Reads an array of structs from an array of uint8 whose last dimension is the size of one struct. A framework or a GPU
// has no structured dtypes, so that is the only form there. Removing that last dimension is called folding.
//
// This file also clears the padding of the structs that C writes, so that an output does not show what was on C's
// stack.
#pragma once
#include "record_checks.h"

namespace CWRAP_HIDDEN cwrap {

// Turns an array of bytes into one of structs. Its strides are in bytes, before and after.
CWRAP_SHARED void fold(const Reporter& reporter, int index, const StructClass& kind, Array& array) {
  int last = array.ndim - 1;
  if (last < 0 || array.shape[last] != kind.size)
    reporter.fail("ValueError", "%s must have a last dimension of %lld, the bytes of a %s, got shape %s",
                  reporter.name(index), static_cast<long long>(kind.size), kind.name,
                  tuple_text(array.shape, array.ndim).c_str());
  if (array.stride[last] != 1 && kind.size > 1 && array.size()) fail_layout(reporter, index, C_padded, array);
  array.ndim = last;
  array.element = {DType::other};
  array.itemsize = kind.size;
  array.alignment = kind.alignment;
}

// Two shapes in a row: the lengths that `...` stands for, and then the others.
struct JoinedShape {
  int64_t lengths[2 * kMaxRank];
  int ndim = 0;

  JoinedShape(Shape batch, Shape rest) {
    for (Shape part : {batch, rest})
      for (int axis = 0; axis < part.ndim; axis++) lengths[ndim++] = part.lengths[axis];
  }
  Shape shape() const { return {lengths, ndim}; }
};

template <class T>
using BytesOf = std::conditional_t<std::is_const_v<T>, const uint8_t, uint8_t>;

template <class T, int Rank, Layout Order, class Byte>
void fold_view(const Reporter& reporter, const StructClass& kind, const View<Byte, batched(0)>& bytes,
               View<T, Rank>& view) {
  if (!bytes.data) return view.set_none(bytes.parameter);
  Array array;
  array.data = reinterpret_cast<char*>(const_cast<uint8_t*>(bytes.data));
  array.set_shape(bytes.ndim, bytes.shape, bytes.stride, 1);
  fold(reporter, bytes.parameter, kind, array);
  accept(reporter, bytes.parameter, spec_of<T, Rank, Order, 0>, array);
  view.set(bytes.parameter, array, false);
}

// The same view with structs for elements. An output keeps its object.
template <class T, int Rank, Layout Order, template <class, int> class V, class Byte>
V<T, Rank> folded(const Reporter& reporter, const StructClass& kind, V<Byte, batched(0)> bytes) {
  V<T, Rank> view;
  fold_view<T, Rank, Order>(reporter, kind, bytes, view);
  if constexpr (std::is_base_of_v<Returned, V<T, Rank>>) static_cast<Returned&>(view) = static_cast<Returned&&>(bytes);
  return view;
}

// Stands in for `call` where the wrapper asks for an array of structs. It asks `call` for bytes, and folds them.
template <class Call>
struct ByteRecords {
  Call& call;
  const StructClass& kind;

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  auto array(int index) {
    return folded<T, Rank, Order>(call, kind, call.template array<BytesOf<T>, batched(0), Order, Flags>(index));
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  auto returned_copy(int index, bool must_copy = true) {
    return folded<T, Rank, Order>(call, kind,
                                  call.template returned_copy<uint8_t, batched(0), Order, Flags>(index, must_copy));
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  auto output(int index, Lengths lengths, Shape batch = {}) {
    JoinedShape leading(batch, shape_of(lengths));
    return folded<T, Rank, Order>(
        call, kind, call.template output<uint8_t, batched(0), Order, Flags>(index, {kind.size}, leading.shape()));
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  auto workspace(int index, Lengths lengths, Shape batch = {}) {
    JoinedShape leading(batch, shape_of(lengths));
    return folded<T, Rank, Order>(
        call, kind, call.template workspace<uint8_t, batched(0), Order, Flags>(index, {kind.size}, leading.shape()));
  }
};

template <class Call>
ByteRecords<Call> byte_records(Call& call, const StructClass& kind) {
  return {call, kind};
}

// Zeroes the bytes between the fields, but only in a struct whose members are all declared, since only there are they
// sure to be padding.
CWRAP_SHARED void clear_gaps(const StructClass& kind, char* record) {
  for (int i = 0; i < kind.count; i++) {
    const Field& field = kind.fields[i];
    for (int64_t at = 0; field.nested && at < field.size; at += field.nested->size)
      clear_gaps(*field.nested, record + field.offset + at);
    const int64_t end = field.offset + field.size;
    if (!kind.has_other_members) memset(record + end, 0, end_of_gap(kind, end) - end);
  }
}

// Zeroes the padding, with the compiler's own function if it has one.
template <class T>
CWRAP_INLINE void clear_padding(T& record, [[maybe_unused]] const StructClass& kind) {
#ifdef CWRAP_CLEAR_PADDING
  CWRAP_CLEAR_PADDING(&record);
#else
  clear_gaps(kind, reinterpret_cast<char*>(&record));
#endif
}

// Assigns a struct by its bytes, since a member may be const.
template <class T>
CWRAP_INLINE void store_struct(T& target, const T& value, const StructClass& kind) {
  memcpy(static_cast<void*>(&target), &value, sizeof value);
  clear_padding(target, kind);
}

template <class T, int Rank>
void clear_paddings(const View<T, Rank>& view, const StructClass& kind) {
  for (int64_t i = 0; i < view.size; i++) clear_padding(view.data[view.offset_of(i)], kind);
}

// Registers the function that packs a struct which is the element of an array or of a loop.
template <class CStruct, PyObject* (*Pack)(Frame&, const CStruct&)>
void allow_arrays(StructClass& kind) {
  static_assert(std::is_trivially_copyable_v<CStruct>, "the element of an array must be a plain struct");
  if (!kind.fields) fail("ImportError", "%s has a bit-field, so it cannot be the element of an array", kind.name);
  kind.pack = [](Frame& call, const void* value) { return Pack(call, *static_cast<const CStruct*>(value)); };
}

// Registers the function that unpacks such a struct, so that Python may also give it as a tuple.
template <class CStruct, CStruct (*Unpack)(Frame&, int)>
void allow_tuples(StructClass& kind) {
  kind.unpack = [](Frame& call, int index, void* target) {
    CStruct value = Unpack(call, index);
    memcpy(target, static_cast<const void*>(&value), sizeof value);
  };
}

}  // namespace cwrap
