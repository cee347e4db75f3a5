// The object named `loop` in the wrapper of a function with `vectorize`.
//
// Such a wrapper declares its operands, broadcasts them, and hands the code for one element to run() as a lambda. The
// loop calls that lambda for a piece at a time: a run of elements with one step for each operand. Only that innermost
// loop depends on the kernel, and so is a template. The rest is compiled once, in layers:
//
//   Broadcast   broadcast.h   the common shape, and overlap
//   Walk        walk.h        cuts the elements into pieces, with buffers where C cannot use an array as it is
//   PythonLoop  python.h      reads and makes Python's arrays; frameworks.h has the same for a framework's
//   Loop        this file     gives the operands their C types
#pragma once
#include "walk.h"

namespace CWRAP_HIDDEN cwrap {

// One operand's elements within a piece, as the body takes them: numbers and structs by reference, and arrays by
// pointer.
template <class T, bool IsArray>
struct Cursor {
  static constexpr bool is_array = IsArray;
  char* data;
  int64_t step;

  CWRAP_INLINE decltype(auto) at(int64_t i) const {
    if constexpr (IsArray) return reinterpret_cast<T*>(data + i * step);
    else return *reinterpret_cast<T*>(data + i * step);
  }
  CWRAP_INLINE T& dense_at(int64_t i) const { return reinterpret_cast<T*>(data)[i]; }
};

// An operand that has one number or struct for each element.
template <class T>
struct Each {
  Operand& operand;

  bool is_given() const { return operand.is_given; }
  CWRAP_INLINE Cursor<T, false> cursor() const { return {operand.data, operand.step}; }
};

// An operand that has an array for each element. `view` has the shape and the strides with which C gets that array.
template <class T, int Rank>
struct EachArray {
  using Stored = typename Traits<T>::Stored;
  Operand& operand;
  View<T, Rank> view;

  CWRAP_INLINE Cursor<Stored, true> cursor() const { return {operand.data, operand.step}; }

  CWRAP_INLINE View<T, Rank> at(Stored* data) const {
    View<T, Rank> element = view;
    element.data = data;
    return element;
  }
};

// Clears a workspace before each element.
template <class T, int Rank>
CWRAP_INLINE void fill_with_zeros(const View<T, Rank>& dense) {
  memset(static_cast<void*>(dense.data), 0, byte_span(dense));
}

// For `copy` with `output`: stores the private copy in the output after each element.
template <class T, int Rank>
CWRAP_INLINE void copy_element(typename Traits<T>::Stored* target, const View<T, Rank>& dense) {
  memcpy(static_cast<void*>(target), dense.data, byte_span(dense));
}

// How often one rule of `warns` held, and its message for the first of those elements.
struct Warning {
  const char* type;
  Text message = {};
  int64_t count = 0;

  bool is_first() { return count++ == 0; }
};

CWRAP_COLD Text with_count(const Text& message, int64_t count, int64_t total) {
  return Text(message) << " (" << count << " of " << total << (total == 1 ? " element)" : " elements)");
}

// The innermost loop, into which the kernel is inlined. If the body throws, this adds the finished elements to `done`.
template <class Body, class... Cursors>
CWRAP_INLINE void run_elements(Body body, int64_t count, bool is_dense, int64_t& done, Cursors... cursors) {
  int64_t i = 0;
  try {
    if constexpr (!(Cursors::is_array || ...)) {
      if (is_dense) {  // the compiler gives this one vector instructions
        CWRAP_UNROLL_TWICE
        for (; i < count; i++) body(cursors.dense_at(i)...);
      }
    }
    for (; i < count; i++) body(cursors.at(i)...);
  } catch (...) {
    done += i;
    throw;
  }
}

// A loop with Count operands. Target derives from Walk, and supplies is_absent, read_number, read, read_packed, make,
// make_packed and walk.
template <class Target, int Count>
class Loop : public Target {
 public:
  template <class Call>
  CWRAP_INLINE explicit Loop(Call& call) : Target(call, operands_) {}

  // Adds an input that is a number for each element. If it is left out, it is `fallback` for them all.
  template <class T>
  CWRAP_INLINE Each<const T> each(int index, T fallback = T()) {
    Operand& operand = add<const T, 0, C_order, Convert>(index);
    T value = fallback;
    operand.is_given = !this->is_absent(index, false);
    if (!operand.is_given || this->read_number(index, value)) {
      operand.set_single(memcpy(operand.single, static_cast<void*>(&value), sizeof value));
    } else {
      this->read(operand);
      operand.settle();
    }
    return {operand};
  }

  // Adds an input that is a struct for each element.
  template <class T, unsigned Flags = 0>
  Each<const T> each(int index, StructClass& record) {
    Operand& operand = add<const T, 0, C_order, Convert>(index, &record);
    operand.is_given = !this->is_absent(index, Flags & Nullable);
    if (operand.is_given) this->read(operand);
    else operand.set_single(this->scope_.template hold<HeldMemory>(index).allocate(this->scope_, sizeof(T), true));
    operand.settle();
    return {operand};
  }

