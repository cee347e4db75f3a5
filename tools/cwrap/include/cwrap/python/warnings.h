// Issues the Python warning of a `warns` rule. It takes the GIL itself, so a framework's kernel can use it too.
#pragma once
#include "raise.h"

namespace CWRAP_HIDDEN cwrap {

// Where a filter makes an exception of the warning, that ends the call.
CWRAP_COLD void warn(const char* type, const Text& message) {
  unless_ended([&] {
    struct Gil {
      PyGILState_STATE before = PyGILState_Ensure();
      ~Gil() { PyGILState_Release(before); }
    } gil;
    try {
      check_status(PyErr_WarnFormat(exception_class(type).get(), 1, "%s", message.c_str()));
    } catch (const PythonError&) {
      if (gil.before == PyGILState_LOCKED) throw;
      fail(type, take_python_error());  // a framework passes on nothing but text
    }
  });
}

}  // namespace cwrap
