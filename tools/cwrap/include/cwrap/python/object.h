// Python references in C++: an owning pointer, and helpers that throw where the C API would return null or -1.
//
// Failure is always an exception here, so most calls of the C API need no check of their own:
//
//   Object shape = PyObject_GetAttrString(array, "shape");  // throws PythonError if that is null
//
// This file also hides the few accessors that differ under the limited API.
#pragma once
#include "threads/shutdown.h"
// After Python.h:
#include <initializer_list>

#include "../core/text.h"

namespace CWRAP_HIDDEN cwrap {

// Thrown when a Python exception is already set.
struct PythonError {};

[[noreturn]] CWRAP_COLD void throw_python_error() { throw PythonError{}; }

// For a function of the C API that returns a negative number on failure.
inline int check_status(int status) {
  if (status < 0) throw_python_error();
  return status;
}

// Py_DECREF, made safe for a thread that Python ends meanwhile; see threads/shutdown.h.
inline void drop_reference(PyObject* object) {
  unless_ended([=] { Py_DecRef(object); });
}

// Owns one reference to a Python object, or is empty.
class Object {
 public:
  Object() = default;
  // Takes over a new reference; null means that Python raised.
  Object(PyObject* fresh) : object_(fresh) {
    if (CWRAP_UNLIKELY(!fresh)) throw_python_error();
  }
  Object(Object&& other) noexcept : object_(other.release()) {}
  Object& operator=(Object&& other) noexcept {
    PyObject* old = object_;
    object_ = other.release();
    if (old) drop_reference(old);
    return *this;
  }
  CWRAP_INLINE ~Object() {
    if (object_) drop_reference(object_);
  }

  // Makes a reference of its own from a borrowed one.
  static Object borrow(PyObject* object) { return Py_NewRef(object); }

  PyObject* get() const { return object_; }
  explicit operator bool() const { return object_; }

  // Gives the reference to the caller, and becomes empty.
  PyObject* release() {
    PyObject* object = object_;
    object_ = nullptr;
    return object;
  }

 private:
  PyObject* object_ = nullptr;
};

#ifdef Py_LIMITED_API
inline Py_ssize_t tuple_size(PyObject* tuple) { return Py_SIZE(tuple); }
inline PyObject* tuple_item(PyObject* tuple, Py_ssize_t i) { return PyTuple_GetItem(tuple, i); }
inline double float_value(PyObject* number) { return PyFloat_AsDouble(number); }
#else
CWRAP_INLINE Py_ssize_t tuple_size(PyObject* tuple) { return PyTuple_GET_SIZE(tuple); }
CWRAP_INLINE PyObject* tuple_item(PyObject* tuple, Py_ssize_t i) { return PyTuple_GET_ITEM(tuple, i); }
CWRAP_INLINE double float_value(PyObject* number) { return PyFloat_AS_DOUBLE(number); }
#endif

// Reads an exact int that fits 31 bits with its sign, as nearly all do.
CWRAP_INLINE bool read_small_int(PyObject* object, int64_t& value) {
  if (CWRAP_UNLIKELY(object->ob_type != &PyLong_Type)) return false;
#if defined(Py_LIMITED_API)
  int overflow;
  value = PyLong_AsLongLongAndOverflow(object, &overflow);
  return !overflow && value == int32_t(value);
#elif PY_VERSION_HEX >= 0x030C0000
  auto* number = reinterpret_cast<PyLongObject*>(object);
  if (CWRAP_UNLIKELY(!PyUnstable_Long_IsCompact(number))) return false;
  value = PyUnstable_Long_CompactValue(number);
  return true;
#else
  auto* number = reinterpret_cast<PyLongObject*>(object);
  if (CWRAP_UNLIKELY(size_t(number->ob_base.ob_size + 1) > 2)) return false;
  value = number->ob_base.ob_size * int64_t(number->ob_digit[0]);
  return true;
#endif
}

CWRAP_INLINE PyObject* call_one(PyObject* function, PyObject* argument) {
#ifdef Py_LIMITED_API
  return PyObject_CallFunctionObjArgs(function, argument, nullptr);
#else
  return PyObject_CallOneArg(function, argument);
#endif
}

// Whether `answer` is True. It takes over that reference, and throws if it is null.
inline bool is_yes(PyObject* answer) {
  if (!answer) throw_python_error();
  const bool yes = answer == Py_True;
  Py_DECREF(answer);
  return yes;
}

inline PyObject* type_of(PyObject* object) { return reinterpret_cast<PyObject*>(Py_TYPE(object)); }
inline PyTypeObject* as_type(PyObject* type) { return reinterpret_cast<PyTypeObject*>(type); }

CWRAP_SHARED Object attribute(PyObject* object, const char* name) { return PyObject_GetAttrString(object, name); }

// The attribute, or an empty Object if there is none.
CWRAP_SHARED Object optional_attribute(PyObject* object, const char* name) {
  PyObject* value = PyObject_GetAttrString(object, name);
  if (value || !PyErr_ExceptionMatches(PyExc_AttributeError)) return value;
  PyErr_Clear();
  return {};
}

// A module that somebody has imported already, or null. Borrowed from sys.modules.
inline PyObject* loaded_module(const char* name) {
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), name);
  return module == Py_None ? nullptr : module;
}

inline bool is_true(const Object& object) { return check_status(PyObject_IsTrue(object.get())); }

// PyUnicode_FromFormat as Text, for messages.
CWRAP_COLD Text python_text(const char* format, PyObject* object) {
  PyObject* string = PyUnicode_FromFormat(format, object);
  const char* utf8 = string ? PyUnicode_AsUTF8AndSize(string, nullptr) : nullptr;
  Text text;
  text << (utf8 ? utf8 : "an unprintable value");
  if (!utf8) PyErr_Clear();
  Py_DecRef(string);
  return text;
}

CWRAP_COLD Text type_name(PyObject* object) {
  if (object == Py_None) return Text() << "None";
  return python_text("%U", Object(PyType_GetName(Py_TYPE(object))).get());
}

// A Python exception that has been put aside, so that other Python code can run before it is raised.
class SavedError {
 public:
  // Clears Python's current exception and keeps it. The result is empty if there is none.
  static SavedError take() {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback) PyException_SetTraceback(value, traceback);
    Py_DecRef(type);
    Py_DecRef(traceback);
    SavedError saved;
    if (value) saved.exception_ = value;
    return saved;
  }

  explicit operator bool() const { return bool(exception_); }
  PyObject* get() const { return exception_.get(); }

  // Makes it Python's current exception again. If this is empty, nothing happens.
  void restore() {
    if (PyObject* value = exception_.release())
      PyErr_Restore(Py_NewRef(type_of(value)), value, PyException_GetTraceback(value));
  }

 private:
  Object exception_;
};

// Clears the Python exception and returns its message.
CWRAP_COLD Text take_python_error() { return python_text("%S", SavedError::take().get()); }

CWRAP_SHARED Object integer_tuple(const int64_t* numbers, int count) {
  Object result = PyTuple_New(count);
  for (int i = 0; i < count; i++) PyTuple_SetItem(result.get(), i, Object(PyLong_FromLongLong(numbers[i])).release());
  return result;
}

CWRAP_SHARED PyObject* tuple(std::initializer_list<Object> items) {
  Object result = PyTuple_New(Py_ssize_t(items.size()));
  Py_ssize_t i = 0;
  for (const Object& item : items) PyTuple_SetItem(result.get(), i++, Py_NewRef(item.get()));
  return result.release();
}

}  // namespace cwrap
