// How well the operands of a loop suit one of its `dtypes`. It is NumPy's choice: the narrowest type that every array
// casts to safely, where Python's own numbers count only by their kind.
//
// loops/promotion.h describes CPython's objects to this rule, and a framework's Python gets it as tables.
#pragma once
#include "match.h"

namespace CWRAP_HIDDEN cwrap {

// Integers of both signs are one category.
constexpr int category_of(Kind kind) { return kind == Kind::unsigned_integer ? int(Kind::signed_integer) : int(kind); }

struct GivenOperand {
  static constexpr int kNoCategory = -1;

  // A `traced_number` was one of Python's own numbers until jax.jit made an array of it.
  enum Form { absent, pythons_number, traced_number, other_number, list, array } form = absent;
  Kind kind = Kind::other;
  Element element{DType::other};

  // A call in which no operand counts as an array is rated like one of a function without `vectorize`.
  bool counts_as_array() const { return form == traced_number || form == list || form == array; }

  // The highest category among the operands says which of Python's own numbers adapt to them.
  int category() const { return form >= other_number ? category_of(kind) : kNoCategory; }
};

// For a call in which some operand counts as an array.
inline Match match_operand(const GivenOperand& given, int highest_category, Element type) {
  if (given.form == GivenOperand::absent) return Match::exact;
  if (given.form == GivenOperand::list) return match_numbers(given.kind, type);
  if (given.form >= GivenOperand::other_number) return match_array(given.element, {type, 0, C_order, Convert});
  const bool adapts = category_of(given.kind) <= highest_category || highest_category == int(Kind::real);
  if (!adapts) return match_numbers(given.kind, type);
  return promotes(given.kind, type.kind()) ? Match::exact : Match::none;
}

// Among overloads that tie, the lowest cost wins: the best match of the operands, then the lowest category, and then
// the narrowest type.
inline int promotion_cost(Match worst_operand, bool has_array, Element type) {
  const int of_type = has_array ? category_of(type.kind()) << 8 | type.width() : 0;
  return ((int(Match::exact) - int(worst_operand)) << 12) + of_type;
}

}  // namespace cwrap
