// Finds out whether two views share a byte.
//
// Most pairs lie in separate ranges of addresses, which one inline comparison shows. But views may interleave without
// sharing anything, as `a[::2]` and `a[1::2]` do, or two blocks of one matrix. Those must be accepted, so where the
// ranges meet, OverlapSearch gives the exact answer.
#pragma once
#include <initializer_list>

#include "view.h"

namespace CWRAP_HIDDEN cwrap {

// Two views share a byte if some element of one lies at the address of some element of the other. That is the equation
// `offset = sum(step * count)`, with one term for each axis of either view, and each count from 0 to its limit. This
// searches for a solution, largest step first.
class OverlapSearch {
 public:
  // Adds a term. The terms stay sorted by step, and those with equal steps are merged.
  void add(int64_t step, int64_t limit) {
    if (limit <= 0 || step == 0) return;
    int at = 0;
    while (at < count_ && terms_[at].step > step) at++;
    if (at == count_ || terms_[at].step != step) {
      for (int i = count_++; i > at; i--) terms_[i] = terms_[i - 1];
      terms_[at] = {step, 0};
    }
    terms_[at].limit += limit;
  }

  // Whether the terms from `first` on can add up to `offset`. The sum may fall short by `slack` bytes, since two
  // elements also overlap when they start a few bytes apart.
  CWRAP_SHARED bool solvable(int64_t offset, int64_t slack, int first = 0) {
    int64_t reach = slack, divisor = 0;
    for (int i = first; i < count_; i++) {
      if (i > first) reach += terms_[i].step * terms_[i].limit;
      divisor = gcd(divisor, terms_[i].step);
    }
    if (first == count_) return offset <= slack;
    if (offset % divisor > slack) return false;
    auto [step, limit] = terms_[first];
    for (int64_t n = offset / step < limit ? offset / step : limit; n >= 0 && offset - n * step <= reach; n--)
      if (--patience_ < 0 || solvable(offset - n * step, slack, first + 1)) return true;
    return false;
  }

 private:
  static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : a; }

  struct Term {
    int64_t step, limit;
  } terms_[2 * kMaxRank];
  int count_ = 0;
  int patience_ = 100000;  // the problem is NP-hard; when this runs out, the answer is "they may"
};

// The bytes from the view's lowest address to its highest, gaps included.
template <class T, int Rank>
CWRAP_INLINE int64_t byte_span(const View<T, Rank>& view) {
  if constexpr (View<T, Rank>::element.bits != 0) return cwrap_packed_size(view.size, view.element.bits);
  if (view.is_dense) return view.size * size_of<T>;
  int64_t last = 0;
  for (int axis = 0; axis < view.ndim; axis++) last += (view.shape[axis] - 1) * unsigned_step(view.stride[axis]);
  return view.size ? (last + 1) * size_of<T> : 0;
}

// The lowest address of the view, which with a negative stride is not that of its first element.
template <class T, int Rank>
CWRAP_INLINE uintptr_t lowest_address(const View<T, Rank>& view) {
  uintptr_t address = uintptr_t(view.data);
  for (int axis = 0; !view.is_dense && axis < view.ndim; axis++)
    if (view.stride[axis] < 0) address += (view.shape[axis] - 1) * view.stride[axis] * size_of<T>;
  return address;
}

// The memory of a view, without its type. It points into the view, and so must not outlast it.
struct Region {
  uintptr_t start, end;
  const int64_t *shape, *stride;
  int ndim;
  int64_t itemsize;  // of a packed array, all of its bytes
  int64_t unit;      // of a stride, in bytes
  int parameter;
  bool is_written;
  int64_t item = -1;  // its position, if the parameter is a list

  // The rest is working space for find_overlap() in disjoint.h.
  uintptr_t low = start, high = end;
  size_t written_before = 0;
  const Region* next_written = nullptr;
};

template <class T, int Rank>
CWRAP_SHARED_TEMPLATE Region region_of(const View<T, Rank>& view) {
  uintptr_t start = lowest_address(view);
  int64_t bytes = byte_span(view), itemsize = view.element.bits ? bytes : size_of<T>;
  return {start,    start + bytes, view.shape,     view.stride,        view.element.bits ? 0 : view.ndim,
          itemsize, itemsize,      view.parameter, !std::is_const_v<T>};
}

CWRAP_COLD bool overlap(const Region& a, const Region& b) {
  if (a.end <= b.start || b.end <= a.start || a.start == a.end || b.start == b.end) return false;
  OverlapSearch search;
  for (const Region* each : {&a, &b})
    for (int axis = 0; axis < each->ndim; axis++)
      search.add(unsigned_step(each->stride[axis]) * each->unit, each->shape[axis] - 1);
  return search.solvable(int64_t(b.end - 1 - a.start), a.itemsize + b.itemsize - 2);
}

template <class A, class B>
CWRAP_COLD_TEMPLATE bool share_a_byte(A a, B b) {  // by value, so that the views can live in registers
  return overlap(region_of(a), region_of(b));
}

template <class T, int Rank, class U, int OtherRank>
CWRAP_INLINE bool overlap(const View<T, Rank>& a, const View<U, OtherRank>& b) {
  uintptr_t a_start = lowest_address(a), b_start = lowest_address(b);
  if (CWRAP_LIKELY(a_start + byte_span(a) <= b_start || b_start + byte_span(b) <= a_start)) return false;
  return share_a_byte(a, b);
}

template <class T, int Rank, size_t Count>
CWRAP_SHARED_TEMPLATE bool overlap(const View<T, Rank>& view, const Region (&others)[Count]) {
  for (const Region& other : others)
    if (overlap(region_of(view), other)) return true;
  return false;
}

}  // namespace cwrap
