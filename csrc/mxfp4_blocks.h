// The arithmetic of MXFP4, which the kernels for the CPU and for a GPU share.
#pragma once
#include <cwrap/microscaling.h>

#include "mxfp4.h"

#ifdef __CUDACC__
#define ON_EITHER_DEVICE __host__ __device__
#else
#define ON_EITHER_DEVICE
#endif

// The scale brings the largest magnitude into [4, 8), where float4 has its highest exponent, and what is then beyond 6
// is cut to 6. A block with an infinity or a NaN gets zeros, and NaN as its scale.
ON_EITHER_DEVICE inline void quantize_block(int64_t block, const float* x, uint8_t* w, uint8_t* scales) {
  const int64_t start = block * kMxBlock;
  int highest = 0;  // of the biased exponents, which a scale has in common with a float
  for (int64_t i = start; i < start + kMxBlock; i++) {
    const int exponent = int(cwrap_bits_of_float(x[i]) >> 23 & 255);
    highest = exponent > highest ? exponent : highest;
  }
  const bool is_finite = highest < 255;
  const int scale = !is_finite ? 255 : highest > 2 ? highest - 2 : 0;
  const float reciprocal = cwrap_e8m0_to_float(uint8_t(254 - scale));
  scales[block] = uint8_t(scale);
  for (int64_t i = start; i < start + kMxBlock; i += 2) {
    const int low = cwrap_float4_from_float(x[i] * reciprocal), high = cwrap_float4_from_float(x[i + 1] * reciprocal);
    w[i / 2] = uint8_t(is_finite ? low | high << 4 : 0);
  }
}

// The product is exact, so a narrower result is rounded only once.
ON_EITHER_DEVICE inline float dequantize_element(int64_t i, const uint8_t* w, const uint8_t* scales) {
  return cwrap_load_float4(w, size_t(i)) * cwrap_e8m0_to_float(scales[i / kMxBlock]);
}
