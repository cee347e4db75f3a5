// The checks of dimensions and values that a wrapper makes through `call`. They need no Python, and so are the same on
// every target.
//
// A dimension gets its value from the first array that has it, and every later array is checked against that value:
//
//   int64_t arg_n = call.dimension<int64_t>(view_x, 0, "n");
//   call.expect_dimension(view_y, 0, arg_n);
//
// Each check throws an Error that names the function and the argument. The test is inline, and the message is built out
// of line.
#pragma once
#include "../arrays/accept.h"
#include "../arrays/disjoint.h"
#include "../numbers/conversion.h"
#include "../numbers/exact.h"
#include "../numbers/expressions.h"

namespace CWRAP_HIDDEN cwrap {

class Checks : public Reporter {
 public:
  using Reporter::Reporter;

  // `value` as a T, or an OverflowError that calls it `what`.
  template <class T, class U>
  CWRAP_INLINE Value<T> narrow(U value, const char* what) const {
    constexpr Element type = Traits<T>::element;
    if constexpr (std::is_same_v<U, Checked>) {
      if (CWRAP_UNLIKELY(value.fault)) fail_arithmetic("", what, value);
      return narrow<T>(value.value, what);
    } else if constexpr (std::is_same_v<U, Exact>) {
      expect_no_fault(value, what);
      return value.is_negative ? narrow<T>(int64_t(value.bits()), what) : narrow<T>(value.size, what);
    } else if constexpr (std::is_enum_v<U>) {
      return narrow<T>(static_cast<std::underlying_type_t<U>>(value), what);
    } else {
      if (CWRAP_UNLIKELY(!fits<T>(value))) fail_narrow(what, type, value);
      return static_cast<Value<T>>(value);
    }
  }

  // Raises unless the value was computed without a fault, and fits int64_t or uint64_t.
  CWRAP_INLINE void expect_no_fault(Exact value, const char* what) const {
    if (CWRAP_UNLIKELY(value.fault || value.is_below(INT64_MIN)))
      fail_arithmetic("", what, {0, value.fault ? value.fault : Checked::overflow});
  }

  // Converts what the C function returned to the declared type, and raises if that would change it. The second overload
  // serves where no value can change.
  template <class T, class U, class = std::enable_if_t<may_change(number_type<U>(), number_type<T>())>>
  CWRAP_INLINE T result(U value) const {
    if (CWRAP_UNLIKELY(!survives<T>(value))) fail_conversion("the result", Traits<T>::element, value);
    return T(value);
  }
  template <class T>
  static CWRAP_INLINE T result(std::enable_if_t<true, T> value) {
    return value;
  }

  // The same for a result that only `raises` or `trim` reads. There, an integer of the same size and another sign will
  // do.
  template <class T, class U>
  CWRAP_INLINE T status(U&& value) const {
    if constexpr (std::is_integral_v<T> && std::is_integral_v<std::decay_t<U>> && sizeof(T) == sizeof(U))
      return T(value);
    else if constexpr (std::is_class_v<std::decay_t<U>> && number_type<std::decay_t<U>>().size == 0) return value;
    else return result<T>(value);
  }

  // Raises ValueError for a fraction that was to become an integer, and otherwise OverflowError.
  template <class U>
  [[noreturn]] CWRAP_COLD_TEMPLATE void fail_conversion(const char* what, Element type, U value) const {
    double real = double(value);
    if (is_integer(type.kind()) && !is_infinite(real) && (!is_finite(real) || real != whole_part(real)))
      fail("ValueError", "%s must be a whole number to become %s, got %s", what, type.name().c_str(),
           (Text() << real).c_str());
    fail_narrow(what, type, value);
  }

  // For an argument that has none of its `values`, which `allowed` lists.
  template <class U>
  [[noreturn]] CWRAP_COLD_TEMPLATE void fail_value(const char* what, const char* allowed, U value) const {
    fail("ValueError", "%s must be %s, got %s", what, allowed, (Text() << value).c_str());
  }

  // Generated code writes `a / call.unless_zero("x") / b` for `a / b`; see numbers/expressions.h.
  DivisionGuard unless_zero(const char* what) const { return {*this, what}; }

  // An integer that a dimension's expression passes to a C function. It converts to the parameter's type, or raises.
  struct Operand : Checked {
    const Checks* checks;
    const char* what;

    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
    operator T() const {
      return checks->narrow<T>(Checked(*this), (Text() << "an operand in " << what).c_str());
    }
  };

