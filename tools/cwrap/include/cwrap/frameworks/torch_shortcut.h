// The fast route of an eager call: one whose arguments need no converting, and which only the dispatcher is watching.
// embedded/torch/fast_route.py supplies PyTorch's functions, and says why this is safe.
#pragma once
#include "../python/module.h"
// After Python.h:
#include <atomic>

namespace CWRAP_HIDDEN cwrap {
namespace aten {

class Shortcut {
 public:
  // shortcut(kinds, parts) returns a Python function. `kinds` has a letter for each argument, as for a Stack, with W
  // for a tensor that is written, and F for a float that no int may stand for. `parts` has an attribute for each Part.
  static PyObject* make(PyObject*, PyObject* args) try {
    static PyMethodDef method = {"shortcut", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter)),
                                 METH_FASTCALL | METH_KEYWORDS, nullptr};
    const char* kinds;
    PyObject* parts;
    if (!PyArg_ParseTuple(args, "sO", &kinds, &parts)) return nullptr;
    Object own = PyCapsule_New(new Shortcut(kinds, parts), nullptr, [](PyObject* capsule) { delete of(capsule); });
    return PyCFunction_New(&method, own.get());
  } catch (...) {
    return raise_current();
  }

 private:
  // A call goes to the general route, or straight to the dispatcher, or is recorded for autograd.
  enum Route { general, plain, recording };

  Shortcut(const char* kinds, PyObject* parts) : kinds_(Text() << kinds) {
    for (int part = 0; part < kParts; part++) parts_[part] = attribute(parts, kPartNames[part]);
    for (; *kinds; kinds++) count_ += *kinds != '?' && *kinds != '[';
    writes_ = strchr(kinds_.c_str(), 'W');
  }

  static Shortcut* of(PyObject* capsule) { return static_cast<Shortcut*>(PyCapsule_GetPointer(capsule, nullptr)); }

  static PyObject* enter(PyObject* capsule, PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames) try {
    return of(capsule)->call(args, nargs + (kwnames ? tuple_size(kwnames) : 0), kwnames).release();
  } catch (...) {
    return raise_current();
  }

  // Every argument must be there. Those that are keyword-only come by position, or as keywords in their own order.
  Object call(PyObject* const* values, Py_ssize_t count, PyObject* kwnames) {
    if (count != count_ || (kwnames && !check_status(PyObject_RichCompareBool(kwnames, get(keywords), Py_EQ))))
      return pass_on(get(general_path), nullptr, values, count, kwnames);
    Route route = route_of(values);
    if (route == general) return pass_on(get(general_path), nullptr, values, count, get(keywords));
    Object result = route == plain ? dispatch(values) : pass_on(get(record), nullptr, values, count, nullptr);
    return get(pick) == Py_None ? static_cast<Object&&>(result) : Object(call_one(get(pick), result.get()));
  }

  Route route_of(PyObject* const* values) const {
    if (!for_each(values, [&](char kind, PyObject* value) { return is_plain(kind, value); })) return general;
    if (holds_any(get(watchers))) return general;
    if (PyLong_AsLong(Object(PyObject_GetAttr(get(forward_ad), get(level_name))).get()) != -1) return general;
    if (!is_yes(PyObject_CallNoArgs(get(is_grad_enabled)))) return plain;
    bool records = false;
    bool are_ordinary = for_each(values, [&](char kind, PyObject* value) {
      if (kind != 'T' && kind != 'W') return true;
      records |= is_yes(PyObject_GetAttr(value, get(requires_grad_name)));
      PyObject* address = call_one(get(address_of), value);  // fails for a wrapper that has escaped from torch.func
      if (!address) PyErr_Clear();
      Py_XDECREF(address);
      return address != nullptr;
    });
    // Autocast stands above autograd, which must record its casts too.
    if (!are_ordinary || (records && is_yes(PyObject_CallNoArgs(get(has_autocast))))) return general;
    return records ? recording : plain;
  }

  // Whether PyTorch reads the value as the general route would. It would take a float for a bool, say.
  bool is_plain(char kind, PyObject* value) const {
    PyObject* type = type_of(value);
    switch (kind) {
      case 'T':
      case 'W': return type == get(tensor_type) || type == get(parameter_type);
      case 'b': return PyBool_Check(value);
      case 's': return PyUnicode_CheckExact(value);
      case 'F': return PyFloat_CheckExact(value);
      case 'f':
        if (PyFloat_CheckExact(value)) return true;
        break;
    }
    int overflow = !PyLong_CheckExact(value);
    if (!overflow) PyLong_AsLongLongAndOverflow(value, &overflow);
    return !overflow;
  }

  // Whether `visit(kind, value)` holds for each value, and each item of a list.
  template <class Visit>
  bool for_each(PyObject* const* values, Visit visit) const {
    for (const char* kind = kinds_.c_str(); *kind; kind++, values++) {
      const bool is_optional = *kind == '?', is_list = *(kind += is_optional) == '[';
      kind += is_list;
      if (is_optional && *values == Py_None) continue;
      if (!is_list && !visit(*kind, *values)) return false;
      if (!is_list) continue;
      if (!PyList_CheckExact(*values) && !PyTuple_CheckExact(*values)) return false;
      Object items = PySequence_Tuple(*values);
      for (Py_ssize_t i = 0; i < tuple_size(items.get()); i++)
        if (!visit(*kind, tuple_item(items.get(), i))) return false;
    }
    return true;
  }

