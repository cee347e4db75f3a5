// C structs as named tuples.
#pragma once
#include "module.h"

namespace CWRAP_HIDDEN cwrap {

struct StructClass {
  const char* name;
  PyObject* type;
  int count;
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

inline Match match_struct(const Frame& frame, int index, const StructClass& kind) {
  PyObject* object = frame.object(index);
  if (!frame.given(index)) return Match::exact;
  if (!PyTuple_Check(object) || tuple_size(object) != kind.count) return Match::none;
  return PyObject_TypeCheck(object, as_type(kind.type)) ? Match::exact
         : PyTuple_CheckExact(object)                   ? Match::promoted
                                                        : Match::none;
}

// `call` for the fields of a struct argument.
template <int Count>
class Fields : public Arguments {
 public:
  Fields(Frame& outer, int index, const StructClass& kind, Signature& fields)
      : Arguments(own_, items_, Count), outer_(outer), own_(fields.on_behalf_of(outer.signature, outer.name(index))) {
    if (match_struct(outer, index, kind) == Match::none)
      outer.fail_type(index, Text().add("a %s or a tuple of %d", kind.name, Count).c_str(), outer.object(index));
    for (int i = 0; i < Count; i++) items_[i] = tuple_item(outer.object(index), i);
  }

  [[noreturn]] void fail_field(int index, long long value) const {
    fail("OverflowError", "%s must fit its bit-field, got %lld", name(index), value);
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
