// C structs as named tuples.
#pragma once
#include "module.h"

// Without `&` on the member itself, of which compilers warn in a packed struct.
#define CWRAP_BYTES_OF(member) const_cast<char*>(&reinterpret_cast<const volatile char&>(member))

namespace CWRAP_HIDDEN cwrap {

struct Field;

struct StructClass {
  const char* name;
  PyObject* type;
  int count;
  // For a struct that can be an array's element; see struct_fields.h.
  int64_t size = 0;
  int alignment = 0;
  const Field* fields = nullptr;
  bool has_other_members = false;  // beyond those that were declared
  PyObject* dtype = nullptr;       // made on first use
  PyObject* (*pack)(Frame& call, const void* value) = nullptr;
  void (*unpack)(Frame& call, int index, void* value) = nullptr;
};

// `fields` are separated by spaces.
CWRAP_COLD void add_struct(PyObject* module, StructClass& kind, const char* name, const char* doc, const char* fields) {
  if (!kind.type) {
    Object type = PyObject_Call(attribute(Object(PyImport_ImportModule("collections")).get(), "namedtuple").get(),
                                Object(Py_BuildValue("(ss)", name, fields)).get(),
                                Object(Py_BuildValue("{ss}", "module", PyModule_GetName(module))).get());
    if (doc) add_object(type.get(), "__doc__", PyUnicode_FromString(doc));
    int count = int(tuple_size(attribute(type.get(), "_fields").get()));
    kind = {name, type.release(), count};
  }
  add_object(module, name, Object::borrow(kind.type));
}

inline PyObject* new_struct(const StructClass& kind, std::initializer_list<Object> fields) {
  auto* tuple_new = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));  // skips a Python call
  return tuple_new(as_type(kind.type), Object(tuple({tuple(fields)})).get(), nullptr);
}

// One element of a structured array with the struct's fields.
CWRAP_COLD bool is_record_scalar(PyObject* object, const StructClass& kind) {
  if (!numpy::is_scalar(object)) return false;
  Object names = attribute(attribute(object, "dtype").get(), "names");
  return check_status(PyObject_RichCompareBool(names.get(), attribute(kind.type, "_fields").get(), Py_EQ));
}

inline Match match_struct(const Frame& frame, int index, const StructClass& kind) {
  PyObject* object = frame.object(index);
  if (!frame.given(index)) return Match::exact;
  if (!PyTuple_Check(object) && is_record_scalar(object, kind)) return Match::promoted;
  if (!PyTuple_Check(object) || tuple_size(object) != kind.count) return Match::none;
  return PyObject_TypeCheck(object, as_type(kind.type)) ? Match::exact
         : PyTuple_CheckExact(object)                   ? Match::promoted
                                                        : Match::none;
}

[[noreturn]] CWRAP_COLD void fail_bit_field(const Reporter& call, int index, long long value) {
  call.fail("OverflowError", "%s must fit its bit-field, got %lld", call.name(index), value);
}

// `call` for the fields of a struct argument.
template <int Count>
class Fields : public Arguments {
 public:
  Fields(Frame& outer, int index, const StructClass& kind, Signature& fields)
      : Arguments(own_, items_, Count), outer_(outer), own_(fields.on_behalf_of(outer.signature, outer.name(index))) {
    if (match_struct(outer, index, kind) == Match::none)
      outer.fail_type(index, Text().add("a %s or a tuple of %d", kind.name, Count).c_str(), outer.object(index));
    PyObject* object = outer.object(index);
    if (!PyTuple_Check(object)) object = keep(index, PyObject_CallMethod(object, "item", nullptr));
    for (int i = 0; i < Count; i++) items_[i] = tuple_item(object, i);
  }

  ~Fields() {  // a field may point into these
    while (Held* item = held) {
      held = item->next;
      item->parameter = self;
      item->next = outer_.held;
      outer_.held = item;
    }
  }

 private:
  Frame& outer_;
  Signature own_;
  PyObject* items_[Count];
};

}  // namespace cwrap