  Object dispatch(PyObject* const* values) {
    if (writes_) bump_versions(values);  // first, since a kernel that fails may have written already
    return below_autograd(values);
  }

  void bump_versions(PyObject* const* values) const {
    Object written = PyList_New(0);
    for_each(values, [&](char kind, PyObject* value) {
      return kind != 'W' || !check_status(PyList_Append(written.get(), value));
    });
    Object(call_one(get(increment_version), written.get()));
  }

  // Calls the op inside a guard that makes the dispatcher skip the Autograd and version kernels. Making a guard costs
  // more than using one, so one is kept for whichever thread comes first.
  Object below_autograd(PyObject* const* values) {
    const bool has_own = !is_guard_taken_.exchange(true, std::memory_order_acquire);
    Finally giving_back([&] {
      if (has_own) is_guard_taken_.store(false, std::memory_order_release);
    });
    Object methods = has_own ? Object::borrow(get(guard)) : Object(PyObject_CallNoArgs(get(new_guard)));
    Object(PyObject_CallNoArgs(tuple_item(methods.get(), 0)));
    PyObject* result = try_to_pass_on(get(call_boxed), get(handle), values, count_, get(keywords));
    SavedError error = result ? SavedError() : SavedError::take();
    Object owned = result ? Object(result) : Object();
    Object(PyObject_Call(tuple_item(methods.get(), 1), get(no_exception), nullptr));
    return result ? static_cast<Object&&>(owned) : pass_on(get(explain), error.get(), values, count_, get(keywords));
  }

  // Calls `function` with any `first`, and then the values, of which the last have `names`. Null if that fails.
  CWRAP_SHARED static PyObject* try_to_pass_on(PyObject* function, PyObject* first, PyObject* const* values,
                                               Py_ssize_t count, PyObject* names) {
    const Py_ssize_t named = names ? tuple_size(names) : 0, start = first != nullptr;
    PyObject *positional = PyTuple_New(start + count - named), *by_name = named ? PyDict_New() : nullptr;
    bool is_ready = positional && (by_name || !named);
    if (is_ready && first) PyTuple_SetItem(positional, 0, Py_NewRef(first));
    for (Py_ssize_t i = 0; is_ready && i < count; i++) {
      if (i < count - named) PyTuple_SetItem(positional, start + i, Py_NewRef(values[i]));
      else is_ready = !PyDict_SetItem(by_name, tuple_item(names, i - (count - named)), values[i]);
    }
    PyObject* result = is_ready ? PyObject_Call(function, positional, by_name) : nullptr;
    Py_XDECREF(positional);
    Py_XDECREF(by_name);
    return result;
  }

  static Object pass_on(PyObject* function, PyObject* first, PyObject* const* values, Py_ssize_t count,
                        PyObject* names) {
    return try_to_pass_on(function, first, values, count, names);
  }

  static bool holds_any(PyObject* questions) {
    for (Py_ssize_t i = 0; i < tuple_size(questions); i++)
      if (is_yes(PyObject_CallNoArgs(tuple_item(questions, i)))) return true;
    return false;
  }

  // What Python supplies:
  //   general_path                 takes any call that this class does not
  //   record                       calls the op and records the call for autograd; it takes all arguments by position
  //   pick                         makes the function's results of the op's, or is None if they are the same
  //   explain                      is called with an exception and the arguments, and raises a better one
  //   keywords                     the names of the last arguments, which are keyword-only
  //   handle, call_boxed           the op, and PyTorch's function that dispatches it
  //   watchers                     functions that say whether a mode, a transform or a tracer is active
  //   forward_ad, level_name       a module and its attribute, which is -1 outside forward mode
  //   guard, new_guard             the `__enter__` and `__exit__` of a guard, and a function that gives another pair
  //   no_exception                 the arguments for that `__exit__`
  // The others are PyTorch's own types, functions and attribute names.
  // clang-format off
#define CWRAP_PARTS(X)                                                                                            \
  X(address_of) X(call_boxed) X(explain) X(forward_ad) X(general_path) X(guard) X(handle) X(increment_version)    \
  X(is_grad_enabled) X(keywords) X(level_name) X(new_guard) X(no_exception) X(parameter_type) X(pick) X(record)   \
  X(has_autocast) X(requires_grad_name) X(tensor_type) X(watchers)
#define CWRAP_ENUMERATOR(name) name,
#define CWRAP_NAME(name) #name,
  enum Part { CWRAP_PARTS(CWRAP_ENUMERATOR) kParts };
  static constexpr const char* kPartNames[] = {CWRAP_PARTS(CWRAP_NAME)};
#undef CWRAP_NAME
#undef CWRAP_ENUMERATOR
#undef CWRAP_PARTS
  // clang-format on

  PyObject* get(Part part) const { return parts_[part].get(); }

  const Text kinds_;
  Py_ssize_t count_ = 0;
  bool writes_;
  Object parts_[kParts];
  std::atomic<bool> is_guard_taken_{false};
};

}  // namespace aten
}  // namespace cwrap
