// `bounds`: holds an integer, or each element of an array, to a range before C can use it as an index.
#pragma once
#include "../calls/checks.h"

namespace CWRAP_HIDDEN cwrap {

struct Bounds {
  int64_t low, high;
  const char* text;  // as declared; empty if that says no more than the numbers do

  template <class T>
  CWRAP_INLINE bool hold(T value) const {
    return (std::is_signed_v<T> || uint64_t(value) <= INT64_MAX) && int64_t(value) >= low && int64_t(value) < high;
  }
};

CWRAP_INLINE Bounds bounds(const Checks& call, Checked low, Checked high, const char* text) {
  return {call.narrow<int64_t>(low, "a bound"), call.narrow<int64_t>(high, "a bound"), text};
}

[[noreturn]] CWRAP_COLD void fail_bounds(const Reporter& call, const char* what, Bounds range, const Text& value) {
  call.fail("IndexError", "%s must be at least %lld and below %lld%s, got %s", what, static_cast<long long>(range.low),
            static_cast<long long>(range.high), (*range.text ? Text().add(" (%s)", range.text) : Text()).c_str(),
            value.c_str());
}

template <class T>
CWRAP_INLINE void expect_in_bounds(const Reporter& call, const char* what, T value, Bounds range) {
  if (CWRAP_UNLIKELY(!range.hold(value))) fail_bounds(call, what, range, Text() << +value);
}

// True only if no element less `low` exceeds `last`. All arithmetic wraps.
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

template <class Bits>
CWRAP_VECTORISED bool are_within_narrow(const Bits* data, int64_t count, Bits low, Bits last) {
  return are_within(data, count, low, last);
}

template <class Bits>
CWRAP_WIDE CWRAP_VECTORISED bool are_within_wide(const Bits* data, int64_t count, Bits low, Bits last) {
  return are_within(data, count, low, last);
}

// A quick test of a dense array. If it fails, each element gets a look of its own.
template <class T>
CWRAP_SHARED bool are_all_in_bounds(const T* data, int64_t count, Bounds range) {
  using Bits = std::make_unsigned_t<T>;
  constexpr Element type = Traits<T>::element;
  constexpr int64_t highest = type.highest() > INT64_MAX ? INT64_MAX : int64_t(type.highest());
  int64_t low = range.low > type.lowest() ? range.low : type.lowest();
  if (range.high <= low || low > highest) return false;
  Bits last = Bits(uint64_t(range.high > highest ? highest : range.high - 1) - uint64_t(low));
  const Bits* bits = reinterpret_cast<const Bits*>(data);
  return CWRAP_HAS_WIDE() ? are_within_wide(bits, count, Bits(low), last)
                          : are_within_narrow(bits, count, Bits(low), last);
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
CWRAP_SHARED void expect_in_bounds(const Reporter& call, View<T, Rank> view, Bounds range) {
  if constexpr (!View<T, Rank>::element.bits) {
    if (view.is_dense && are_all_in_bounds<std::remove_const_t<T>>(view.data, view.size, range)) return;
  }
  for (int64_t i = 0; i < view.size; i++) {
    auto value = [&] {
      if constexpr (Rank == 1 && !View<T, Rank>::element.bits) return view.data[i * view.stride[0]];
      else return view.get(i);
    }();
    if (CWRAP_UNLIKELY(!range.hold(value)))
      fail_bounds(call, element_text(call.name(view.parameter), {view.shape, view.ndim}, view.is_fortran, i).c_str(),
                  range, Text() << +value);
  }
}

}  // namespace cwrap
