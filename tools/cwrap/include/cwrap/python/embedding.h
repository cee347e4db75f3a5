// Runs the Python that a module carries, as a package of its own; see embedded/__init__.py.
#pragma once
#include "module.h"

namespace CWRAP_HIDDEN cwrap {

struct EmbeddedModule {
  const char* name;
  const char* source;
};

CWRAP_COLD Object new_package(PyObject* module, const void* build) {
  Text name;
  name.add("_cwrap_%s_%p", PyModule_GetName(module), static_cast<void*>(module));
  Object package = PyModule_New(name.c_str());
  add_object(package.get(), "MODULE", Object::borrow(module));
  add_object(package.get(), "BUILD", PyLong_FromVoidPtr(const_cast<void*>(build)));
  add_object(package.get(), "__builtins__", Object::borrow(PyEval_GetBuiltins()));
  check_status(PyDict_SetItemString(PyImport_GetModuleDict(), name.c_str(), package.get()));
  return package;
}

// `runtime` starts with the package's __init__, and ends with an empty entry. `functions`, if any, runs last.
CWRAP_COLD void start_package(PyObject* package, const char* framework, const EmbeddedModule* runtime,
                              const char* functions) {
  const char* module = PyModule_GetName(attribute(package, "MODULE").get());
  Object code = Py_CompileString(runtime->source, Text().add("cwrap:%s", module).c_str(), Py_file_input);
  PyObject* globals = PyModule_GetDict(package);
  Object(PyEval_EvalCode(code.get(), globals, globals));

  Object sources = PyDict_New();
  auto add_source = [&](const char* key, const char* source) {
    check_status(PyDict_SetItemString(sources.get(), key, Object(PyUnicode_FromString(source)).get()));
  };
  for (const EmbeddedModule* each = runtime + 1; each->name; each++) add_source(each->name, each->source);
  if (functions) add_source("functions", functions);
  Object(PyObject_CallMethod(package, "start", "zO", framework, sources.get()));
}

}  // namespace cwrap
