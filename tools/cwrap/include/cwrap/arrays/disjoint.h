// Finds two regions that overlap among many, without comparing every pair. A `list` may hold thousands of arrays.
//
// The regions are sorted by address, and only those whose ranges meet are compared. That fails for the columns of one
// matrix, whose ranges all meet. But modulo the length of a row, each column has a short range of its own. So a crowded
// group is "folded": its ranges are taken modulo some period, and it is sorted and split again. For the usual layouts
// the time is n log n.
#pragma once
#include "overlap.h"

namespace CWRAP_HIDDEN cwrap {

struct RegionPair {
  const Region *written, *other;
};

// Compares each pair of regions whose ranges meet, if at least one is written. They must be sorted by `low`.
inline RegionPair compare_neighbours(Region* regions, size_t count) {
  const Region *const end = regions + count, *written = end;
  for (size_t i = count; i-- > 0;) {
    regions[i].next_written = written;
    if (regions[i].is_written) written = regions + i;
  }
  for (const Region* a = regions; a < end; a++) {
    auto after = [&](const Region* b) { return a->is_written ? b + 1 : b->next_written; };  // two readers may overlap
    for (const Region* b = after(a); b < end && b->low < a->high; b = after(b))
      if (overlap(*a, *b)) return a->is_written ? RegionPair{a, b} : RegionPair{b, a};
  }
  return {};
}

CWRAP_SHARED void sort_by_low(Region* regions, size_t count) {
  qsort(regions, count, sizeof(Region), [](const void* a, const void* b) {
    uintptr_t first = static_cast<const Region*>(a)->low, second = static_cast<const Region*>(b)->low;
    return (first > second) - (first < second);
  });
}

// How many pairs compare_neighbours would try.
CWRAP_COLD size_t count_neighbours(Region* regions, size_t count) {
  size_t written = 0, pairs = 0;
  for (size_t i = 0; i < count; i++) {
    regions[i].written_before = written;
    written += regions[i].is_written;
  }
  for (size_t i = 0; i < count; i++) {
    size_t last = i;  // bisects for the last region that starts within this one's range
    for (size_t beyond = count; last + 1 < beyond;) {
      size_t middle = last + (beyond - last) / 2;
      (regions[middle].low < regions[i].high ? last : beyond) = middle;
    }
    const size_t writers = regions[last].written_before + regions[last].is_written - regions[i].written_before;
    pairs += regions[i].is_written ? last - i : writers;
  }
  return pairs;
}

// The stride of an axis in bytes, or zero if it has only one element.
inline uintptr_t step_of(const Region& region, int axis) {
  return region.shape[axis] > 1 ? uintptr_t(unsigned_step(region.stride[axis]) * region.unit) : 0;
}

// Gives each region the range of its addresses modulo `period`, or with zero of the addresses themselves, and sorts
// them. Whatever the period is, two regions that share a byte get ranges that meet.
CWRAP_COLD void fold_ranges(Region* regions, size_t count, uintptr_t period) {
  uintptr_t origin = UINTPTR_MAX;
  for (size_t i = 0; i < count; i++) origin = regions[i].start < origin ? regions[i].start : origin;
  for (size_t i = 0; i < count; i++) {
    Region& region = regions[i];
    region.low = period ? (region.start - origin) % period : region.start;
    region.high = period ? region.low + region.itemsize : region.end;
    if (!period) continue;
    for (int axis = 0; axis < region.ndim; axis++)
      region.high += step_of(region, axis) % period * (region.shape[axis] - 1);
    if (region.high > period) {  // it wraps around, and so may be anywhere
      region.low = 0;
      region.high = period;
    }
  }
  sort_by_low(regions, count);
}

// The periods that are worth trying. The strides of a matrix's columns are multiples of the length of its rows. So the
// candidates are the strides of a few regions, and the divisors that those share with the strides of the others.
class Periods {
 public:
  CWRAP_COLD Periods(const Region* regions, size_t count) {
    add(0);
    for (size_t sample : {count / 2, count / 4, count - 1 - count / 4}) {
      for (int axis = 0; axis < regions[sample].ndim; axis++) {
        uintptr_t period = step_of(regions[sample], axis);
        add(period);
        for (size_t i = 1; period && i < count; i++) {
          const Region& other = regions[(sample + i) % count];
          if (uintptr_t step = largest_step(other); step % period) add(period = common_divisor(period, step));
        }
      }
    }
  }

  const uintptr_t* begin() const { return periods_; }
  const uintptr_t* end() const { return periods_ + count_; }

 private:
  static constexpr int kMost = 24;

  static uintptr_t common_divisor(uintptr_t a, uintptr_t b) { return b ? common_divisor(b, a % b) : a; }

  static uintptr_t largest_step(const Region& region) {
    uintptr_t largest = 0;
    for (int axis = 0; axis < region.ndim; axis++)
      if (step_of(region, axis) > largest) largest = step_of(region, axis);
    return largest;
  }

  void add(uintptr_t period) {
    for (uintptr_t known : *this)
      if (known == period) return;
    if (count_ < kMost) periods_[count_++] = period;
  }

  uintptr_t periods_[kMost];
  int count_ = 0;
};

constexpr size_t kFewNeighbours = 4;  // of each region: comparing those costs less than another sort

// Folds by the period under which the fewest ranges meet.
CWRAP_COLD void fold_best(Region* regions, size_t count) {
  uintptr_t best = 0;
  size_t fewest = SIZE_MAX;
  for (uintptr_t period : Periods(regions, count)) {
    fold_ranges(regions, count, period);
    const size_t pairs = count_neighbours(regions, count);
    if (pairs <= kFewNeighbours * count) return;
    if (pairs < fewest) {
      fewest = pairs;
      best = period;
    }
  }
  fold_ranges(regions, count, best);
}

// Splits regions that are sorted by `low` into runs whose ranges meet, and searches each run on its own.
CWRAP_SHARED RegionPair search_runs(Region* regions, size_t count, int folds_left) {
  for (size_t first = 0, end = 0; first < count; first = end) {
    for (uintptr_t reach = 0; end < count && (end == first || regions[end].low < reach); end++)
      reach = regions[end].high > reach ? regions[end].high : reach;
    Region* run = regions + first;
    const size_t length = end - first;
    const bool is_crowded =
        length > 2 * kFewNeighbours && folds_left && count_neighbours(run, length) > kFewNeighbours * length;
    if (is_crowded) fold_best(run, length);
    RegionPair found = is_crowded ? search_runs(run, length, folds_left - 1) : compare_neighbours(run, length);
    if (found.written) return found;
  }
  return {};
}

// Reorders the regions, and finds one that is written and overlaps another.
inline RegionPair find_overlap(Region* regions, size_t count) {
  constexpr int kMostFolds = 6;
  sort_by_low(regions, count);
  return search_runs(regions, count, kMostFolds);
}

}  // namespace cwrap
