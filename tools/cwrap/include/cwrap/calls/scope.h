// The part of `call` that every target shares: the checks, and memory that lasts as long as the call.
//
// A wrapper's body talks only to an object named `call`, whose class each target builds up in layers:
//
//   Reporter  core/reporter.h  errors that name the function and the argument
//   Checks    checks.h         dimensions, ranges and overlap
//   Scope     this file        what the call holds, and workspaces
//
// On CPython, python/frame.h and python/call.h add the Python objects. The frameworks add their own arrays.
#pragma once
#include "../arrays/dimension_names.h"
#include "../core/finally.h"
#include "../numbers/spelling.h"
#include "checks.h"
#include "held.h"
#include "prototype.h"

namespace CWRAP_HIDDEN cwrap {

using Lengths = std::initializer_list<int64_t>;

inline Shape shape_of(const Lengths& lengths) { return {lengths.begin(), int(lengths.size())}; }

// The view of the array that `allocate(spec, array)` makes.
template <class V, class Allocate>
V new_view(int index, ArraySpec spec, Allocate allocate) {
  Array array;
  allocate(spec, array);
  V view;
  view.set(index, array, spec.fortran());
  return view;
}

// The view of an array whose `when` is false.
template <class T, int Rank>
View<T, Rank> absent_view(int index) {
  View<T, Rank> view;
  view.set_none(index);
  return view;
}

class Scope : public Checks {
 public:
  using Checks::Checks;
  Scope(const Scope&) = delete;

  CWRAP_INLINE ~Scope() {
    if (CWRAP_UNLIKELY(held)) release_all(held);
  }

  // Makes a new H, a subclass of Held, which lasts until the call ends and belongs to the argument `index`.
  template <class H>
  H& hold(int index) {
    H* item = new H;
    item->parameter = index;
    item->next = held;
    held = item;
    return *item;
  }

  // Removes all that is held for one argument, and returns it as a chain, which the caller then owns.
  Held* hand_over(int index) {
    Held* taken = nullptr;
    move_nodes(held, taken, [=](const Held& item) { return item.parameter == index; });
    return taken;
  }

  CWRAP_SHARED void allocate_scratch(int index, ArraySpec spec, Shape batch, Shape rest, Array& array) {
    int64_t bytes = plan_array(*this, index, spec, batch, rest, array);
    void* memory = hold<HeldMemory>(index).allocate(*this, bytes, spec.starts_as_zeros(), spec.alignment());
    place_array(spec, rest, memory, array);
  }

  // For `like`, where C gets the caller's own array. Otherwise a target's order_as_given() looks at the argument again.
  template <class T, int Rank>
  static AxisOrder order_of(const View<T, Rank>& view) {
    return AxisOrder::of({view.shape, view.ndim}, view.stride);
  }

  // Scratch memory for the kernel, which Python never sees.
  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> workspace(int index, Lengths lengths, Shape batch = {}) {
    return new_view<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>, [&](ArraySpec spec, Array& array) {
      allocate_scratch(index, spec, batch, shape_of(lengths), array);
    });
  }

  Held* held = nullptr;
};

}  // namespace cwrap
