// `call` inside a framework's kernel, where there are no Python objects and no GIL.
#pragma once
#include "../python/values/enums.h"
#include "embedding.h"
#include "place.h"

namespace CWRAP_HIDDEN cwrap {

// What the `call` of both frameworks has in common. An `index` is an argument's slot in the wrapper's Signature.
// Framework is the class that derives from this one, and has these members:
//
//   given(index), is_none(index)   whether the caller passed the argument, and whether that is None
//   number(index, element)         a scalar, as a Number
//   text(index)                    a string, as a Span
//   describe(index, spec, array)   fills in an Array for an input, and returns true if it needs no further check
//   dtype_name(index, array)       that input's dtype, for a message
//   allocate(index, planned)       the memory of an output
//   kNarrows                       whether the framework may lack 64-bit arrays
template <class Framework>
class Kernel : public Scope {
 public:
  using Scope::Scope;

  template <class T>
  CWRAP_INLINE Value<T> scalar(int index) {
    return as<T>(index, framework().number(index, Traits<T>::element));
  }

  template <class T>
  Value<T> traced(int index) {
    return as<T>(index, load_traced(index, Traits<T>::element));
  }

  const char* string(int index) {
    auto [data, length] = framework().text(index);
    if (memchr(data, 0, length)) fail("ValueError", "%s must not contain a NUL character", name(index));
    return static_cast<char*>(memcpy(hold<HeldMemory>(index).allocate(*this, length + 1, true), data, length));
  }

  char character(int index) {
    auto [data, length] = framework().text(index);
    if (length != 1) fail("TypeError", "%s must be one ASCII character, got '%.*s'", name(index), int(length), data);
    return *data;
  }

  // A dtype travels as its name.
  void expect_chosen(int index, const char* dtype, bool is_default) {
    const bool is_none = framework().is_none(index);
    if (is_none ? is_default : framework().text(index).is(dtype)) return;
    const Span given = is_none ? Span{"None", 4} : framework().text(index);
    fail("TypeError", "%s must be the dtype %s, got %.*s", name(index), dtype, int(given.length), given.data);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> array(int index) {
    constexpr ArraySpec spec = spec_of<T, Rank, Order, Flags>;
    return read<T, Rank, Flags>(index, spec, [&](ArraySpec stored, Shape shape, Array& array) {
      allocate_scratch(index, stored, {}, shape, array);
    });
  }

  // An op that is not declared to write leaves its inputs alone, so here a copy is always needed.
  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> returned_copy(int index, bool /* must_copy */ = true) {
    constexpr ArraySpec spec = spec_of<T, Rank, Order, Flags | Copy | Uninitialized>;
    return read<T, Rank, Copy | (Flags & (SameDtype | Rounding))>(
        index, spec,
        [&](ArraySpec stored, Shape shape, Array& array) { allocate_output(index, stored, {}, shape, array); });
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> output(int index, Lengths lengths, Shape batch = {}) {
    return new_view<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>, [&](ArraySpec spec, Array& array) {
      allocate_output(index, spec, batch, shape_of(lengths), array);
    });
  }

  template <class T, int Rank, Layout Order, unsigned Flags = 0>
  View<T, Rank> output_like(int index, const AxisOrder& order, Lengths lengths, Shape batch = {}) {
    return new_view<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>, [&](ArraySpec spec, Array& array) {
      allocate_output(index, spec, batch, shape_of(lengths), array, &order);
    });
  }

  // For `like`: the order of the caller's own array, of which C may have got a copy.
  template <unsigned Flags = 0>
  AxisOrder order_as_given(int index) {
    if (framework().is_none(index)) return {};
    Array array;
    framework().describe(index, spec_of<const void, batched(0), any_strides, Flags>, array);
    return AxisOrder::of(array);
  }

 protected:
  template <class>
  friend class KernelLoop;

  // For a loop's operand, which may have any layout. Its strides are in bytes, and only its dtype is checked.
  void describe_operand(int index, ArraySpec spec, Array& array) {
    framework().describe(index, spec, array);
    expect_dtype(index, spec, array);
  }

  // For a `traced` number, which arrives as an array of rank 0.
  CWRAP_SHARED_TEMPLATE void describe_traced(int index, Element type, Device device, Array& array) {
    if (framework().is_none(index)) fail("TypeError", "%s must be given", name(index));
    framework().describe(index, {type, 0, C_order, Convert, device}, array);
    // Without jax_enable_x64, no array can hold a 64-bit number but as its bytes.
    if (Framework::kNarrows && array.ndim == 1 && array.element.dtype == DType::uint8 &&
        8 * array.size() == type.width()) {
      array.ndim = 0;
      array.element = type;
      array.itemsize = type.width() / 8;
    }
    if (array.ndim || !promotes(array.element.kind(), type.kind()))
      fail("TypeError", "%s must be one %s, got an array of %s with shape %s", name(index), type.name().c_str(),
           framework().dtype_name(index, array).c_str(), tuple_text(array.shape, array.ndim).c_str());
    if (!array.data) fail_no_memory(*this, index);
  }

  void expect_dtype(int index, ArraySpec spec, const Array& array) {
    if (match_array(array.element, spec) == Match::none)
      fail("TypeError", "%s must be %s, got dtype %s", name(index), expected_array(spec).c_str(),
           framework().dtype_name(index, array).c_str());
  }