  // Adds an argument that is an array of rank Rank for each element.
  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  EachArray<T, Rank> each_array(int index, StructClass* record = nullptr) {
    constexpr unsigned converts = std::is_const_v<T> ? Convert : 0;
    EachArray<T, Rank> each{add<T, Rank, Order, Flags | converts>(index, record), {}};
    Operand& operand = each.operand;
    if (Flags & Nullable && this->is_absent(index, true)) {
      operand.is_given = false;
      operand.spec.rank = 0;
      operand.cast = nullptr;  // or it would pass for a number
      operand.set_single(nullptr);
      each.view.set_none(index);
    } else if constexpr (Traits<T>::element.bits != 0) {
      take_packed(each, this->template read_packed<T, Rank, Flags | converts>(index));
    } else {
      this->read(operand);
      if (operand.array.ndim < Rank) this->scope_.fail_shape(index, {operand.array.shape, operand.array.ndim});
      settle(each);
    }
    return each;
  }

  // Adds an output that is a number or a struct for each element. The inputs must have been broadcast first.
  template <class T, bool IsCharacter = false>
  CWRAP_INLINE Each<T> each_output(int index, StructClass* record = nullptr) {
    Operand& operand = add<T, 0, C_order, Uninitialized>(index, record);
    operand.is_output = true;
    operand.holds_characters = IsCharacter;
    this->make(operand, {});
    operand.settle();
    return {operand};
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  EachArray<T, Rank> each_output_array(int index, Lengths lengths, StructClass* record = nullptr) {
    return each_output_array<T, Rank, Order, Flags>(index, shape_of(lengths), record);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  EachArray<T, Rank> each_output_array(int index, Shape core, StructClass* record = nullptr) {
    EachArray<T, Rank> each{add<T, Rank, Order, Flags>(index, record), {}};
    each.operand.is_output = true;
    if constexpr (Traits<T>::element.bits != 0) {
      take_packed(each, this->template make_packed<T, Rank>(each.operand, core));
    } else {
      this->make(each.operand, core);
      settle(each);
    }
    return each;
  }

  // Refuses overlap between anything that is written and anything else. `whole` are the arrays that are not looped
  // over.
  template <bool MayAlias = false, class... Views>
  CWRAP_INLINE void expect_disjoint(const Views&... whole) {
    if (this->has_written_memory()) this->refuse_overlap(MayAlias, this->refuses_overlap());
    (this->refuse_overlap_with(region_of(whole), MayAlias), ...);
  }

  // Calls `body` for each element, with that element of each of `eaches`.
  template <class Body, class... Eaches>
  CWRAP_INLINE void run(const Body& body, const Eaches&... eaches) {
    auto piece = [&](int64_t count, bool is_dense, int64_t& done) {
      run_elements(body, count, is_dense, done, eaches.cursor()...);
    };
    auto run_piece = [](const void* erased, int64_t count, bool is_dense, int64_t& done) {
      (*static_cast<const decltype(piece)*>(erased))(count, is_dense, done);
    };
    this->walk({run_piece, &piece});
  }

 private:
  template <class T, int Rank, Layout Order, unsigned Flags>
  CWRAP_INLINE Operand& add(int index, StructClass* record = nullptr) {
    using Item = std::remove_const_t<typename Traits<T>::Stored>;
    Operand& operand = operands_[this->count_++];
    operand.spec = spec_of<T, Rank, Order, Flags>;
    operand.parameter = index;
    operand.itemsize = sizeof(Item);
    operand.alignment = alignof(Item);
    operand.record = record;
    operand.cast = row_cast_to<T>();
    return operand;
  }

  // Decides whether the operand needs a buffer, and sets the view that C gets for one element.
  template <class T, int Rank>
  static void settle(EachArray<T, Rank>& each) {
    Array element;
    each.operand.settle(element);
    each.view.set(each.operand.parameter, element, each.operand.spec.fortran());
  }

  // Packed rows are dense, so the bytes of one element count as a single item.
  template <class T, int Rank>
  static void take_packed(EachArray<T, Rank>& each, const View<T, batched(Rank)>& whole) {
    Operand& operand = each.operand;
    Shape leading = whole.batch_shape();
    void* bytes = const_cast<void*>(static_cast<const void*>(whole.data));
    each.view.set_dense(whole.parameter, bytes, {whole.shape + leading.ndim, Rank}, false);
    each.view.rounded_up = whole.rounded_up;
    operand.spec.rank = 0;
    operand.itemsize = byte_span(each.view);
    operand.set_single(bytes);
    operand.array.set_shape(leading.ndim, leading.lengths, nullptr, 1);
    operand.settle();
  }

  Operand operands_[Count];
};

}  // namespace cwrap
