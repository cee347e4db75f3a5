// Arrays of structs, called records, in a CPython wrapper.
//
// The usual form is a NumPy structured array with exactly the struct's dtype, which C uses in place. An array of bytes
// from any library will do too (see byte_records.h). Under `convert`, lists of tuples and other structured dtypes are
// copied in.
#pragma once
#include "array_fields.h"
#include "byte_records.h"

namespace CWRAP_HIDDEN cwrap {

inline bool is_structured(PyObject* object) {
  return numpy::is_array(object) && numpy::fields_of(object).descr->type_number == numpy::kVoid;
}

inline bool are_equal(PyObject* a, PyObject* b) { return check_status(PyObject_RichCompareBool(a, b, Py_EQ)); }

inline bool has_struct_dtype(PyObject* array, StructClass& kind) {
  return are_equal(&numpy::fields_of(array).descr->ob_base, struct_dtype(kind));
}

// A new structured array of zeros.
inline Object new_records(StructClass& kind, Shape shape, int64_t alignment = 1) {
  if (alignment < kind.alignment) alignment = kind.alignment;
  if (alignment > numpy::kOwnAlignment)
    return numpy::new_aligned_array(Object::borrow(struct_dtype(kind)), shape, false, true,
                                    Array::size_of(shape) * kind.size, alignment);
  PyObject* dtype = Py_NewRef(struct_dtype(kind));  // NumPy takes this reference
  return numpy::entry<PyObject*(int, const int64_t*, PyObject*, int)>(numpy::kZeros)(shape.ndim, shape.lengths, dtype,
                                                                                     0);
}

inline void describe_structured(PyObject* object, const StructClass& kind, Array& array) {
  const numpy::Fields& fields = numpy::fields_of(object);
  array.data = fields.data;
  array.element = {DType::other};
  array.itemsize = kind.size;
  array.alignment = kind.alignment;
  array.readonly = !(fields.flags & numpy::kWritable);
  array.set_shape(fields.ndim, fields.shape, fields.strides, 1);
}

// Whether two dtypes have the same fields, in any order. Fields for members that were not declared do not count.
CWRAP_COLD bool has_same_names(PyObject* dtype, PyObject* other) {
  return are_equal(Object(PySet_New(declared_names(dtype).get())).get(),
                   Object(PySet_New(declared_names(other).get())).get());
}

// Copies one structured array to another by the names of the fields, where NumPy's own cast would go by position. Each
// field converts as an array of numbers does. `path` names the field in messages.
CWRAP_COLD void copy_fields(const Frame& frame, int index, const char* path, PyObject* from, PyObject* to) {
  Object given = attribute(from, "dtype"), wanted = attribute(to, "dtype");
  Object names = attribute(wanted.get(), "names"), given_names = attribute(given.get(), "names");
  auto refuse = [&] {
    frame.fail("TypeError", "%s must have the dtype %s, or convert to it safely, got %s", path,
               python_text("%S", wanted.get()).c_str(), python_text("%S", given.get()).c_str());
  };
  if (!are_equal(attribute(from, "shape").get(), attribute(to, "shape").get()))
    frame.fail("ValueError", "%s must have shape %s, got %s", path,
               python_text("%S", attribute(to, "shape").get()).c_str(),
               python_text("%S", attribute(from, "shape").get()).c_str());
  if ((names.get() == Py_None) != (given_names.get() == Py_None)) refuse();
  if (names.get() != Py_None) {
    if (!has_same_names(given.get(), wanted.get())) refuse();
    for (Py_ssize_t i = 0; i < tuple_size(names.get()); i++) {
      PyObject* name = tuple_item(names.get(), i);
      if (!check_status(PySequence_Contains(given_names.get(), name))) continue;  // undeclared members stay zeros
      copy_fields(frame, index, (Text() << path << python_text("[%R]", name)).c_str(),
                  Object(PyObject_GetItem(from, name)).get(), Object(PyObject_GetItem(to, name)).get());
    }
    return;
  }
  Element source = numpy::element_of(numpy::fields_of(from).descr),
          type = numpy::element_of(numpy::fields_of(to).descr);
  bool narrows = is_integer(source.kind()) && is_integer(type.kind());
  if (!narrows &&
      !is_true(PyObject_CallFunctionObjArgs(numpy::function("can_cast").get(), given.get(), wanted.get(), nullptr)))
    refuse();
  if (narrows && is_true(attribute(from, "size")))
    for (const char* extreme : {"min", "max"})
      read_number(frame, path, Object(PyObject_CallMethod(from, extreme, nullptr)).get(), type);
  check_status(PyObject_SetItem(to, Py_Ellipsis, from));
}

// A tuple is one struct, except where the declared rank asks for rows.
inline bool is_row_of_records(PyObject* object, int rows_wanted) {
  return PyList_Check(object) || (rows_wanted > 0 && PyTuple_Check(object));
}

CWRAP_COLD void fill_records(Frame& frame, int index, const StructClass& kind, PyObject* object, const Array& to,
                             int axis, char* at) {
  if (axis == to.ndim) {
    Item item(frame, index, object);
    kind.unpack(item, 0, at);
    return clear_gaps(kind, at);
  }
  if (!is_row_of_records(object, 1) || PySequence_Size(object) != to.shape[axis])
    frame.fail("ValueError", "%s must have rows of equal length, got a ragged list", frame.name(index));
  for (int64_t i = 0; i < to.shape[axis]; i++)
    fill_records(frame, index, kind, Object(PySequence_GetItem(object, i)).get(), to, axis + 1,
                 at + i * to.stride[axis]);
}

CWRAP_COLD Object records_from_list(Frame& frame, int index, StructClass& kind, PyObject* list, int rank) {
  Array array;
  for (Object item = Object::borrow(list); array.ndim < kMaxRank && is_row_of_records(item.get(), rank - array.ndim);
       item = PySequence_GetItem(item.get(), 0))
    if ((array.shape[array.ndim++] = PySequence_Size(item.get())) == 0) break;
  while (array.size() == 0 && array.ndim < rank) array.shape[array.ndim++] = 0;
  Object records = new_records(kind, {array.shape, array.ndim});
  describe_structured(records.get(), kind, array);
  fill_records(frame, index, kind, list, array, 0, array.data);
  return records;
}

// Describes an argument as an array of structs, with strides in bytes, or raises. If the spec casts, lists and other
// structured dtypes are copied in.
CWRAP_SHARED Producer describe_records(Frame& frame, int index, PyObject* object, StructClass& kind, ArraySpec spec,
                                       Array& array) {
  bool converts = spec.casts(), is_written = spec.flags & Writable && !(spec.flags & (Convert | Copy));
  if (converts && (PyList_Check(object) || PyTuple_Check(object)))
    object = frame.keep(index, records_from_list(frame, index, kind, object, fixed_dimensions(spec.rank)));
  if (is_written) numpy::warn_of_shared_memory(object, frame.name(index));
  Producer producer =
      converts ? describe_array_like(frame, index, object, array) : describe_array(frame, index, object, array);
  if (producer == Producer::other && array.element.dtype == DType::other && PyObject_CheckBuffer(object))
    object = frame.keep(index, call_one(numpy::function("asarray").get(), object));  // no copy: it reads the format
  if (producer == Producer::torch && is_written) tensors::prepare_write(frame, index, object);
  if (producer != Producer::none && array.element.dtype == DType::uint8) {
    fold(frame, index, kind, array);
    return producer;
  }
  bool has_fields = is_structured(object);
  if (has_fields && converts && !has_struct_dtype(object, kind)) {
    PyObject* copy = frame.keep(index, new_records(kind, {array.shape, array.ndim}));
    copy_fields(frame, index, frame.name(index), object, copy);
    object = copy;
  } else if (!has_fields || !has_struct_dtype(object, kind)) {
    Text expected = Text() << "an array of " << kind.name
                           << python_text(", which has the dtype %S", struct_dtype(kind));
    Object dtype = producer == Producer::none ? Object() : optional_attribute(object, "dtype");
    if (!dtype) frame.fail_type(index, expected.c_str(), object);
    frame.fail("TypeError", "%s must be %s, got dtype %s", frame.name(index), expected.c_str(),
               python_text("%S", dtype.get()).c_str());
  }
  describe_structured(object, kind, array);
  return Producer::numpy;
}

// A new array of zeros, with strides in bytes. It is a structured array, or where the outputs are tensors, a tensor of
// bytes.
CWRAP_SHARED Object allocate_records(Frame& frame, int index, StructClass& kind, ArraySpec spec, Shape shape,
                                     Array& array) {
  ArraySpec bytes = spec_of<uint8_t, batched(0), C_order, 0>;
  bytes.alignment_bits = spec.alignment_bits;
  Object object;
  if (frame.first_tensor) {
    object = allocate_array(frame, index, bytes, shape, {&kind.size, 1}, array);
    fold(frame, index, kind, array);
  } else {
    plan_array(frame, index, bytes, shape, {&kind.size, 1}, array);  // for its checks
    object = new_records(kind, shape, spec.alignment());
    describe_structured(object.get(), kind, array);
  }
  return object;
}

// Stands in for `call` where the wrapper asks for an array of structs.
class Records {
 public:
  Records(Frame& frame, StructClass& kind) : frame_(frame), kind_(kind) {}

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> array(int index) {
    View<T, Rank> view;
    read(index, spec_of<T, Rank, Order, Flags>, view, nullptr);
    return view;
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  Output<T, Rank> returned_copy(int index, bool must_copy = true) {
    constexpr ArraySpec own = spec_of<T, Rank, Order, Flags & ~Copy>;
    Output<T, Rank> output;
    bool is_shared = !must_copy && fits_in_place(index, own);
    output.object = Object::borrow(is_shared ? frame_.object(index) : Py_None);
    read(index, is_shared ? own : spec_of<T, Rank, Order, Flags | Copy>, output, &output);
    return output;
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  Output<T, Rank> output(int index, Lengths lengths, Shape batch = {}) {
    Output<T, Rank> output;
    Array array;
    make(index, spec_of<T, Rank, Order, Flags>, JoinedShape(batch, shape_of(lengths)).shape(), array, output);
    output.set(index, array, false);
    return output;
  }

 private:
  // For `copy: if_needed`: whether the kernel can write to the caller's own array.
  CWRAP_SHARED bool fits_in_place(int index, ArraySpec spec) {
    PyObject* object = frame_.object(index);
    Array array;
    if (!describe_writable(frame_, index, array)) return false;
    if (array.element.dtype == DType::uint8) fold(frame_, index, kind_, array);
    else if (is_structured(object) && has_struct_dtype(object, kind_)) describe_structured(object, kind_, array);
    else return false;
    return can_be_written(array, spec);
  }

  template <class V>
  void read(int index, ArraySpec spec, V& view, Returned* returned) {
    if (spec.flags & Nullable && frame_.is_none(index)) return view.set_none(index);
    Array array;
    read_or_copy(index, spec, array, returned);
    view.set(index, array, false);
  }

  CWRAP_SHARED void read_or_copy(int index, ArraySpec spec, Array& array, Returned* returned) {
    note_producer(frame_, index, describe_records(frame_, index, frame_.object(index), kind_, spec, array));
    if (spec.flags & (Convert | Copy) && needs_copy(array, spec)) {
      Array source = array;
      if (!source.data && source.size()) fail_no_memory(frame_, index);
      Object copy = allocate_records(frame_, index, kind_, spec, {source.shape, source.ndim}, array);
      array.readonly = false;
      Array target = array;
      target.set_dense_strides(1);
      copy_elements(source, target);
      if (returned) returned->object = static_cast<Object&&>(copy);
      else frame_.keep(index, static_cast<Object&&>(copy));
    }
    accept(frame_, index, spec, array);
  }

  CWRAP_SHARED void make(int index, ArraySpec spec, Shape shape, Array& array, Returned& returned) {
    if (PyObject* object = supplied_output(frame_, index)) {
      describe_records(frame_, index, object, kind_, spec, array);
      expect_out_shape(frame_, index, array, shape);
      returned = {Object::borrow(object), Device::cpu, true};
    } else {
      returned.object = allocate_records(frame_, index, kind_, spec, shape, array);
    }
    accept(frame_, index, spec, array);
  }

  Frame& frame_;
  StructClass& kind_;
};

inline Records records(Frame& frame, StructClass& kind) { return {frame, kind}; }

// How well an argument suits an array of structs, for choosing among overloads.
CWRAP_SHARED Match match_records(Frame& frame, int index, StructClass& kind, bool converts) {
  if (!frame.given(index)) return Match::exact;
  PyObject* object = frame.object(index);
  if (PyList_Check(object) || PyTuple_Check(object)) {
    Object first = Object::borrow(object);
    for (int depth = 0; depth < kMaxRank && PyList_Check(first.get()) && PyList_Size(first.get()); depth++)
      first = PySequence_GetItem(first.get(), 0);
    if (!converts || !(PyList_Check(first.get()) || PyTuple_Check(first.get()))) return Match::none;
    return PyObject_TypeCheck(first.get(), as_type(kind.type)) ? Match::promoted : Match::by_value;
  }
  if (is_structured(object)) {
    if (has_struct_dtype(object, kind)) return Match::exact;
    bool has_names = has_same_names(attribute(object, "dtype").get(), struct_dtype(kind));
    return converts && has_names ? Match::promoted : Match::none;
  }
  Array array;
  if (describe_array(frame, index, object, array) == Producer::none) return Match::none;
  if (array.element.dtype == DType::other && array.itemsize == kind.size) return Match::by_value;  // such as ctypes'
  bool has_bytes = array.element.dtype == DType::uint8 && array.ndim && array.shape[array.ndim - 1] == kind.size;
  return has_bytes ? Match::promoted : Match::none;
}

}  // namespace cwrap
