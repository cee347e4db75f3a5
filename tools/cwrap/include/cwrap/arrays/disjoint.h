// Finds two that overlap among many regions, in time n log n.
#pragma once
#include "overlap.h"

namespace CWRAP_HIDDEN cwrap {

struct RegionPair {
  const Region *written, *other;
};

// Of regions that are sorted by `low`, tries each two whose ranges meet.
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

// The columns of a matrix all span the same range, but not once addresses are counted modulo the length of a row.
// This does so for the largest stride that is left. False, with nothing changed, if that would cut a region in two.
CWRAP_COLD bool fold_ranges(Region* regions, size_t count) {
  auto for_each_step = [](const Region& region, auto visit) {
    for (int axis = 0; axis < region.ndim; axis++)
      if (region.shape[axis] > 1 && !(region.folded_axes >> axis & 1))
        visit(axis, uintptr_t(unsigned_step(region.stride[axis]) * region.unit));
  };
  uintptr_t period = 0;
  const uintptr_t origin = regions->low;
  for (size_t i = 0; i < count; i++)
    for_each_step(regions[i], [&](int, uintptr_t step) { period = step > period ? step : period; });
  for (bool applies : {false, true}) {
    for (size_t i = 0; period && i < count; i++) {
      Region region = regions[i];
      region.low = (region.low - origin) % period;
      region.high = region.low + region.itemsize;
      for_each_step(regions[i], [&](int axis, uintptr_t step) {
        if (step == period) region.folded_axes |= uint64_t(1) << axis;
        else region.high += step * (region.shape[axis] - 1);
      });
      if (region.high > period) return false;
      if (applies) regions[i] = region;
    }
  }
  return period;
}

// Sorts the regions, and finds one that is written and overlaps another.
CWRAP_SHARED RegionPair find_overlap(Region* regions, size_t count, int folds_left = 8) {
  constexpr size_t kFew = 8;
  qsort(regions, count, sizeof(Region), [](const void* a, const void* b) {
    uintptr_t first = static_cast<const Region*>(a)->low, second = static_cast<const Region*>(b)->low;
    return (first > second) - (first < second);
  });
  for (size_t first = 0, end = 0; first < count; first = end) {
    for (uintptr_t reach = 0; end < count && (end == first || regions[end].low < reach); end++)
      reach = regions[end].high > reach ? regions[end].high : reach;
    bool is_folded = end - first > kFew && folds_left && fold_ranges(regions + first, end - first);
    RegionPair found = is_folded ? find_overlap(regions + first, end - first, folds_left - 1)
                                 : compare_neighbours(regions + first, end - first);
    if (found.written) return found;
  }
  return {};
}

}  // namespace cwrap
