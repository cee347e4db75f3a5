// Turns C++ exceptions into Python ones. The runtime, hooks and kernels all report failure by throwing, and each
// wrapper ends with:
//
//   } catch (...) {
//     return cwrap::raise_current();
//   }
#pragma once
#include "../core/error.h"
#include "threads/gil.h"

namespace CWRAP_HIDDEN cwrap {

// The module's own exception classes by name, made by add_exception.
inline PyObject* own_exceptions;

// Set where pybind11 is in use: raises for pybind11's exceptions, and rethrows any other.
inline void (*raise_foreign)();

// Finds a class by name: one of the module's own, a built-in one, or a dotted name such as `numpy.linalg.LinAlgError`.
CWRAP_COLD Object exception_class(const char* name) {
  if (PyObject* own = own_exceptions ? PyDict_GetItemString(own_exceptions, name) : nullptr) return Object::borrow(own);
  const char* dot = strrchr(name, '.');
  Object module = PyImport_ImportModule(dot ? Text().add("%.*s", int(dot - name), name).c_str() : "builtins");
  return attribute(module.get(), dot ? dot + 1 : name);
}

CWRAP_COLD void set_python_error(const Error& error) {
  PyErr_Clear();
  Object type = exception_class(error.type);
  const char* text = error.message.c_str();
  Object message = PyUnicode_DecodeUTF8(text, Py_ssize_t(strlen(text)), "replace");
  if (error.error_number >= 0) message = Py_BuildValue("(iO)", error.error_number, message.get());
  PyErr_SetObject(type.get(), message.get());
}

// Sets the Python exception for the C++ exception being handled. Returns null.
CWRAP_COLD PyObject* raise_current() noexcept {
  park_if_ended();
  [[maybe_unused]] ModuleLock lock;
  try {
    try {
      if (!raise_foreign) throw;
      unless_ended(raise_foreign);
    } catch (const PythonError&) {
    } catch (...) {
      unless_ended([] { set_python_error(current_error()); });
    }
  } catch (const PythonError&) {  // the class could not be found, and that is what gets raised
  }
  return nullptr;
}

}  // namespace cwrap