 private:
  Framework& framework() { return static_cast<Framework&>(*this); }

  template <class T>
  CWRAP_INLINE Value<T> as(int index, Number number) const {
    constexpr Element type = Traits<T>::element;
    if constexpr (type.kind() == Kind::boolean) return number.integer;
    else if constexpr (is_integer(type.kind())) return Value<T>(number.integer);
    else if (CWRAP_UNLIKELY(!parts_fit(number.real, number.imag, type)))
      fail_range(name(index), type, (Text() << number.real).c_str());
    if constexpr (type.kind() == Kind::complex) return T(number.real, number.imag);
    else if constexpr (type.kind() == Kind::real) return T(number.real);
  }

  CWRAP_SHARED_TEMPLATE Number load_traced(int index, Element type) {
    Array array;
    describe_traced(index, type, Device::cpu, array);
    Number number = load_number(array, array.data);
    if (is_integer(type.kind()) && !integer_fits(number, array.element, type))
      fail_range(name(index), type, number_text(number, array.element).c_str());
    return number;
  }

  // An input array. If it must be converted or copied, `allocate` supplies the memory for that.
  template <class T, int Rank, unsigned Flags, class Allocate>
  View<T, Rank> read(int index, ArraySpec spec, Allocate allocate) {
    View<T, Rank> view;
    if (Flags & Nullable && framework().is_none(index)) {
      view.set_none(index);
      return view;
    }
    Array array;
    if (!framework().describe(index, spec, array)) {  // true: it is packed, and ready as it is
      expect_dtype(index, spec, array);
      if constexpr (Flags & (Convert | Copy)) {
        copy_in(*this, index, spec, row_cast_to<T, Flags>(), Array(array), array,
                [&](ArraySpec stored, Shape shape) { allocate(stored, shape, array); });
      } else {
        accept(*this, index, spec, array);
      }
    }
    view.set(index, array, spec.fortran());
    return view;
  }

  CWRAP_SHARED_TEMPLATE void allocate_output(int index, ArraySpec spec, Shape batch, Shape rest, Array& array,
                                             const AxisOrder* order = nullptr) {
    int64_t bytes = plan_array(*this, index, spec, batch, rest, array);
    if (order) order->impose(spec.layout, array);
    if (spec.element.dtype == DType::bytes) array.element = {DType::uint8};
    void* memory = framework().allocate(index, array);
    if (bytes && spec.starts_as_zeros()) memset(memory, 0, bytes);
    place_array(spec, rest, memory, array);
    expect_aligned(*this, index, spec, array);
  }
};

// For a gradient that nobody needs. The framework still gets a result, with no elements.
template <class T, int Rank, Layout = C_order, unsigned Flags = 0, class Call>
View<T, Rank> skip_output(Call& call, int index, Shape batch = {}) {
  call.template output<T, batched(1), C_order, Flags & OnCuda>(index, {0}, batch);
  View<T, Rank> view;
  view.set_none(index);
  return view;
}

// An op has a fixed number of results, so an output whose `when` is false leaves a placeholder with no elements. Its
// dtype is not the output's own, which is how embedded/shared/plan.py tells it from an output that is merely empty.
template <class T>
using Placeholder = std::conditional_t<std::is_same_v<T, bool>, uint8_t, bool>;

template <class T, int Rank, unsigned Flags = 0, class Framework>
View<T, Rank> absent_output(Kernel<Framework>& call, int index, const char* /* condition */, Shape batch = {}) {
  static_cast<Framework&>(call).template output<Placeholder<T>, batched(1), C_order, Flags>(index, {0}, batch);
  return absent_view<T, Rank>(index);
}

// Returns a scalar with `when`, or its placeholder.
template <class Call, class T>
void set_result_if(Call& call, bool condition, int position, T value) {
  if (condition) call.set_result(position, value);
  else call.set_placeholder(position, Traits<Placeholder<T>>::element);
}

// A framework makes an exception of its own from a text, so that carries the type; embedded/shared/errors.py
// reads it.
CWRAP_COLD Text current_error_text() {
  Error error = current_error();
  Text text;
  text << error.type << ": " << error.message;
  return error.error_number < 0 ? text : text.add(" [Errno %d]", error.error_number);
}

// An enum travels as the name of its member.
template <class T, class Framework>
T read_enum(Kernel<Framework>& call, int index, const EnumClass& kind) {
  const char* text = call.string(index);
  int64_t bits = 0;
  if (!(kind.is_flag && !*text) && !parse_members(kind, text, strlen(text), bits))
    fail_enum(call, index, kind, "ValueError", Text().add("'%s'", text));
  return from_enum_bits<T>(bits);
}

template <class Framework>
const char* read_dtype(Kernel<Framework>& call, int index, const char* name, bool is_default = false) {
  call.expect_chosen(index, name, is_default);
  return name;
}

template <class T>
Number to_number(T value) {
  if constexpr (is_complex<T>) return {0, value.real(), value.imag()};
  else if constexpr (std::is_integral_v<T>) return {int64_t(value), double(value), 0};
  else return {0, double(value), 0};
}

}  // namespace cwrap
