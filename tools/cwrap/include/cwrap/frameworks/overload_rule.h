// Lets a framework's Python ask the rule that chooses among overloads. embedded/shared/ratings.py makes tables of the
// answers at import. Dtypes and forms are given by name, and a Match is an integer.
#pragma once
#include "../python/module.h"
// After Python.h:
#include "../calls/promotion_rule.h"

namespace CWRAP_HIDDEN cwrap {
namespace overload_rule {

CWRAP_COLD Element element_named(const char* name) {
  if (DType dtype = dtype_named(name); dtype != DType::other) return {dtype};
  if (!strcmp(name, "float4_e2m1fn")) return Traits<float4_e2m1fn>::element;
  const int last = name[strlen(name) - 1];  // the width of a packed integer, such as "int4"
  if (last < '1' || last > '7') return {DType::other};
  return {DType::uint8, uint8_t(last - '0'), integer_kind(name[0] == 'i')};
}

// "int" and "float" are numbers that have a kind, but no dtype that a kernel could take.
CWRAP_COLD GivenNumber number_named(const char* name) {
  if (!strcmp(name, "int")) return {Kind::signed_integer};
  if (!strcmp(name, "float")) return {Kind::real};
  const Element element = element_named(name);
  return {element.kind(), element.dtype};
}

CWRAP_COLD GivenOperand operand_named(const char* form, const char* dtype) {
  GivenOperand operand{GivenOperand::array, number_named(dtype).kind, element_named(dtype)};
  if (!strcmp(form, "pythons_number")) operand.form = GivenOperand::pythons_number;
  if (!strcmp(form, "traced_number")) operand.form = GivenOperand::traced_number;
  if (!strcmp(form, "other_number")) operand.form = GivenOperand::other_number;
  if (!strcmp(form, "list")) operand.form = GivenOperand::list;
  return operand;
}

CWRAP_COLD Match match_in(const char* situation, const char* given, Element declared) {
  const GivenNumber number = number_named(given);
  if (!strcmp(situation, "number")) return match_number(number, declared, /* in range */ true);
  if (!strcmp(situation, "item")) return match_item(number, declared, /* in range */ true);
  if (!strcmp(situation, "number as array")) return as_array_like(match_numbers(number.kind, declared));
  ArraySpec spec{declared, 1, C_order, 0};
  if (strcmp(situation, "array")) spec.flags = Convert;
  if (strstr(situation, "rounded")) spec.flags |= Rounding;
  if (strstr(situation, "on gpu")) spec.device = Device::cuda;
  return match_array(element_named(given), spec);
}

// named_matches()
CWRAP_COLD PyObject* ask_named_matches(PyObject*, PyObject*) {
  return Py_BuildValue("iiiii", int(Match::none), int(Match::other_device), int(Match::out_of_range),
                       int(Match::promoted), int(Match::exact));
}

// match(situation, given dtype, declared dtype)
CWRAP_COLD PyObject* ask_match(PyObject*, PyObject* args) {
  const char *situation, *given, *declared;
  if (!PyArg_ParseTuple(args, "sss", &situation, &given, &declared)) return nullptr;
  return PyLong_FromLong(long(match_in(situation, given, element_named(declared))));
}

// overall_match(match of the worst argument)
CWRAP_COLD PyObject* ask_overall_match(PyObject*, PyObject* args) {
  int match;
  if (!PyArg_ParseTuple(args, "i", &match)) return nullptr;
  return PyLong_FromLong(long(overall_match(Match(match))));
}

// compare_matches(ours, theirs)
CWRAP_COLD PyObject* ask_comparison(PyObject*, PyObject* args) {
  int ours, theirs;
  if (!PyArg_ParseTuple(args, "ii", &ours, &theirs)) return nullptr;
  return PyLong_FromLong(long(compare_matches(Match(ours), Match(theirs))));
}

// keeps_more_digits()
CWRAP_COLD PyObject* ask_winning_comparison(PyObject*, PyObject*) {
  return PyLong_FromLong(long(Comparison::keeps_more_digits));
}

// counts_as_array(form)
CWRAP_COLD PyObject* ask_counts_as_array(PyObject*, PyObject* args) {
  const char* form;
  if (!PyArg_ParseTuple(args, "s", &form)) return nullptr;
  return PyBool_FromLong(operand_named(form, "object").counts_as_array());
}

// category(form, given dtype)
CWRAP_COLD PyObject* ask_category(PyObject*, PyObject* args) {
  const char *form, *given;
  if (!PyArg_ParseTuple(args, "ss", &form, &given)) return nullptr;
  return PyLong_FromLong(operand_named(form, given).category());
}

// match_operand(form, given dtype, highest category, declared dtype)
CWRAP_COLD PyObject* ask_operand_match(PyObject*, PyObject* args) {
  const char *form, *given, *declared;
  int highest_category;
  if (!PyArg_ParseTuple(args, "ssis", &form, &given, &highest_category, &declared)) return nullptr;
  return PyLong_FromLong(long(match_operand(operand_named(form, given), highest_category, element_named(declared))));
}

// promotion_cost(match of the worst operand, has_array, declared dtype)
CWRAP_COLD PyObject* ask_promotion_cost(PyObject*, PyObject* args) {
  int match, has_array;
  const char* declared;
  if (!PyArg_ParseTuple(args, "ips", &match, &has_array, &declared)) return nullptr;
  return PyLong_FromLong(promotion_cost(Match(match), has_array, element_named(declared)));
}

inline PyMethodDef functions[] = {{"named_matches", ask_named_matches, METH_NOARGS, nullptr},
                                  {"match", ask_match, METH_VARARGS, nullptr},
                                  {"overall_match", ask_overall_match, METH_VARARGS, nullptr},
                                  {"compare_matches", ask_comparison, METH_VARARGS, nullptr},
                                  {"keeps_more_digits", ask_winning_comparison, METH_NOARGS, nullptr},
                                  {"counts_as_array", ask_counts_as_array, METH_VARARGS, nullptr},
                                  {"category", ask_category, METH_VARARGS, nullptr},
                                  {"match_operand", ask_operand_match, METH_VARARGS, nullptr},
                                  {"promotion_cost", ask_promotion_cost, METH_VARARGS, nullptr},
                                  {}};

}  // namespace overload_rule
}  // namespace cwrap
