// Whether two views share a byte. Blocks of one matrix interleave without sharing any.
#pragma once
#include "view.h"

namespace CWRAP_HIDDEN cwrap {

// Views overlap if `offset = sum(step * count)` has a solution with each count within its limit.
class OverlapSearch {
 public:
  void add(int64_t step, int64_t limit) {
    if (limit <= 0) return;
    int at = 0;
    while (at < count_ && terms_[at].step > step) at++;
    if (at == count_ || terms_[at].step != step) {
      for (int i = count_++; i > at; i--) terms_[i] = terms_[i - 1];
      terms_[at] = {step, 0};
    }
    terms_[at].limit += limit;
  }

  // `slack` is how many bytes the two elements allow the sum to fall short.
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

template <class T, int Rank>
CWRAP_INLINE int64_t byte_span(const View<T, Rank>& view) {
  if constexpr (View<T, Rank>::element.bits != 0) return cwrap_packed_size(view.size, view.element.bits);
  int64_t last = 0;
  for (int axis = 0; axis < view.ndim; axis++) last += (view.shape[axis] - 1) * view.stride[axis];
  return view.size ? (last + 1) * info(view.element.dtype).size : 0;
}

// Adds the view's dimensions to the search; returns the bytes that one position covers.
template <class T, int Rank>
int64_t add_terms(OverlapSearch& search, const View<T, Rank>& view) {
  if (view.element.bits) return byte_span(view);
  int64_t itemsize = info(view.element.dtype).size;
  for (int axis = 0; axis < view.ndim; axis++) search.add(view.stride[axis] * itemsize, view.shape[axis] - 1);
  return itemsize;
}

template <class A, class B>
CWRAP_COLD bool share_a_byte(A a, B b, int64_t offset) {
  OverlapSearch search;
  int64_t slack = add_terms(search, a) + add_terms(search, b) - 2;
  return search.solvable(offset, slack);
}

template <class T, int Rank, class U, int OtherRank>
CWRAP_INLINE bool overlap(const View<T, Rank>& a, const View<U, OtherRank>& b) {
  uintptr_t a_start = uintptr_t(a.data), b_start = uintptr_t(b.data), b_end = b_start + byte_span(b);
  if (CWRAP_LIKELY(a_start + byte_span(a) <= b_start || b_end <= a_start)) return false;
  return a.size && b.size && share_a_byte(a, b, int64_t(b_end - 1 - a_start));
}

}  // namespace cwrap
