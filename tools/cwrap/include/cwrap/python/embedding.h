// Runs the Python that a module carries, as a package of its own; see embedded/__init__.py.
#pragma once
#include "module.h"

namespace CWRAP_HIDDEN cwrap {

struct EmbeddedModule {
  const char* name;  // within the package, such as "shared.plan"
  const char* source;
};

// An empty package in sys.modules. Its name has the address of `module` in it, since one process may load a module
// twice, or two builds of it. `build` is any address inside this binary, and tells those two cases apart.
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

// Runs the package's __init__, which is the first entry of `runtime`, and has that run the others in their order.
// `runtime` ends with an empty entry. `functions` runs last. It and `framework` are null for a module with loops.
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
  for (const EmbeddedModule* entry = runtime + 1; entry->name; entry++) add_source(entry->name, entry->source);
  if (functions) add_source("functions", functions);
  Object(PyObject_CallMethod(package, "start", "zO", framework, sources.get()));
}

// One of the modules that start_package has run.
CWRAP_COLD Object embedded_module(PyObject* package, const char* name) {
  Object full_name = PyUnicode_FromFormat("%s.%s", PyModule_GetName(package), name);
  return PyObject_GetItem(PyImport_GetModuleDict(), full_name.get());
}

}  // namespace cwrap
