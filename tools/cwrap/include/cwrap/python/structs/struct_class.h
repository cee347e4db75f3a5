// The named tuple that stands for a C struct, and what the runtime records about that struct.
#pragma once
#include "../module.h"

namespace CWRAP_HIDDEN cwrap {

struct Field;
struct Form;

// One declared struct. Each is a static variable of the module, which add_struct() fills.
struct StructClass {
  const char* name;
  PyObject* type;
  int count;
  Signature* signature;          // has the fields as its parameters, for messages
  mutable Form* form = nullptr;  // finds the fields of a mapping or an object; made on first use
  // For a struct that can be an array's element; see struct_fields.h.
  int64_t size = 0;
  int alignment = 0;
  const Field* fields = nullptr;
  bool has_other_members = false;      // beyond those that were declared
  bool has_restricted_fields = false;  // see Field::is_restricted
  PyObject* dtype = nullptr;           // made on first use
  PyObject* (*pack)(Frame& call, const void* value) = nullptr;
  void (*unpack)(Frame& call, int index, void* value) = nullptr;
};

constexpr char kTextWithoutNul[] = ". If C needs no NUL there, declare the field as an array of uint8_t";

// Makes the named tuple. `fields` has the names, separated by commas, and must last as long as the process.
CWRAP_COLD void add_struct(PyObject* module, StructClass& kind, const char* name, const char* doc, const char* fields) {
  if (!kind.type) {
    Object type = PyObject_Call(attribute(Object(PyImport_ImportModule("collections")).get(), "namedtuple").get(),
                                Object(Py_BuildValue("(ss)", name, fields)).get(),
                                Object(Py_BuildValue("{ss}", "module", PyModule_GetName(module))).get());
    if (doc) add_object(type.get(), "__doc__", PyUnicode_FromString(doc));
    int count = int(tuple_size(attribute(type.get(), "_fields").get()));
    kind = {name, type.release(), count, new Signature{"", fields}};
  }
  add_object(module, name, Object::borrow(kind.type));
}

inline PyObject* new_struct(const StructClass& kind, std::initializer_list<Object> fields) {
  auto* tuple_new = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));  // skips a Python call
  return tuple_new(as_type(kind.type), Object(tuple({tuple(fields)})).get(), nullptr);
}

}  // namespace cwrap
