// Hands a call with pandas, xarray, Dask or masked arrays to embedded/loops/foreign_arrays.py.
#pragma once
#include "promotion.h"
#include "ufuncs.h"

namespace CWRAP_HIDDEN cwrap {

class Protocols {
 public:
  // Also gives the module its `ufuncs`.
  CWRAP_COLD void start(PyObject* module, const EmbeddedModule* runtime, const LoopEntry* entries) {
    Object package = new_package(module, entries), described = PyList_New(0);
    for (const LoopEntry* entry = entries; entry->name; entry++)
      check_status(PyList_Append(described.get(), ufuncs::describe(*entry).get()));
    add_object(package.get(), "LOOPS", described);
    add_functions(package.get(), ufuncs::helpers);
    start_package(package.get(), nullptr, runtime, nullptr);
    call_ = attribute(embedded_module(package.get(), "loops.foreign_arrays").get(), "call").release();
  }

  // True if an argument's own library has taken the call. `result` is then a new reference, or null after an error.
  CWRAP_INLINE bool takes(const char* name, PyObject* owner, PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames,
                          PyObject*& result) {
    for (Py_ssize_t i = 0, count = nargs + (kwnames ? tuple_size(kwnames) : 0); i < count; i++) {
      PyTypeObject* type = Py_TYPE(args[i]);
      if (CWRAP_UNLIKELY(type != numpy::array_type && type != &PyFloat_Type && type != &PyLong_Type &&
                         type != UfuncPiece::type))
        return offer(name, owner, args, nargs, kwnames, result);
    }
    return false;
  }

 private:
  CWRAP_SHARED bool offer(const char* name, PyObject* owner, PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames,
                          PyObject*& result) try {
    [[maybe_unused]] ModuleLock lock;
    Py_ssize_t count = nargs + (kwnames ? tuple_size(kwnames) : 0), first = 0;
    while (first < count && !is_foreign(args[first])) first++;
    if (first == count) return false;
    Object positional = PyTuple_New(nargs), keywords = PyDict_New();
    for (Py_ssize_t i = 0; i < nargs; i++) PyTuple_SetItem(positional.get(), i, Py_NewRef(args[i]));
    for (Py_ssize_t i = nargs; i < count; i++)
      check_status(PyDict_SetItem(keywords.get(), tuple_item(kwnames, i - nargs), args[i]));
    Object answer = PyObject_CallFunction(call_, "sOOO", name, owner, positional.get(), keywords.get());
    if (answer.get() == Py_NotImplemented) return false;
    result = answer.release();
    return true;
  } catch (...) {
    result = raise_current();
    return true;
  }

  // Whether the object has `__array_ufunc__` and is no plain ndarray. Asking a type for an attribute that it lacks is
  // slow, so the last few such types are remembered.
  bool is_foreign(PyObject* object) {
    PyObject* type = type_of(object);
    if (Py_TYPE(object) == numpy::array_type || !numpy::in_use()) return false;
    for (PyObject* known : ordinary_)
      if (type == known) return false;
    if (numpy::is_array(object) || optional_attribute(type, "__array_ufunc__")) return true;
    PyObject*& oldest = ordinary_[next_++ % kRemembered];
    Object forgotten = oldest ? Object(oldest) : Object();
    oldest = Py_NewRef(type);
    return false;
  }

  static constexpr unsigned kRemembered = 16;
  PyObject* call_ = nullptr;
  PyObject* ordinary_[kRemembered] = {};
  unsigned next_ = 0;
};

}  // namespace cwrap
