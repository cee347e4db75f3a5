// Describes the Python objects of a call with `vectorize` to the rule in calls/promotion_rule.h.
#pragma once
#include "../calls/promotion_rule.h"
#include "../python/structs/records.h"

namespace CWRAP_HIDDEN cwrap {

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
  int count = 0, highest_category = GivenOperand::kNoCategory;
  bool has_array = false;
  for (int index : slots) {
    const GivenOperand& operand = given[count++] = given_operand(call, index);
    has_array |= operand.counts_as_array();
    if (operand.category() > highest_category) highest_category = operand.category();
  }
  Match lowest = Match::exact;
  for (int i = 0; i < count; i++) {
    if (has_array) lowest = worst({lowest, match_operand(given[i], highest_category, type)});
    else if (given[i].form != GivenOperand::absent)
      lowest = worst({lowest, match_object(call.object(slots.begin()[i]), type, match_number)});
  }
  if (promotes_type) call.cost += promotion_cost(lowest, has_array, type);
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
