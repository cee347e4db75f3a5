// Runs the Python that a framework's module carries, as a package of its own; see embedded/__init__.py.
#pragma once
#include "../python/module.h"

namespace CWRAP_HIDDEN cwrap {

struct EmbeddedModule {
  const char* name;
  const char* source;
};

struct KernelEntry {
  const char* symbol;
  void* function;
};

CWRAP_COLD Element element_named(const char* name) {
  if (DType dtype = dtype_named(name); dtype != DType::other) return {dtype};
  int last = name[strlen(name) - 1];
  if (last < '1' || last > '7') return {DType::other};
  return {DType::uint8, uint8_t(last - '0'), name[0] == 'i'};
}

// rate(form, given dtype, declared dtype): the rule of match.h, from which Python makes its tables.
CWRAP_COLD PyObject* rate(PyObject*, PyObject* args) {
  const char *form, *given_name, *wanted_name;
  if (!PyArg_ParseTuple(args, "sss", &form, &given_name, &wanted_name)) return nullptr;
  Element given = element_named(given_name), wanted = element_named(wanted_name);
  GivenNumber number{given.kind(), given.dtype};
  if (!strcmp(given_name, "int")) number.kind = Kind::signed_integer;
  if (!strcmp(given_name, "float")) number.kind = Kind::real;
  if (!strcmp(form, "number")) return PyLong_FromLong(long(match_number(number, wanted, true)));
  if (!strcmp(form, "item")) return PyLong_FromLong(long(match_item(number, wanted, true)));
  uint8_t flags = strcmp(form, "converted") ? 0 : Convert;
  return PyLong_FromLong(long(match_array(given, {wanted, 1, C_order, flags})));
}

inline PyMethodDef shared_helpers[] = {{"rate", rate, METH_VARARGS, nullptr}, {}};

CWRAP_COLD Object kernel_capsules(const KernelEntry* kernels) {
  Object capsules = PyDict_New();
  for (const KernelEntry* kernel = kernels; kernel->symbol; kernel++) {
    Object capsule = PyCapsule_New(kernel->function, nullptr, nullptr);
    check_status(PyDict_SetItemString(capsules.get(), kernel->symbol, capsule.get()));
  }
  return capsules;
}

// `runtime` starts with the package's __init__, and ends with an empty entry. `functions` runs last.
CWRAP_COLD void run_embedded(PyObject* module, const char* framework, const EmbeddedModule* runtime,
                             const char* functions, const KernelEntry* kernels, PyMethodDef* helpers = nullptr) {
  Text name;
  name.add("_cwrap_%s_%p", PyModule_GetName(module), static_cast<void*>(module));
  Object package = PyModule_New(name.c_str());
  add_functions(package.get(), shared_helpers);
  if (helpers) add_functions(package.get(), helpers);
  add_object(package.get(), "KERNELS", kernel_capsules(kernels));
  add_object(package.get(), "MODULE", Object::borrow(module));
  add_object(package.get(), "BUILD", PyLong_FromVoidPtr(const_cast<KernelEntry*>(kernels)));
  add_object(package.get(), "__builtins__", Object::borrow(PyEval_GetBuiltins()));
  check_status(PyDict_SetItemString(PyImport_GetModuleDict(), name.c_str(), package.get()));

  Object code =
      Py_CompileString(runtime->source, Text().add("cwrap:%s", PyModule_GetName(module)).c_str(), Py_file_input);
  PyObject* globals = PyModule_GetDict(package.get());
  Object(PyEval_EvalCode(code.get(), globals, globals));

  Object sources = PyDict_New();
  auto add_source = [&](const char* key, const char* source) {
    check_status(PyDict_SetItemString(sources.get(), key, Object(PyUnicode_FromString(source)).get()));
  };
  for (const EmbeddedModule* each = runtime + 1; each->name; each++) add_source(each->name, each->source);
  add_source("functions", functions);
  Object(PyObject_CallMethod(package.get(), "start", "sO", framework, sources.get()));
}

}  // namespace cwrap
