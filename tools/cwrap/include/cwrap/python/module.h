// What a module does when it is imported: it adds its functions, methods, constants and exception classes. The
// generator writes a function that makes those calls, and hands it to define_module().
#pragma once
#include "overloads.h"

// An entry of a PyMethodDef table. A macro, so that the table needs no code to fill it.
#define CWRAP_FUNCTION(name, wrapper, doc) CWRAP_REGISTER(name, METH_FASTCALL | METH_KEYWORDS, doc, wrapper)
#define CWRAP_REGISTER(name, flags, doc, ...) {name, (PyCFunction)(void (*)())(__VA_ARGS__), flags, doc}

namespace CWRAP_HIDDEN cwrap {

inline void add_object(PyObject* owner, const char* name, const Object& value) {
  check_status(PyObject_SetAttrString(owner, name, value.get()));
}

inline void add_functions(PyObject* module, PyMethodDef* functions) {
  check_status(PyModule_AddFunctions(module, functions));
}

inline void add_methods(PyObject* type, PyMethodDef* methods) {
  for (PyMethodDef* method = methods; method->ml_name; method++) {
    add_object(type, method->ml_name, PyDescr_NewMethod(as_type(type), method));
  }
}

// "module.name", which is what Python wants as the name of a new class.
inline Text qualified_name(PyObject* module, const char* name) {
  return python_text("%U.", Object(PyModule_GetNameObject(module)).get()) << name;
}

// Classes are made once a process: a module that is imported again shares them.
inline void add_exception(PyObject* module, const char* name, const char* base) {
  if (!own_exceptions) own_exceptions = Object(PyDict_New()).release();
  if (!PyDict_GetItemString(own_exceptions, name)) {
    Object made = PyErr_NewException(qualified_name(module, name).c_str(), exception_class(base).get(), nullptr);
    check_status(PyDict_SetItemString(own_exceptions, name, made.get()));
  }
  add_object(module, name, exception_class(name));
}

// The module's Py_mod_exec slot.
template <void (*fill)(PyObject* module)>
int execute_module(PyObject* module) try {
  [[maybe_unused]] ModuleLock lock;
  if (!watch_for_exit()) throw_python_error();
  fill(module);
  return PyErr_Occurred() ? -1 : 0;
} catch (...) {
  raise_current();
  return -1;
}

// Multi-phase initialisation. The runtime's state is per process, hence no subinterpreters.
template <void (*fill)(PyObject* module)>
PyObject* define_module(const char* name, const char* doc) {
  static PyModuleDef_Slot slots[] = {{Py_mod_exec, reinterpret_cast<void*>(execute_module<fill>)},
#ifdef Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED
                                     {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED},
#endif
#ifdef Py_GIL_DISABLED
                                     {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
                                     {0, nullptr}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, name, doc, 0, nullptr, slots, nullptr, nullptr, nullptr};
  return PyModuleDef_Init(&definition);
}

}  // namespace cwrap
