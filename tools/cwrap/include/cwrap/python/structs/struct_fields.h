// Finds out where C puts the fields of a struct, and makes the NumPy dtype with the same layout.
//
// A declaration lists only names and types, and may leave members out. So the offsets come from the compiler, through
// the macros below, and are recorded at import.
#pragma once
#include "../values/enums.h"
#include "structs.h"

// A lambda that describes the member `name` of the struct that it is given. A bit-field has no size and no address, so
// the lambda is not callable for one.
#define CWRAP_MEMBER(name)                                                                                      \
  [](auto& value) -> decltype(void(sizeof value.name), ::cwrap::Field()) {                                      \
    return ::cwrap::Field::of<decltype(value.name)>(#name, CWRAP_BYTES_OF(value.name) - CWRAP_BYTES_OF(value)); \
  }

// A lambda that is callable only with a struct which takes these initialisers. It tells whether members were left out.
// clang-format off
#define CWRAP_TAKES(...)                                                             \
  CWRAP_ALLOW_FEW_INITIALISERS                                                       \
  [](auto& value) -> decltype(void(std::decay_t<decltype(value)>{__VA_ARGS__})) {}   \
  CWRAP_RESTORE_WARNINGS
// clang-format on

namespace CWRAP_HIDDEN cwrap {

// The place and the type of one member.
struct Field {
  static constexpr int kMostDimensions = 8;
  const char* name = nullptr;  // in C
  int64_t offset = -1;         // negative if it has none
  int64_t size = 0;
  DType dtype = DType::other;  // `bytes` for text
  StructClass* nested = nullptr;
  const EnumClass* members = nullptr;  // set for an enum that is no set of flags
  int ndim = 0;
  int64_t shape[kMostDimensions] = {};
  int64_t item_size = 0;

  bool is_text() const { return dtype == DType::bytes && ndim; }
  // Whether some patterns of bytes are not valid in this field, so that record_checks.h must look at it.
  bool is_restricted() const {
    return members || is_text() || dtype == DType::boolean || (nested && nested->has_restricted_fields);
  }

  template <class Member>
  static Field of(const char* name, int64_t offset) {
    Field field{name, offset, sizeof(Member)};
    field.measure<Member>();
    field.item_size = sizeof(std::remove_all_extents_t<Member>);
    return field;
  }

  // Sets the shape and the dtype from the member's C type.
  template <class T>
  void measure() {
    if constexpr (std::is_array_v<T>) {
      shape[ndim++] = std::extent_v<T>;
      measure<std::remove_extent_t<T>>();
    } else if constexpr (std::is_enum_v<T>) {
      dtype = dtype_of<std::underlying_type_t<T>>();
    } else {
      dtype = dtype_of<std::remove_cv_t<T>>();
    }
  }
};

// Describes a member, given its CWRAP_MEMBER. `dtype` and `nested` say what C's type cannot: that it is text, a
// library's complex number, or a declared struct.
template <class CStruct, class Member>
Field field(Member member, DType dtype = DType::other, StructClass* nested = nullptr) {
  Field found;
  if constexpr (std::is_invocable_v<Member, CStruct&>) {
    void* memory = ::operator new(sizeof(CStruct), std::align_val_t(alignof(CStruct)));  // it is never read
    found = member(*static_cast<CStruct*>(memory));
    ::operator delete(memory, std::align_val_t(alignof(CStruct)));
  }
  if (dtype != DType::other) found.dtype = dtype;
  found.nested = nested;
  return found;
}

template <class CStruct, class Member>
Field field(Member member, const EnumClass& members) {
  Field found = field<CStruct>(member);
  found.members = &members;
  return found;
}

// The offset of the next declared field at or after `offset`, or else the size of the struct.
inline int64_t end_of_gap(const StructClass& kind, int64_t offset) {
  int64_t end = kind.size;
  for (int i = 0; i < kind.count; i++)
    if (kind.fields[i].offset + kind.fields[i].size > offset && kind.fields[i].offset < end)
      end = kind.fields[i].offset;
  return end > offset ? end : offset;
}

// The field's entry in a dtype's `formats`. For a nested struct, `item` is the dtype of that.
CWRAP_COLD Object field_format(const Field& field, Object item) {
  int ndim = field.ndim;
  if (field.dtype == DType::bytes) item = PyUnicode_FromFormat("S%d", ndim ? int(field.shape[--ndim]) : 1);
  else if (!item) item = Object::borrow(&numpy::import_descr(field.dtype)->ob_base);
  return Py_BuildValue("(OO)", item.get(), integer_tuple(field.shape, ndim).get());
}

// A borrowed reference to the struct's dtype, which is made on first use.
CWRAP_COLD PyObject* struct_dtype(StructClass& kind) {
  if (kind.dtype) return kind.dtype;
  if (!kind.fields) fail("TypeError", "%s has a bit-field, or is no plain struct, so it has no dtype", kind.name);
  Object names = PyList_New(0), formats = PyList_New(0), offsets = PyList_New(0), make = numpy::function("dtype");
  auto add = [&](const Object& name, const Object& format, int64_t offset) {
    check_status(PyList_Append(names.get(), name.get()));
    check_status(PyList_Append(formats.get(), format.get()));
    check_status(PyList_Append(offsets.get(), Object(PyLong_FromLongLong(offset)).get()));
  };
  // NumPy does not copy what it takes for padding, so bytes that may be a member get a field too.
  auto add_undeclared = [&](long long offset) {
    long long size = kind.has_other_members ? end_of_gap(kind, offset) - offset : 0;
    Object name = PyUnicode_FromFormat("%s%lld", kUndeclared, offset);
    if (size && !check_status(PySequence_Contains(names.get(), name.get())))
      add(name, PyUnicode_FromFormat("V%lld", size), offset);
  };
  add_undeclared(0);
  for (int i = 0; i < kind.count; i++) {
    const Field& field = kind.fields[i];
    Object format = field_format(field, field.nested ? Object::borrow(struct_dtype(*field.nested)) : Object());
    add(PySequence_GetItem(attribute(kind.type, "_fields").get(), i), format, field.offset);
    add_undeclared(field.offset + field.size);
  }
  Object layout = Py_BuildValue("{sOsOsOsL}", "names", names.get(), "formats", formats.get(), "offsets", offsets.get(),
                                "itemsize", static_cast<long long>(kind.size));
  // NumPy keeps the padding of an aligned dtype when it joins arrays. It refuses that word for a packed struct.
  if ((kind.dtype = PyObject_CallFunctionObjArgs(make.get(), layout.get(), Py_True, nullptr))) return kind.dtype;
  PyErr_Clear();
  return kind.dtype = Object(call_one(make.get(), layout.get())).release();
}

// The descriptor behind the `dtype` of a struct's class. It imports NumPy only when asked. An instance has no `dtype`,
// or it would pass for an array.
struct DtypeAttribute {
  PyObject_HEAD
  StructClass* kind;

  static PyObject* get(PyObject* own, PyObject* instance, PyObject*) try {
    [[maybe_unused]] ModuleLock lock;
    StructClass& kind = *reinterpret_cast<DtypeAttribute*>(own)->kind;
    if (instance && instance != Py_None) fail("AttributeError", "only the class %s has a dtype", kind.name);
    return Py_NewRef(struct_dtype(kind));
  } catch (...) {
    return raise_current();
  }
};

// Records the layout, and gives the class its `dtype`. It does neither if some field has no address or no dtype.
CWRAP_COLD void set_fields(StructClass& kind, std::initializer_list<Field> fields) {
  if (kind.fields) return;
  for (const Field& field : fields) {
    bool has_type = field.nested ? field.nested->fields != nullptr : field.dtype != DType::other;
    if (field.offset < 0 || field.offset + field.size > kind.size || !has_type) return;
  }
  kind.fields = static_cast<Field*>(memcpy(new Field[fields.size()], fields.begin(), fields.size() * sizeof(Field)));
  kind.has_other_members |= end_of_gap(kind, 0) > 0;
  for (const Field& field : fields) {
    const int64_t end = field.offset + field.size;
    kind.has_other_members |= end_of_gap(kind, end) - end >= kind.alignment;  // too wide for padding
    kind.has_restricted_fields |= field.is_restricted();
  }
  if (PyObject_HasAttrString(kind.type, "dtype")) return;  // a field has that name
  static PyType_Slot slots[] = {{Py_tp_descr_get, reinterpret_cast<void*>(DtypeAttribute::get)}, {0, nullptr}};
  static PyType_Spec spec = {"cwrap.dtype", sizeof(DtypeAttribute), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  Object dtype = PyType_GenericAlloc(as_type(Object(PyType_FromSpec(&spec)).get()), 0);
  reinterpret_cast<DtypeAttribute*>(dtype.get())->kind = &kind;
  add_object(kind.type, "dtype", dtype);
}

// Records what the compiler knows of the struct. OneMore is a CWRAP_TAKES with one initialiser more than there are
// `fields`.
template <class CStruct, class OneMore>
void describe_struct(StructClass& kind, OneMore, std::initializer_list<Field> fields) {
  kind.size = sizeof(CStruct);
  kind.alignment = alignof(CStruct);
  kind.has_other_members =
      !std::is_aggregate_v<CStruct> || std::is_union_v<CStruct> || std::is_invocable_v<OneMore, CStruct&>;
  add_object(kind.type, "_itemsize", PyLong_FromSize_t(sizeof(CStruct)));
  if (std::is_trivially_copyable_v<CStruct>) set_fields(kind, fields);
}

}  // namespace cwrap
