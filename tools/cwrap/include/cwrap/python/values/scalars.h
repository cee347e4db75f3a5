// Converts between Python objects and C numbers.
//
// Arguments::scalar() reads an exact int, float or bool inline. This file handles everything else that counts as a
// number: NumPy's scalars, arrays and tensors of rank 0, and objects with `__index__` or `__float__`. A number may be
// promoted, as from int to double, but one that its C type cannot hold raises.
#pragma once
#include "../../numbers/cast.h"
#include "../../calls/match.h"
#include "../frame.h"
#include "../arrays/numpy.h"

namespace CWRAP_HIDDEN cwrap {

// kind_of() for an object that is neither one of Python's numbers nor a NumPy scalar. Arrays have `__index__` and
// `__float__` too, but only those of rank 0 are numbers.
CWRAP_SHARED Kind kind_of_other(PyObject* object, DType& own) {
  if (numpy::is_array(object)) {
    const numpy::Fields& fields = numpy::fields_of(object);
    if (fields.ndim || numpy::is_masked(object)) return Kind::other;
    own = numpy::element_of(fields.descr).dtype;
    return numpy::element_of(fields.descr).kind();
  }
  if (Object ndim = optional_attribute(object, "ndim"); ndim && is_true(ndim)) return Kind::other;
  if (Object dtype = optional_attribute(object, "dtype")) {  // a tensor has every method, whatever it holds
    Text name = python_text("%S", dtype.get());
    const char* dot = strrchr(name.c_str(), '.');
    own = dtype_named(dot ? dot + 1 : name.c_str());
    if (strstr(name.c_str(), "complex")) return Kind::complex;
    if (strstr(name.c_str(), "float")) return Kind::real;
    if (strstr(name.c_str(), "bool")) return Kind::boolean;
  }
  if (PyIndex_Check(object)) return Kind::signed_integer;
  if (PyType_GetSlot(Py_TYPE(object), Py_nb_float)) return Kind::real;
  return optional_attribute(type_of(object), "__complex__") ? Kind::complex : Kind::other;
}

// What sort of number an object is. `own` becomes the dtype that it matches exactly, if any.
CWRAP_SHARED Kind kind_of(PyObject* object, DType& own) {
  own = DType::other;
  if (PyBool_Check(object)) {
    own = DType::boolean;
    return Kind::boolean;
  }
  if (PyLong_Check(object)) return Kind::signed_integer;
  if (PyFloat_Check(object)) {
    own = DType::float64;
    return Kind::real;
  }
  if (PyComplex_Check(object)) {
    own = DType::complex128;
    return Kind::complex;
  }
  if (!numpy::is_scalar(object)) return kind_of_other(object, own);
  Element element = numpy::scalar_element(object);
  own = element.dtype;
  if (element.kind() != Kind::other) return element.kind();
  Text name = type_name(object);  // longdouble and the rarer float8 types
  return !strcmp(name.c_str(), "longdouble") || strstr(name.c_str(), "float") ? Kind::real : Kind::other;
}

inline bool is_number(PyObject* object) {
  DType own;
  return kind_of(object, own) != Kind::other;
}

// False if `type` cannot hold the number. A uint64_t keeps its bits in `value`.
inline bool read_integer(PyObject* object, Kind kind, Element type, int64_t& value) {
  if (kind == Kind::boolean) {
    value = check_status(PyObject_IsTrue(object));
    return true;
  }
  Object number = PyIndex_Check(object) ? PyNumber_Index(object) : PyNumber_Long(object);
  int overflow;
  value = PyLong_AsLongLongAndOverflow(number.get(), &overflow);
  if (!overflow) return type.holds(value);
  if (overflow < 0 || type.highest() != UINT64_MAX) return false;
  value = int64_t(PyLong_AsUnsignedLongLong(number.get()));
  if (!PyErr_Occurred()) return true;
  PyErr_Clear();
  return false;
}

// Converts a number whose kind promotes to the type's. False if the type cannot hold it.
CWRAP_SHARED bool convert_number(PyObject* object, Kind kind, Element type, Number& number) {
  if (type.kind() < Kind::real) return read_integer(object, kind, type, number.integer);
  if (kind == Kind::complex) {
    Object complex = PyObject_CallFunctionObjArgs(reinterpret_cast<PyObject*>(&PyComplex_Type), object, nullptr);
    number.real = PyComplex_RealAsDouble(complex.get());
    number.imag = PyComplex_ImagAsDouble(complex.get());
  } else if ((number.real = PyFloat_AsDouble(object)) == -1 && PyErr_Occurred()) {
    if (!PyErr_ExceptionMatches(PyExc_OverflowError)) throw_python_error();
    PyErr_Clear();
    return false;
  } else if (is_infinite(number.real) && !PyFloat_Check(object)) {  // a wider float may be finite
    if (check_status(PyObject_RichCompareBool(object, Object(PyFloat_FromDouble(number.real)).get(), Py_NE)))
      return false;
  }
  return parts_fit(number.real, number.imag, type);
}

// Raises TypeError if the object is the wrong kind of number, and OverflowError if it does not fit. `what` names it.
CWRAP_SHARED Number read_number(const Reporter& reporter, const char* what, PyObject* object, Element type) {
  DType own;
  Kind kind = kind_of(object, own), wanted = type.kind();
  if (!promotes(kind, wanted))
    reporter.fail("TypeError", "%s must be %s, got %s", what,
                  wanted == Kind::boolean ? "a bool"
                  : is_integer(wanted)    ? "an integer"
                  : wanted == Kind::real  ? "a real number"
                                          : "a complex number",
                  type_name(object).c_str());
  Number number;
  if (!convert_number(object, kind, type, number))
    reporter.fail_range(what, type, python_text("%.80S", object).c_str());
  return number;
}

// Rates an object as a number of `type`, by the `rule` match_number or match_item.
CWRAP_SHARED Match match_object(PyObject* object, Element type, Match rule(GivenNumber, Element, bool)) {
  GivenNumber given{};
  given.kind = kind_of(object, given.dtype);
  Number number;
  return rule(given, type, promotes(given.kind, type.kind()) && convert_number(object, given.kind, type, number));
}

template <class T>
CWRAP_SHARED_TEMPLATE Value<T> read_scalar(const Frame& frame, int index) {
  constexpr Element type = Traits<T>::element;
  Number number = read_number(frame, frame.name(index), frame.object(index), type);
  if constexpr (type.kind() == Kind::complex)
    return T(typename T::value_type(number.real), typename T::value_type(number.imag));
  else if constexpr (type.kind() == Kind::real) return T(number.real);
  else return Value<T>(number.integer);
}

// A new reference, or null if Python has raised.
template <class T>
CWRAP_INLINE PyObject* to_python(T value) {
  if constexpr (std::is_same_v<T, bool>) return Py_NewRef(value ? Py_True : Py_False);
  else if constexpr (is_complex<T>) return PyComplex_FromDoubles(value.real(), value.imag());
  else if constexpr (std::is_enum_v<T>) return to_python(static_cast<std::underlying_type_t<T>>(value));
  else if constexpr (!std::is_integral_v<T>) return PyFloat_FromDouble(static_cast<double>(value));
  else if constexpr (std::is_unsigned_v<T>) return PyLong_FromUnsignedLongLong(value);
  else return PyLong_FromLongLong(value);
}

}  // namespace cwrap
