// A kernel that zeroes an array with gaps in one pass, where a memset covers only two dimensions at a time. Only nvcc
// compiles this file.
#pragma once
#include "runs.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// The innermost run has been cut into pieces of 1, 2, 4 or 8 bytes, which is now its step.
static __global__ void zero_pieces(char* start, int64_t pieces, Runs layout) {
  const int64_t threads = int64_t(gridDim.x) * blockDim.x, width = layout.runs[0].step;
  for (int64_t piece = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; piece < pieces; piece += threads) {
    char* address = start;
    int64_t rest = piece;
    for (int i = 0; i < layout.count; i++) {
      address += rest % layout.runs[i].length * layout.runs[i].step;
      rest /= layout.runs[i].length;
    }
    if (width == 8) *reinterpret_cast<uint64_t*>(address) = 0;
    else if (width == 4) *reinterpret_cast<uint32_t*>(address) = 0;
    else if (width == 2) *reinterpret_cast<uint16_t*>(address) = 0;
    else *address = 0;
  }
}

// Tells the wrappers, which nvcc does not compile, where the kernel is.
[[maybe_unused]] static const void* const offered_kernel = zeroing_kernel = reinterpret_cast<const void*>(zero_pieces);

}  // namespace cuda
}  // namespace cwrap
