// Presents a C struct as a named tuple. The generator writes a function that packs each struct, and one that unpacks it
// through Fields.
//
// A struct can also be an array's element, which the runtime calls a record. The other files here serve that:
//
//   struct_fields.h  where C puts each field, and the matching NumPy dtype
//   records.h        arrays of structs on the CPU
//   byte_records.h   the same as arrays of bytes, for the frameworks and the GPU
//   record_checks.h  checks the enums, text and bools in such an array
//
// parts.h takes a mapping or an object apart, and so also serves a struct that points to arrays.
#pragma once
#include "parts.h"

// The address of a member. It avoids `&` on the member itself, of which compilers warn in a packed struct.
#define CWRAP_BYTES_OF(member) const_cast<char*>(&reinterpret_cast<const volatile char&>(member))

// The type of a member, or of its items.
#define CWRAP_ITEM_OF(CStruct, name) \
  std::remove_cv_t<std::remove_all_extents_t<decltype(std::declval<CStruct&>().name)>>

namespace CWRAP_HIDDEN cwrap {

// A dtype has a field such as `_bytes_8` for each run of bytes that may hold members which were not declared.
constexpr char kUndeclared[] = "_bytes_";

// A list of the names of a dtype's fields, without those that start with kUndeclared.
CWRAP_COLD Object declared_names(PyObject* dtype) {
  Object all = attribute(dtype, "names"), declared = PyList_New(0), prefix = PyUnicode_FromString(kUndeclared);
  for (Py_ssize_t i = 0; all.get() != Py_None && i < tuple_size(all.get()); i++) {
    PyObject* name = tuple_item(all.get(), i);
    if (!check_status(int(PyUnicode_Tailmatch(name, prefix.get(), 0, PY_SSIZE_T_MAX, -1))))
      check_status(PyList_Append(declared.get(), name));
  }
  return declared;
}

// Whether the object is one element of a structured array that has the struct's fields.
CWRAP_COLD bool is_record_scalar(PyObject* object, const StructClass& kind) {
  if (!numpy::is_scalar(object)) return false;
  Object names = PyList_AsTuple(declared_names(attribute(object, "dtype").get()).get());
  return check_status(PyObject_RichCompareBool(names.get(), attribute(kind.type, "_fields").get(), Py_EQ));
}

// A tuple of the fields of a mapping, or of an object with those attributes. For any other object it is empty. A
// mapping with the wrong keys raises, unless `only_trying` is set.
CWRAP_SHARED Object fields_by_name(const Frame& frame, int index, const StructClass& kind, bool only_trying) {
  PyObject* object = frame.object(index);
  if (PyList_Check(object) || numpy::is_array(object) || numpy::is_scalar(object)) return {};
  if (!kind.form) kind.form = new Form{kind.name, kind.signature->text, ""};
  Object* found = new Object[kind.count];
  Finally release([=] { delete[] found; });
  if (!PartFinder(frame, index, *kind.form, found, only_trying || !is_mapping(object)).find()) return {};
  Object fields = PyTuple_New(kind.count);
  for (int i = 0; i < kind.count; i++) PyTuple_SetItem(fields.get(), i, found[i].release());
  return fields;
}

inline Match match_struct(const Frame& frame, int index, const StructClass& kind) {
  PyObject* object = frame.object(index);
  if (!frame.given(index)) return Match::exact;
  if (!PyTuple_Check(object)) {
    const bool suits = is_record_scalar(object, kind) || fields_by_name(frame, index, kind, /* only_trying */ true);
    return suits ? Match::promoted : Match::none;
  }
  if (tuple_size(object) != kind.count) return Match::none;
  return PyObject_TypeCheck(object, as_type(kind.type)) ? Match::exact
         : PyTuple_CheckExact(object)                   ? Match::promoted
                                                        : Match::none;
}

CWRAP_COLD Object fields_of_record(PyObject* record, const StructClass& kind) {
  Object names = attribute(kind.type, "_fields"), fields = PyTuple_New(kind.count);
  for (int i = 0; i < kind.count; i++)
    PyTuple_SetItem(fields.get(), i, Object(PyObject_GetItem(record, tuple_item(names.get(), i))).release());
  return fields;
}

// Copies the bytes of such an element to `target`, if it has the struct's own dtype.
CWRAP_COLD void copy_record(PyObject* record, const StructClass& kind, void* target) {
  if (!kind.dtype || !check_status(PyObject_RichCompareBool(attribute(record, "dtype").get(), kind.dtype, Py_EQ)))
    return;
  Object bytes = PyObject_CallMethod(record, "tobytes", nullptr);
  memcpy(target, PyBytes_AsString(bytes.get()), kind.size);
}

[[noreturn]] CWRAP_COLD void fail_bit_field(const Reporter& call, int index, long long value) {
  call.fail("OverflowError", "%s must fit its bit-field, got %lld", call.name(index), value);
}

// `call` for the fields of a struct argument. Each field is a slot, and so is read and checked as an argument is.
template <int Count>
class Fields : public Arguments {
 public:
  Fields(Frame& outer, int index, const StructClass& kind)
      : Arguments(own_, items_, Count),
        outer_(outer),
        index_(index),
        kind_(kind),
        own_(kind.signature->on_behalf_of(outer.signature, outer.name(index))) {
    PyObject* object = outer.object(index);
    if (!PyTuple_Check(object)) {
      is_record_ = is_record_scalar(object, kind);
      Object fields = is_record_ ? fields_of_record(object, kind) : fields_by_name(outer, index, kind, false);
      object = fields ? keep(self, static_cast<Object&&>(fields)) : nullptr;
    } else if (match_struct(outer, index, kind) == Match::none) {
      object = nullptr;
    }
    if (!object)
      outer.fail_type(index, Text().add("a %s or a tuple of %d", kind.name, Count).c_str(), outer.object(index));
    for (int i = 0; i < Count; i++) items_[i] = tuple_item(object, i);
  }

  // A field may point into what was held for it, such as encoded text, so the outer call takes that over.
  ~Fields() {
    for (Held* item = held; item; item = item->next) item->parameter = index_;
    move_nodes(held, outer_.held, [](const Held&) { return true; });
  }

  // An element of a structured array brings along the members that were not declared.
  template <class CStruct>
  void copy_undeclared([[maybe_unused]] CStruct& value) const {
    if constexpr (std::is_trivially_copyable_v<CStruct>) {
      if (kind_.has_other_members && is_record_) copy_record(outer_.object(index_), kind_, &value);
    }
  }

 private:
  Frame& outer_;
  int index_;
  const StructClass& kind_;
  Signature own_;
  bool is_record_ = false;
  PyObject* items_[Count];
};

}  // namespace cwrap