  // Wraps an integer as an Operand, and passes anything else through.
  template <class U>
  decltype(auto) operand(U&& value, const char* what) const {
    using T = std::decay_t<U>;
    if constexpr (std::is_same_v<T, Checked> || (std::is_integral_v<T> && sizeof(T) > 1))
      return Operand{value, this, what};
    else return static_cast<U&&>(value);
  }

  // For a type with `via` and no `unpack`: converts the scalar to that type.
  template <class T, class U>
  T converted(U value, const char* what) const {
    if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<U>) return narrow<T>(value, what);
    else return static_cast<T>(value);
  }

  // The length of an axis, as the variable `what` of type T.
  template <class T, class V>
  CWRAP_INLINE Value<T> dimension(const V& view, int axis, const char* what) const {
    if constexpr (sizeof(Value<T>) == 8) return Value<T>(view.length(axis));
    else return narrow<T>(view.length(axis), what);
  }

  // `view.shape[axis]` in an expression.
  template <class V>
  CWRAP_INLINE int64_t length_of(const V& view, Checked axis) const {
    return view.shape[axis_of(view, axis)];
  }

  // `view.stride[axis]` in an expression.
  template <class V>
  CWRAP_INLINE int64_t stride_of(const V& view, Checked axis) const {
    return view.stride[axis_of(view, axis)];
  }

  // For `x[index]` in an expression: the offset of that element, or an IndexError.
  template <class V>
  int64_t offset_in(const V& view, Checked index) const {
    if (index.fault || index.value < 0 || index.value >= view.size)
      fail("IndexError", "%s has no element %lld", name(view.parameter), static_cast<long long>(index.value));
    return view.offset_of(index.value);
  }

  // Finds a dimension from an axis that is declared as, say, `2 * n + 1`: the x for which `factor * x + offset` is its
  // length.
  template <class T, class V>
  Value<T> solve(const V& view, int axis, Checked factor, Checked offset, const char* what) const {
    Checked rest = view.length(axis) - offset, x = choose(factor, rest / factor, 0);
    if (x.fault) fail_arithmetic("", what, x);
    bool spare_bits = view.rounded_up;
    if (x.value < 0 || (!spare_bits && x.value * factor.value != rest.value))
      fail_shape(view.parameter, Shape{view.shape, view.ndim}, 0, -1,
                 (Text() << " for some whole " << what << " >= 0").c_str());
    return narrow<T>(x.value, what);
  }

  // Returns a computed length of the array `index`, or raises if it overflowed or is negative.
  CWRAP_INLINE int64_t extent(int index, Checked length) const {
    if (CWRAP_UNLIKELY(length.fault || length.value < 0)) fail_arithmetic("a dimension of ", name(index), length);
    return length.value;
  }

  int64_t extent(const char* what, Checked length) const {
    if (length.fault || length.value < 0) fail_arithmetic("a dimension of ", what, length);
    return length.value;
  }

  template <class T, int Rank>
  CWRAP_INLINE void expect_dimension(View<T, Rank>& view, int axis, int64_t length) const {
    if (CWRAP_LIKELY(view.length(axis) == length)) return;
    if constexpr (Traits<T>::element.bits != 0) {
      settle_packed(view, axis, length);
    } else if constexpr (Rank == 1) {  // a copy, so that the view can live in registers
      fail_length(view.parameter, view.shape[0], length);
    } else {
      fail_shape(view.parameter, Shape{View<T, Rank>(view).shape, view.ndim}, axis, length);
    }
  }

  template <class T, int Rank>
  void expect_dimension(View<T, Rank>& view, int axis, Checked length) const {
    expect_dimension(view, axis, extent(view.parameter, length));
  }

  // For a dimension that is declared with `>=`.
  template <class T, int Rank>
  CWRAP_INLINE void expect_at_least(const View<T, Rank>& view, int axis, Checked length) const {
    if (CWRAP_UNLIKELY(extent(view.parameter, length) > view.length(axis)))
      fail_too_short(view.parameter, Shape{View<T, Rank>(view).shape, view.ndim}, axis, length.value);
  }

  // For the `check` of a type that travels as a scalar.
  void expect_value(int index, bool holds, const char* condition) const {
    if (!holds) fail("ValueError", "%s is not valid: %s must hold", name(index), condition);
  }

  // Checks that `...` stands for the same lengths in both arrays.
  template <class V, class W>
  void expect_batch(const V& view, const W& like) const {
    Shape actual = view.batch_shape(), wanted = like.batch_shape();
    if (actual.ndim == wanted.ndim && !memcmp(actual.lengths, wanted.lengths, wanted.ndim * sizeof(int64_t))) return;
    Text remark;
    remark << " where ... is " << tuple_text(wanted.lengths, wanted.ndim) << ", as in " << name(like.parameter);
    fail_shape(view.parameter, Shape{view.shape, view.ndim}, 0, -1, remark.c_str());
  }

