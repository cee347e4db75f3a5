// Converts text in both directions: a `const char*` is a Python str, and a `char` is a str of one character. An
// argument may also be bytes, and a `const char*` may be a path.
#pragma once
#include "scalars.h"

namespace CWRAP_HIDDEN cwrap {

inline Match match_string(PyObject* object) {
  if (PyUnicode_Check(object)) return Match::exact;
  return PyBytes_Check(object) || optional_attribute(type_of(object), "__fspath__") ? Match::promoted : Match::none;
}

// The argument as UTF-8, valid until the call ends. Bytes that are not UTF-8 survive a round trip as lone surrogates,
// as they do in file names.
CWRAP_SHARED const char* read_string(Frame& frame, int index) {
  PyObject* object = frame.object(index);
  if (match_string(object) == Match::none) frame.fail_type(index, "a str, bytes or a path", object);
  if (!PyUnicode_Check(object) && !PyBytes_Check(object)) {
    object = frame.keep(index, PyOS_FSPath(object));
    if (PyUnicode_Check(object)) object = frame.keep(index, PyUnicode_EncodeFSDefault(object));
  }
  Py_ssize_t length;
  const char* text = PyUnicode_Check(object) ? PyUnicode_AsUTF8AndSize(object, &length) : nullptr;
  if (!text) {
    if (PyUnicode_Check(object)) {
      PyErr_Clear();
      PyObject* bytes = PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape");
      if (!bytes) frame.fail("ValueError", "%s is not valid text: %s", frame.name(index), take_python_error().c_str());
      object = frame.keep(index, bytes);
    }
    text = PyBytes_AsString(object);
    length = PyBytes_Size(object);
  }
  if (strlen(text) != size_t(length))
    frame.fail("ValueError", "%s must not contain a NUL character, got one at byte %zu", frame.name(index),
               strlen(text));
  return text;
}

inline Match match_character(PyObject* object) {
  if (PyUnicode_Check(object)) return PyUnicode_GetLength(object) == 1 ? Match::exact : Match::none;
  return PyBytes_Check(object) && PyBytes_Size(object) == 1 ? Match::promoted : Match::none;
}

CWRAP_SHARED char read_character(const Frame& frame, int index) {
  PyObject* object = frame.object(index);
  if (frame.signature.within && PyBytes_Check(object) && !PyBytes_Size(object)) return 0;  // as NumPy gives a field
  if (match_character(object) == Match::none)
    frame.fail("TypeError", "%s must be a string of one character, got %s", frame.name(index),
               python_text("%.40R", object).c_str());
  if (PyBytes_Check(object)) return PyBytes_AsString(object)[0];
  Py_UCS4 code = PyUnicode_ReadChar(object, 0);
  if (code > 127)
    frame.fail("OverflowError", "%s must be an ASCII character, got %s", frame.name(index),
               python_text("%R", object).c_str());
  return char(code);
}

inline PyObject* string_to_python(const char* text) {
  return text ? PyUnicode_DecodeUTF8(text, Py_ssize_t(strlen(text)), "surrogateescape") : Py_NewRef(Py_None);
}

inline PyObject* character_to_python(char character) {
  return PyUnicode_FromOrdinal(static_cast<unsigned char>(character));
}

}  // namespace cwrap
