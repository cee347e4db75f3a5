// What a framework's module gives the Python that it carries.
#pragma once
#include "../python/embedding.h"
#include "../python/arrays/labels.h"

namespace CWRAP_HIDDEN cwrap {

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
  if (!strcmp(form, "numbers")) return PyLong_FromLong(long(match_numbers(number.kind, wanted)));
  uint8_t flags = strcmp(form, "converted") ? 0 : Convert;
  return PyLong_FromLong(long(match_array(given, {wanted, 1, C_order, flags})));
}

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

inline PyMethodDef shared_helpers[] = {
    {"rate", rate, METH_VARARGS, nullptr}, {"check_labels", check_labels, METH_VARARGS, nullptr}, {}};

CWRAP_COLD Object kernel_capsules(const KernelEntry* kernels) {
  Object capsules = PyDict_New();
  for (const KernelEntry* kernel = kernels; kernel->symbol; kernel++) {
    Object capsule = PyCapsule_New(kernel->function, nullptr, nullptr);
    check_status(PyDict_SetItemString(capsules.get(), kernel->symbol, capsule.get()));
  }
  return capsules;
}

CWRAP_COLD void run_embedded(PyObject* module, const char* framework, const EmbeddedModule* runtime,
                             const char* functions, const KernelEntry* kernels, PyMethodDef* helpers = nullptr) {
  Object package = new_package(module, kernels);
  add_functions(package.get(), shared_helpers);
  if (helpers) add_functions(package.get(), helpers);
  add_object(package.get(), "KERNELS", kernel_capsules(kernels));
  start_package(package.get(), framework, runtime, functions);
}

}  // namespace cwrap
