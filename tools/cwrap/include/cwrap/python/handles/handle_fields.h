// `fields`: presents members of a handle's struct as Python attributes. The generator writes a function that gets each
// member, and one that sets it.
#pragma once
#include "../structs/array_fields.h"
#include "handles.h"

namespace CWRAP_HIDDEN cwrap {

// One attribute. To set it, `call` has the new value in slot 0.
struct HandleField {
  using Get = PyObject*(Arguments& call, void* pointer);
  using Set = void(Arguments& call, void* pointer);

  const HandleClass& kind;
  Signature signature;
  Get* get;
  Set* set;
  PyGetSetDef definition;

  // Runs `access` as a method runs: in turn, and only on an open handle.
  template <class Access>
  auto with_pointer(PyObject* object, PyObject* value, Access access) {
    [[maybe_unused]] ModuleLock lock;
    Arguments call(signature, &value, 1);
    call.self_object = object;
    Turns turns(object);
    if (as_handle(object)->is_closed()) fail("ValueError", "a closed %s has no %s", kind.name, definition.name);
    return access(call, as_handle(object)->pointer);
  }
};

inline PyObject* get_field(PyObject* object, void* closure) try {
  auto* field = static_cast<HandleField*>(closure);
  return field->with_pointer(object, Py_None, field->get);
} catch (...) {
  return raise_current();
}

inline int set_field(PyObject* object, PyObject* value, void* closure) try {
  auto* field = static_cast<HandleField*>(closure);
  if (!value) fail("AttributeError", "%s of a %s cannot be deleted", field->definition.name, field->kind.name);
  if (as_handle(object)->is_const)
    fail("TypeError", "%s cannot be set: this %s is read-only, since C gave it as a const pointer",
         field->definition.name, field->kind.name);
  field->with_pointer(object, value, field->set);
  return 0;
} catch (...) {
  raise_current();
  return -1;
}

// Adds an attribute to the class, which is read-only without `set`. The HandleField is never deleted, and nor is the
// class.
CWRAP_COLD void add_field(const HandleClass& kind, const char* name, HandleField::Get* get,
                          HandleField::Set* set = nullptr) {
  auto* field = new HandleField{kind, {kind.name, name}, get, set, {}};
  field->definition = {name, get_field, set ? set_field : nullptr, nullptr, field};
  add_object(kind.type, name, PyDescr_NewGetSet(as_type(kind.type), &field->definition));
}

}  // namespace cwrap
