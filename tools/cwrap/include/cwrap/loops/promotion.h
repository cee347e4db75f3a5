// Which overload of a function with `vectorize` a call takes. Among `dtypes` it is NumPy's choice: the narrowest type
// that every array casts to safely, where Python's own numbers count only by their kind.
#pragma once
#include "../python/structs/records.h"

namespace CWRAP_HIDDEN cwrap {

// Integers of both signs are one category.
constexpr int category_of(Kind kind) { return kind == Kind::unsigned_integer ? int(Kind::signed_integer) : int(kind); }

struct GivenOperand {
  enum Form { absent, pythons_number, other_number, list, array } form = absent;
  Kind kind = Kind::other;
  Element element{DType::other};
};

CWRAP_SHARED Kind widest_kind(PyObject* item, int depth = 0) {
  DType own;
  if (!is_row(item)) return kind_of(item, own);
  Kind widest = depth < kMaxRank ? Kind::boolean : Kind::other;
  for (Py_ssize_t i = 0; widest != Kind::other && i < PySequence_Size(item); i++) {
    Kind kind = widest_kind(Object(PySequence_GetItem(item, i)).get(), depth + 1);
    if (kind > widest) widest = kind;
  }
  return widest;
}

CWRAP_SHARED GivenOperand given_operand(Frame& frame, int index) {
  if (frame.is_none(index)) return {};
  PyObject* object = frame.object(index);
  if (is_list(object)) return {GivenOperand::list, widest_kind(object)};
  DType own;
  if (Kind kind = kind_of(object, own); kind != Kind::other) {
    bool has_dtype =
        own != DType::other &&
        (numpy::is_scalar(object) || !(PyFloat_Check(object) || PyComplex_Check(object) || PyBool_Check(object)));
    return {has_dtype ? GivenOperand::other_number : GivenOperand::pythons_number, kind, {own}};
  }
  Array array;
  bool is_arrow = is_from_arrow(object);
  Element element = is_arrow || describe_array(frame, index, object, array) == Producer::none
                        ? element_of_array_like(object)
                        : array.element;
  return {GivenOperand::array, element.kind(), element};
}

CWRAP_SHARED Match match_operands(Candidate& call, std::initializer_list<int> slots, Element type, bool promotes_type) {
  GivenOperand given[kMaxParameters];
  int count = 0, top_category = -1;
  bool has_array = false;
  for (int index : slots) {
    const GivenOperand& each = given[count++] = given_operand(call, index);
    has_array |= each.form >= GivenOperand::list;
    if (each.form >= GivenOperand::other_number && category_of(each.kind) > top_category)
      top_category = category_of(each.kind);
  }
  Match lowest = Match::exact;
  for (int i = 0; i < count; i++) {
    const GivenOperand& each = given[i];
    PyObject* object = call.object(slots.begin()[i]);
    bool is_weak = category_of(each.kind) <= top_category || top_category == int(Kind::real);
    Match match;
    if (each.form == GivenOperand::absent) match = Match::exact;
    else if (!has_array) match = match_object(object, type, match_number);
    else if (each.form == GivenOperand::pythons_number && is_weak)
      match = promotes(each.kind, type.kind()) ? Match::exact : Match::none;
    else if (each.form == GivenOperand::pythons_number || each.form == GivenOperand::list)
      match = match_numbers(each.kind, type);
    else match = match_array(each.element, {type, 0, C_order, Convert});
    lowest = worst({lowest, match});
  }
  if (promotes_type) {
    call.cost += (int(Match::exact) - int(lowest)) << 12;
    if (has_array) call.cost += category_of(type.kind()) << 8 | type.width();
  }
  return lowest;
}

// `slots` have the type T. With `promotes_type` they are all those that `dtypes` gives their type.
template <class T>
Match match_each(Candidate& call, std::initializer_list<int> slots, bool promotes_type = false) {
  return match_operands(call, slots, Traits<T>::element, promotes_type);
}

inline Match match_each_struct(Candidate& call, int index, StructClass& kind) {
  bool is_one = PyTuple_Check(call.object(index)) || numpy::is_scalar(call.object(index));
  Match one = is_one ? match_struct(call, index, kind) : Match::none;
  return one != Match::none ? one : match_records(call, index, kind, true);
}

}  // namespace cwrap
