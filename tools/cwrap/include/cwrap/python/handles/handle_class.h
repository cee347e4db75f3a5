// The Python class of a handle type, with close(), `closed`, `with` and repr(). The generator adds the declared methods
// to it.
#pragma once
#include "handle_turns.h"
#include "../module.h"
// After Python.h:
#include <structmember.h>

namespace CWRAP_HIDDEN cwrap {

// One declared handle type. Each is a static variable of the module, which add_handle_class() fills.
struct HandleClass {
  const char* name;
  PyObject* type;
  Free free;
  PyMethodDef* constructor;  // null, or a table of at most one function
  PyObject* construct;       // the constructor as a Python function, or null
  const HandleClass* next;

  // For a wrapper of the type's own `free`, which then needs no parent.
  void free_alone(void* pointer) const { free(pointer, nullptr); }
};

inline const HandleClass* handle_classes;  // a chain of all the module's

// The tp_new slot, which calls the function that has `constructor: true`.
inline PyObject* construct_handle(PyTypeObject* type, PyObject* args, PyObject* keywords) {
  const HandleClass* kind = handle_classes;
  while (as_type(kind->type) != type) kind = kind->next;
  if (kind->construct) return PyObject_Call(kind->construct, args, keywords);
  return PyErr_Format(PyExc_TypeError, "%s has no constructor: a function of the module returns one", kind->name);
}

// Marks the handle as closed once no other thread is in a call on it. The pointer is freed when its last user is gone.
inline void close_in_turn(Handle* handle, bool is_interruptible) {
  // In two cases it must not wait. The handle's own callback, on C's thread, would wait for the call that is waiting
  // for it. And a call that a fork has cut short never gives up its turn, so there the pointer is never freed.
  bool has_turn = !RunningCallback::is_held_by(handle) && take_turn(handle, is_interruptible);
  handle->closed = true;
  if (has_turn) end_turn(handle);
}

inline PyObject* close_handle(PyObject* object, PyObject*) try {
  [[maybe_unused]] ModuleLock lock;
  Handle* handle = as_handle(object);
  // `free` cannot stop waiting for the module, so wait here, where Ctrl-C can still leave the handle open.
  if (handle->owned && handle->pointer && !handle->users) ModuleTurn::wait_until_free();
  Closing closing;
  close_in_turn(handle, /* interruptible */ true);
  return closing.outcome();
} catch (...) {
  return raise_current();
}

inline bool is_closed(PyObject* object) {
  [[maybe_unused]] ModuleLock lock;
  return as_handle(object)->is_closed();
}

inline PyObject* enter_handle(PyObject* object, PyObject*) {
  if (!is_closed(object)) return Py_NewRef(object);
  return PyErr_Format(PyExc_ValueError, "cannot use %R in a with statement", object);
}

// `__exit__` looks close() up by name, since a declared function may have taken its place.
inline PyObject* exit_handle(PyObject* object, PyObject*) {
  PyObject* result = is_closed(object) ? Py_NewRef(Py_None) : PyObject_CallMethod(object, "close", nullptr);
  Py_DecRef(result);
  return result ? Py_NewRef(Py_None) : nullptr;
}

inline PyObject* describe_handle(PyObject* object) try {
  return PyUnicode_FromFormat("<%s%s at %p>", is_closed(object) ? "closed " : "", type_name(object).c_str(), object);
} catch (...) {
  return raise_current();
}

CWRAP_COLD void create_handle_class(PyObject* module, HandleClass& kind, const char* doc) {
  static PyMethodDef methods[] = {
      {"close", close_handle, METH_NOARGS, "close($self, /)\n--\n\nFree the C object, once nothing else uses it."},
      {"__enter__", enter_handle, METH_NOARGS, "__enter__($self, /)\n--\n\n"},
      {"__exit__", exit_handle, METH_VARARGS, "__exit__($self, /, *args)\n--\n\n"},
      {}};
  static PyGetSetDef properties[] = {
      {"closed", [](PyObject* object, void*) { return to_python(is_closed(object)); }, nullptr, nullptr, nullptr}, {}};
  static PyMemberDef members[] = {
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Handle, weak_references), READONLY, nullptr}, {}};
  bool constructible = kind.constructor && kind.constructor->ml_name;
  Text text;
  text << (constructible ? kind.constructor->ml_doc : "");  // it starts with the signature
  if (doc) text << (constructible && text.c_str()[strlen(text.c_str()) - 1] != '\n' ? "\n\n" : "") << doc;
  PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(construct_handle)},
                         {Py_tp_dealloc, reinterpret_cast<void*>(deallocate_handle)},
                         {Py_tp_traverse, reinterpret_cast<void*>(traverse_handle)},
                         {Py_tp_clear, reinterpret_cast<void*>(clear_handle)},
                         {Py_tp_finalize, reinterpret_cast<void*>(finalize_handle)},
                         {Py_tp_repr, reinterpret_cast<void*>(describe_handle)},
                         {Py_tp_methods, methods},
                         {Py_tp_getset, properties},
                         {Py_tp_members, members},
                         {Py_tp_doc, const_cast<char*>(text.c_str())},
                         {0, nullptr}};
  Text name = qualified_name(module, kind.name);
  PyType_Spec spec = {name.c_str(), sizeof(Handle), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC, slots};
  if (constructible) kind.construct = Object(PyCFunction_NewEx(kind.constructor, nullptr, nullptr)).release();
  kind.type = Object(PyType_FromSpec(&spec)).release();
  kind.next = handle_classes;
  handle_classes = &kind;
}

// The class is made once a process, so a module that is imported again shares it.
inline void add_handle_class(PyObject* module, HandleClass& kind, const char* name, const char* doc, Free free) {
  if (!kind.type) {
    kind.name = name;
    kind.free = free;
    create_handle_class(module, kind, doc);
  }
  add_object(module, name, Object::borrow(kind.type));
}

}  // namespace cwrap
