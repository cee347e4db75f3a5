// The object named `call` in a CPython wrapper, through which the wrapper reads its arguments and makes its outputs.
//
// Each argument has a slot, which is its position in the function's Signature. Reading a slot checks the Python object
// and gives a C value, or throws an Error that names the argument:
//
//   cwrap::Call<2> call(signature_scale, args, nargs, kwnames);
//   double arg_factor = call.scalar<double>(0);
//   auto view_x = call.array<double, 1>(1);
//
// The common cases, such as an exact float or a contiguous NumPy array, are a few inline instructions. Everything else
// goes to a general function that a module has only once.
#pragma once
#include "arrays/convert.h"
#include "keywords.h"
#include "values/strings.h"

namespace CWRAP_HIDDEN cwrap {

// Reads the slots of a Frame as C values. The fields of a struct and the result of a callback are read through this
// too.
class Arguments : public Frame {
 public:
  using Frame::Frame;

  template <class T>
  CWRAP_INLINE Value<T> scalar(int index) const {
    constexpr Element type = Traits<T>::element;
    PyObject* object = args[index];
    if constexpr (type.dtype == DType::boolean) {
      if (CWRAP_LIKELY((object == Py_True) | (object == Py_False))) return object == Py_True;
    } else if constexpr (is_integer(type.kind())) {
      constexpr int64_t lowest = type.lowest(), highest = type.width() < 32 ? type.highest() : INT64_MAX;
      int64_t value = 0;
      if (CWRAP_LIKELY(read_small_int(object, value) && (lowest <= INT32_MIN || value >= lowest) && value <= highest))
        return Value<T>(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      if (CWRAP_LIKELY(object->ob_type == &PyFloat_Type)) {
        double value = float_value(object);
        if (sizeof(T) == 8 || CWRAP_LIKELY(absolute(value) <= 0x1.fffffep127)) return T(value);
      }
    }
    return read_scalar<T>(*this, index);
  }

  // The text stays valid until the call ends.
  const char* string(int index) { return read_string(*this, index); }
  char character(int index) const { return read_character(*this, index); }

  // An array that the kernel gets. T is const unless the kernel writes to it, and Flags are ArrayFlags.
  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  CWRAP_INLINE View<T, Rank> array(int index) {
    if constexpr (is_plain<T, Rank> && Order <= F_order && !Flags) {
      Dense dense = find_dense<T, Rank, Order>(*this, index);
      View<T, Rank> view;
      view.set_dense(index, dense.data, {dense.shape, Rank}, Order == F_order);
      return view;
    } else {
      return general_array<T, Rank, Order, Flags>(index);
    }
  }

  // An input with `copy` and `output`: the kernel writes to a copy, which Python gets back. Unless `must_copy` is true,
  // an array that the kernel can write to as it is serves in place of that copy.
  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  Output<T, Rank> returned_copy(int index, bool must_copy = true) {
    constexpr ArraySpec spec = spec_of<T, Rank, Order, Flags | Copy | Uninitialized>;
    Output<T, Rank> output;
    if (Flags & Nullable && is_none(index)) {
      output.set_none(index);
      output.object = Object::borrow(Py_None);
    } else {
      Array array;
      if (must_copy || !share_array(*this, index, spec, array, output))
        convert_array(*this, index, spec, row_cast_to<T, Flags>(), array, &output);
      output.set(index, array, spec.fortran());
    }
    return output;
  }

  // An output with `like`. If it is new, it has its axes in this order.
  template <class T, int Rank, Layout Order, unsigned Flags = 0>
  Output<T, Rank> output_like(int index, const AxisOrder& order, Lengths lengths, Shape batch = {}) {
    Output<T, Rank> output;
    Array array;
    make_output_like(*this, index, spec_of<T, Rank, Order, Flags>, order, batch, shape_of(lengths), array, output);
    output.set(index, array, false);
    return output;
  }

  // The order of the caller's own array, of which C may have got a copy. A list or an array-like has none.
  template <unsigned Flags = 0>
  AxisOrder order_as_given(int index) {
    Array array;
    PyObject* given = object(index);
    bool is_array = !is_from_arrow(given) && describe_array(*this, index, given, array) != Producer::none;
    return is_array ? AxisOrder::of(array) : AxisOrder();
  }

  // An `out=` array starts as zeros, like a new one, unless it is also an input.
  template <class T, int Rank, class... Inputs>
  CWRAP_INLINE void zero_supplied(const Output<T, Rank>& output, const Inputs&... inputs) {
    if (CWRAP_UNLIKELY(output.supplied) && !(overlap(output, inputs) || ...)) zero_elements<T, Rank>(output);
  }

  // Tells the owners of the arrays that are about to be written, so that PyTorch can bump their versions. The wrapper
  // calls this once every check has passed.
  CWRAP_INLINE void announce_writes() {
    for (Held* item = held; CWRAP_UNLIKELY(item); item = item->next) item->before_write();
  }

  // The object for an output of a type with `allocate`.
  template <class Allocate>
  Object object_output(int index, Allocate allocate) {
    PyObject* supplied = supplied_output(*this, index);
    return supplied ? Object::borrow(supplied) : Object(allocate());
  }

 protected:
  // Whether the fast paths apply to such an array: it has a fixed rank and ordinary elements.
  template <class T, int Rank>
  static constexpr bool is_plain =  // the bytes of bools that C reads need a check
      Rank > 0 && !Traits<T>::element.bits && !std::is_void_v<T> && !std::is_same_v<T, const bool>;

  // Reads an array in any case that array() does not handle inline.
  template <class T, int Rank, Layout Order, unsigned Flags>
  CWRAP_SHARED_TEMPLATE View<T, Rank> general_array(int index) {
    constexpr ArraySpec spec = spec_of<T, Rank, Order, Flags>;
    View<T, Rank> view;
    if (Flags & Nullable && is_none(index)) {
      view.set_none(index);
      return view;
    }
    Array array;
    if constexpr (Flags & (Convert | Copy)) convert_array(*this, index, spec, row_cast_to<T, Flags>(), array);
    else read_array(*this, index, object(index), spec, array);
    view.set(index, array, spec.fortran());
    return view;
  }

  // Makes an output in any case that Call::output() does not handle inline, such as a tensor or an `out=` array.
  template <class T, int Rank, Layout Order, unsigned Flags>
  CWRAP_SHARED_TEMPLATE Output<T, Rank> general_output(int index, Shape batch, Shape rest) {
    constexpr ArraySpec spec = spec_of<T, Rank, Order, Flags>;
    Output<T, Rank> output;
    if constexpr (is_plain<T, Rank> && Order <= F_order && !asks_alignment(Flags)) {
      char* data;
      if (first_tensor && first_form == tensors::form_of<T, Rank, Order>(rest.lengths) &&
          !supplied_output(*this, index) &&
          (output.object = tensors::allocate_like_first<T, Rank, Order>(*this, rest.lengths, data))) {
        output.set_dense(index, data, rest, spec.fortran());
        if (spec.starts_as_zeros()) tensors::zero(output.object.get(), data, output.size * sizeof(T));
        return output;
      }
    }
    Array array;
    make_output(*this, index, spec, batch, rest, array, output);
    output.set(index, array, spec.fortran());
    return output;
  }
};

// Binds Python's arguments to the slots of `Base`, and holds the module's lock where Python has no GIL. See Call for
// the three numbers.
template <class Base, int Count, int Least, int Most>
class Bound : ModuleLock, public Base {
  static_assert(Count <= kMaxParameters);

