// Passes and returns objects of classes that pybind11 has bound. Only a module that has such a type includes this file,
// since pybind11 is slow to compile.
#pragma once
#include <pybind11/pybind11.h>

#include <unordered_map>

#include "../handles/holdings.h"
#include "../module.h"

namespace CWRAP_HIDDEN cwrap {

// pybind11's own exceptions, and those that have a registered translator, map as they do there.
inline void use_pybind11_exceptions() {
  raise_foreign = [] {
    try {
      throw;
    } catch (const PythonError&) {
      throw;
    } catch (const Error&) {
      throw;
    } catch (...) {
      pybind11::detail::try_translate_exceptions();
    }
  };
}

// A borrowed reference to the Python class that pybind11 has made for T.
template <class T>
PyObject* bound_class(const char* name) {
  PyObject* type = pybind11::detail::get_type_handle(typeid(T), false).ptr();
  if (!type) fail("ImportError", "pybind11 has not bound the class %s: bind it, or import its module, first", name);
  return type;
}

template <class T>
bool is_bound(PyObject* object) {
  return pybind11::isinstance<T>(pybind11::handle(object));
}

template <class T>
T* read_bound(const Frame& frame, int index, const char* name) {
  PyObject* object = frame.object(index);
  if (!is_bound<T>(object)) frame.fail_type(index, name, object);
  // After __new__ without __init__, pybind11 would hand over raw memory.
  auto* instance = reinterpret_cast<pybind11::detail::instance*>(object);
  if (!instance->get_value_and_holder().value_ptr())
    frame.fail("ValueError", "%s was never initialised", frame.name(index));
  return pybind11::handle(object).cast<T*>();
}

template <class T>
PyObject* bound_to_python(T&& value, pybind11::return_value_policy policy) {
  return pybind11::cast(static_cast<T&&>(value), policy).release().ptr();
}

// Makes a Python object that owns the pointer, and cancels the `guard` that would have deleted it.
template <class T, class Guard>
PyObject* adopt_bound(T* pointer, Guard& guard) {
  Object object = bound_to_python(pointer, pybind11::return_value_policy::take_ownership);
  guard.cancel();
  return object.release();
}

// The set of what `owner` keeps, which goes when the owner does.
inline PyObject* kept_keys_of(PyObject* owner) {
  static auto& by_owner = *new std::unordered_map<const void*, pybind11::set>;
  auto [entry, is_new] = by_owner.try_emplace(owner);
  PyObject* keys = entry->second.ptr();
  if (is_new) {
    pybind11::capsule remover(static_cast<const void*>(owner), [](void* gone) {
      [[maybe_unused]] ModuleLock lock;
      by_owner.erase(gone);
    });
    pybind11::detail::keep_alive_impl(owner, remover);
  }
  return keys;
}

// Makes `owner` hold an argument, and whatever memory C was given for it.
CWRAP_SHARED void hold_in_bound(Frame& frame, PyObject* owner, int index) {
  if (owner == Py_None || !add_new_key(kept_keys_of(owner), kept_key(frame.object(index), frame.held, index))) return;
  pybind11::detail::keep_alive_impl(owner, frame.object(index));
  Held* memory = frame.hand_over(index);
  if (!memory) return;
  pybind11::capsule holder(memory, [](void* held) { release_all(static_cast<Held*>(held)); });
  pybind11::detail::keep_alive_impl(owner, holder);
  outlast_call(memory);
}

// The same for an `owner` that the call has just made, which it returns.
inline PyObject* keep_alive_bound(Frame& frame, Object owner, int index) {
  hold_in_bound(frame, owner.get(), index);
  return owner.release();
}

}  // namespace cwrap
