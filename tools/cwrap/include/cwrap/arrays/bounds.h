// `bounds`: checks that an integer, or each element of an array, lies in a range before C can use it as an index.
//
// An array of indices may be as large as the data, so a dense one is first tested with vector instructions. Only if
// that test fails are the elements looked at one by one, to name the culprit.
#pragma once
#include "../calls/checks.h"

namespace CWRAP_HIDDEN cwrap {

// From `low` up to but not including `high`.
struct Bounds {
  Exact low, high;
  const char* text;  // as declared; empty if that says no more than the numbers do

  CWRAP_INLINE bool hold(Exact value) const { return !value.is_below(low) && value.is_below(high); }
};

CWRAP_INLINE Bounds bounds(const Checks& call, Exact low, Exact high, const char* text) {
  call.expect_no_fault(low, "a bound");
  call.expect_no_fault(high, "a bound");
  return {low, high, text};
}

// The values of T that lie within the bounds: none if `first` exceeds `last`.
template <class T>
struct ValuesWithin {
  T first = 1, last = 0;

  CWRAP_INLINE explicit ValuesWithin(Bounds range) {
    constexpr Element type = Traits<T>::element;
    const Exact from = Exact::largest(range.low, type.lowest()), to = Exact::smallest(range.high - 1, type.highest());
    if (to.is_below(from)) return;
    first = T(from.bits());
    last = T(to.bits());
  }

  CWRAP_INLINE bool have(T value) const { return value >= first && value <= last; }
};

[[noreturn]] CWRAP_COLD void fail_bounds(const Reporter& call, const char* what, Bounds range, const Text& value) {
  auto text_of = [](Exact bound) { return Text() << (bound.is_negative ? "-" : "") << bound.size; };
  call.fail("IndexError", "%s must be at least %s and below %s%s, got %s", what, text_of(range.low).c_str(),
            text_of(range.high).c_str(), (*range.text ? Text().add(" (%s)", range.text) : Text()).c_str(),
            value.c_str());
}

template <class T>
CWRAP_INLINE void expect_in_bounds(const Reporter& call, const char* what, T value, Bounds range) {
  if (CWRAP_UNLIKELY(!range.hold(value))) fail_bounds(call, what, range, Text() << +value);
}

// True only if every `element - low` is at most `last`. The arithmetic wraps, so an element below `low` becomes a large
// number, and one comparison tests both ends.
template <class Bits>
CWRAP_INLINE bool are_within(const Bits* data, int64_t count, Bits low, Bits last) {
  const int64_t half = (count + 1) / 2;  // two chains, which a processor can work on side by side
  const Bits* rest = data + count - half;
  Bits a = 0, b = 0;
  if constexpr (sizeof(Bits) == 8) {  // few processors compare such vectors, but the sign bits tell
    const Bits high = low + last;
    CWRAP_VECTOR_LOOP
    for (int64_t i = 0; i < half; i++) {
      a |= (data[i] - low) | (high - data[i]);
      b |= (rest[i] - low) | (high - rest[i]);
    }
    return (a | b | last) <= INT64_MAX;
  } else {
    CWRAP_VECTOR_LOOP
    for (int64_t i = 0; i < half; i++) {
      a = Bits(data[i] - low) > a ? Bits(data[i] - low) : a;
      b = Bits(rest[i] - low) > b ? Bits(rest[i] - low) : b;
    }
    return a <= last && b <= last;
  }
}

// are_within() is compiled twice: here for the vectors that every processor has, and below for wider ones.
template <class Bits>
CWRAP_VECTORISED bool are_within_narrow(const Bits* data, int64_t count, Bits low, Bits last) {
  return are_within(data, count, low, last);
}

template <class Bits>
CWRAP_WIDE CWRAP_VECTORISED bool are_within_wide(const Bits* data, int64_t count, Bits low, Bits last) {
  return are_within(data, count, low, last);
}

// The quick test of a dense array. False means only that each element must be looked at.
template <class T>
CWRAP_SHARED_TEMPLATE bool are_all_in_bounds(const T* data, int64_t count, ValuesWithin<T> values) {
  using Bits = std::make_unsigned_t<T>;
  if (values.first > values.last) return false;
  const Bits low = Bits(values.first), last = Bits(Bits(values.last) - low);
  const Bits* bits = reinterpret_cast<const Bits*>(data);
  return CWRAP_HAS_WIDE() ? are_within_wide(bits, count, low, last) : are_within_narrow(bits, count, low, last);
}

// "x[2, 1]", for an element as View::get counts it.
CWRAP_COLD Text element_text(const char* name, Shape shape, bool fortran, int64_t index) {
  int64_t position[kMaxRank];
  for (int depth = 0; depth < shape.ndim; depth++) {
    int axis = fortran ? depth : shape.ndim - 1 - depth;
    position[axis] = index % shape.lengths[axis];
    index /= shape.lengths[axis];
  }
  Text text;
  text << name;
  for (int axis = 0; axis < shape.ndim; axis++) text << (axis ? ", " : "[") << position[axis];
  return text << (shape.ndim ? "]" : "");
}

template <class T, int Rank>
CWRAP_SHARED_TEMPLATE void expect_in_bounds(const Reporter& call, View<T, Rank> view, Bounds range) {
  using Number = std::decay_t<decltype(view.get(0))>;
  const ValuesWithin<Number> values(range);
  if constexpr (!View<T, Rank>::element.bits) {
    if (view.is_dense && are_all_in_bounds<Number>(view.data, view.size, values)) return;
  }
  for (int64_t i = 0; i < view.size; i++) {
    auto value = [&] {
      if constexpr (Rank == 1 && !View<T, Rank>::element.bits) return view.data[i * view.stride[0]];
      else return view.get(i);
    }();
    if (CWRAP_UNLIKELY(!values.have(value)))
      fail_bounds(call, element_text(call.name(view.parameter), {view.shape, view.ndim}, view.is_fortran, i).c_str(),
                  range, Text() << +value);
  }
}

}  // namespace cwrap