 public:
  CWRAP_INLINE Bound(Signature& described, PyObject* const* objects, Py_ssize_t nargs, PyObject* kwnames)
      : Base(described, objects, Least == Count ? Count : nargs) {
    if (CWRAP_LIKELY(!kwnames && nargs >= Least && nargs <= Most)) return;
    bind_cached<Count>(described, objects, nargs, kwnames, slots_);
    this->args = slots_;
    this->count = Count;
  }

  // For a method, whose object is `own`.
  CWRAP_INLINE Bound(Signature& described, PyObject* own, PyObject* const* objects, Py_ssize_t nargs, PyObject* kwnames)
      : Bound(described, objects, nargs, kwnames) {
    this->self_object = own;
  }

 private:
  PyObject* slots_[Count ? Count : 1];
};

// `call` for an ordinary function. Its template arguments describe the Python signature:
//
//   Count  how many parameters there are, the keyword-only ones and `out` included
//   Least  how many positional arguments make a complete call; Most + 1 if a keyword is required, so that none do
//   Most   how many arguments may be passed by position
//
// So `f(a, b, c=0, *, d=1, out=None)` has a Call<5, 2, 3>. A call with no keywords and with Least to Most arguments is
// read straight from Python's own array. Any other is first put in order by bind(), which also reports what is wrong.
template <int Count, int Least = Count, int Most = Count>
class Call : public Bound<Arguments, Count, Least, Most> {
 public:
  using Bound<Arguments, Count, Least, Most>::Bound;

  // A new array of the given shape, or the one that `out=` supplies. `batch` has the lengths that `...` stands for.
  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  CWRAP_INLINE Output<T, Rank> output(int index, Lengths lengths, Shape batch = {}) {
    if constexpr (Arguments::is_plain<T, Rank> && !asks_alignment(Flags)) {
      if (CWRAP_LIKELY(!this->given(Count - 1) && !this->first_tensor &&
                       is_modest<Rank>(lengths.begin())))  // the last slot is `out`
        return new_numpy_output<T, Rank, Order, Flags>(index, lengths.begin());
    }
    return this->template general_output<T, Rank, Order, Flags>(index, batch, shape_of(lengths));
  }

 private:
  // Whether the size in bytes is sure not to overflow.
  template <int Rank>
  static CWRAP_INLINE bool is_modest(const int64_t* lengths) {
    int64_t all = 0;
    for (int axis = 0; axis < Rank; axis++) all |= lengths[axis];
    return all >> (58 / Rank) == 0;
  }

  template <class T, int Rank, Layout Order, unsigned Flags>
  static CWRAP_INLINE Output<T, Rank> new_numpy_output(int index, const int64_t* lengths) {
    constexpr ArraySpec spec = spec_of<T, Rank, Order, Flags>;
    Output<T, Rank> output;
    output.object = numpy::new_array(spec.element.dtype, Rank, lengths, spec.fortran(), !(Flags & Uninitialized));
    output.set_dense(index, numpy::fields_of(output.object.get()).data, {lengths, Rank}, spec.fortran());
    return output;
  }
};

}  // namespace cwrap
