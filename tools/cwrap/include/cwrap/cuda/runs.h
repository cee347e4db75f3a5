// Describes an array with gaps as nested loops over runs of bytes, so that it can be zeroed in as few operations as
// possible.
#pragma once
#include "../arrays/overlap.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

struct Run {
  int64_t length, step;  // the step is in bytes
};

// Nested loops, from the innermost. That one counts bytes that lie side by side, so its step is 1.
struct Runs {
  Run runs[kMaxRank + 1];
  int count;
};

// Sorts the axes by their steps, and merges those that continue each other.
inline Runs runs_of(const Region& region) {
  Runs result = {{{region.itemsize, 1}}, 1};
  Run* runs = result.runs;
  int count = 1;
  for (int axis = 0; axis < region.ndim; axis++) {
    if (region.shape[axis] == 1) continue;
    Run run{region.shape[axis], unsigned_step(region.stride[axis]) * region.itemsize};
    int at = count++;
    for (; at > 1 && runs[at - 1].step > run.step; at--) runs[at] = runs[at - 1];
    runs[at] = run;
  }
  for (int i = 1; i < count; i++) {
    Run& last = runs[result.count - 1];
    if (runs[i].step == last.length * last.step) last.length *= runs[i].length;
    else runs[result.count++] = runs[i];
  }
  return result;
}

// The kernel of zeroing.h. It is null unless the module has an output that may need it.
inline const void* zeroing_kernel;

}  // namespace cuda
}  // namespace cwrap
