// Starts the Python that a framework's module carries, with the names that embedded/__init__.py declares for it.
#pragma once
#include "../python/embedding.h"
#include "../python/arrays/labels.h"
#include "overload_rule.h"

namespace CWRAP_HIDDEN cwrap {

// A C++ function that the Python registers with the framework.
struct KernelEntry {
  const char* symbol;
  void* function;
};
#define CWRAP_KERNEL_ENTRY(symbol, function) {symbol, reinterpret_cast<void*>(&function)}

// check_labels(function, (name, shape, value), (name, shape, value)): raises unless their labels agree.
CWRAP_COLD PyObject* check_labels(PyObject*, PyObject* args) try {
  const char* function;
  Parameter first{}, second{};
  PyObject *first_object, *second_object;
  if (!PyArg_ParseTuple(args, "s(ssO)(ssO)", &function, &first.name, &first.shape, &first_object, &second.name,
                        &second.shape, &second_object))
    return nullptr;
  expect_aligned_labels(function, first, first_object, second, second_object);
  return Py_NewRef(Py_None);
} catch (...) {
  return raise_current();
}

inline PyMethodDef shared_helpers[] = {{"check_labels", check_labels, METH_VARARGS, nullptr}, {}};

// A dictionary of capsules, by symbol. `kernels` ends with an empty entry.
CWRAP_COLD Object kernel_capsules(const KernelEntry* kernels) {
  Object capsules = PyDict_New();
  for (const KernelEntry* kernel = kernels; kernel->symbol; kernel++) {
    Object capsule = PyCapsule_New(kernel->function, nullptr, nullptr);
    check_status(PyDict_SetItemString(capsules.get(), kernel->symbol, capsule.get()));
  }
  return capsules;
}

// `runtime` has the modules that all of the framework's modules share, and `functions` is this module's own Python.
// `helpers` are the C functions that only this framework needs.
CWRAP_COLD void run_embedded(PyObject* module, const char* framework, const EmbeddedModule* runtime,
                             const char* functions, const KernelEntry* kernels, PyMethodDef* helpers = nullptr) {
  Object package = new_package(module, kernels);
  add_functions(package.get(), shared_helpers);
  if (helpers) add_functions(package.get(), helpers);
  Object rule = PyModule_New("overload_rule");
  add_functions(rule.get(), overload_rule::functions);
  add_object(package.get(), "OVERLOAD_RULE", rule);
  add_object(package.get(), "KERNELS", kernel_capsules(kernels));
  start_package(package.get(), framework, runtime, functions);
}

}  // namespace cwrap