  // Checks that the array is still large enough, after a hook that may have changed a dimension.
  template <class T, int Rank>
  CWRAP_INLINE void expect_room(const View<T, Rank>& view, int axis, Checked length) const {
    if (CWRAP_UNLIKELY(extent(view.parameter, length) > view.length(axis)))
      fail_shape(view.parameter, Shape{View<T, Rank>(view).shape, view.ndim}, axis, length.value,
                 " or larger after before_call or a plugin");
  }

  // Refuses an array that is written and shares memory with another.
  template <class V, class W>
  CWRAP_INLINE void expect_disjoint(const V& written, const W& other) const {
    if (CWRAP_UNLIKELY(overlap(written, other))) fail_overlap(written.parameter, other.parameter);
  }

  [[noreturn]] CWRAP_COLD void fail_overlap(int written, int other) const {
    fail("ValueError", "%s is written to, so it must not overlap %s", name(written), name(other));
  }

  // The same for every pair among many arrays.
  template <size_t Count>
  void expect_disjoint(Region (&regions)[Count]) const {
    if (auto [written, other] = find_overlap(regions, Count); written)
      fail_overlap(written->parameter, other->parameter);
  }

  // For `trim`: returns the length that the kernel says it filled, or raises if the output has no such length.
  template <class V, class U>
  int64_t trimmed(const V& view, U length) const {
    if constexpr (std::is_same_v<U, Checked>) {
      if (length.fault == Checked::division_by_zero) fail_arithmetic("the length of ", name(view.parameter), length);
      if (length.fault) fail_trim(view.parameter, view.size, "more than 64 bits hold");
      return trimmed(view, length.value);
    } else {
      if (!survives<int64_t>(length) || int64_t(length) < 0 || int64_t(length) > view.size)
        fail_trim(view.parameter, view.size, (Text() << length).c_str());
      return int64_t(length);
    }
  }

 private:
  template <class V>
  CWRAP_INLINE int64_t axis_of(const V& view, Checked axis) const {
    if (CWRAP_UNLIKELY(axis.fault || axis.value < 0 || axis.value >= view.ndim))
      fail("IndexError", "%s has no axis %lld", name(view.parameter), static_cast<long long>(axis.value));
    return axis.value;
  }

  // Bytes do not tell how many packed elements they hold: 2 bytes are 3 or 4 of int4. If `length` is one of the
  // possible counts, the view takes it. Otherwise this raises.
  template <class T, int Rank>
  CWRAP_COLD_TEMPLATE void settle_packed(View<T, Rank>& view, int axis, int64_t length) const {
    constexpr int bits = Traits<T>::element.bits;
    if (!view.rounded_up || cwrap_packed_size(length, bits) != cwrap_packed_size(view.size, bits))
      fail_shape(view.parameter, Shape{view.shape, view.ndim}, axis, length,
                 Text().add(", counted in %d-bit elements", bits).c_str());
    view.size = view.ld = view.shape[0] = length;
    view.rounded_up = false;
  }

  template <class U>
  [[noreturn]] CWRAP_COLD_TEMPLATE void fail_narrow(const char* what, Element type, U value) const {
    fail_range(what, type, (Text() << +value).c_str());
  }

  [[noreturn]] CWRAP_COLD void fail_trim(int index, long long room, const char* length) const {
    fail("ValueError", "%s has room for %lld elements, but is to be trimmed to %s", name(index), room, length);
  }

  [[noreturn]] CWRAP_COLD void fail_length(int index, int64_t actual, int64_t expected) const {
    fail_shape(index, {&actual, 1}, 0, expected);
  }

  [[noreturn]] CWRAP_COLD void fail_too_short(int index, Shape actual, int axis, int64_t least) const {
    Text remark;
    remark << ", so at least " << least;
    if (actual.ndim > 1) remark << " along axis " << axis;
    fail_shape(index, actual, 0, -1, remark.c_str());
  }

  [[noreturn]] CWRAP_COLD void fail_arithmetic(const char* part, const char* what, Checked length) const {
    if (length.fault == Checked::overflow) fail("OverflowError", "%s%s overflows a 64-bit integer", part, what);
    if (length.fault) fail("ValueError", "%s%s divides by zero", part, what);
    fail("ValueError", "%s%s must not be negative, got %lld", part, what, static_cast<long long>(length.value));
  }
};

}  // namespace cwrap
