// The MXFP4 kernels for the CPU. They are C++, since C has no halves.
#include "mxfp4.h"

#include <cwrap/half.h>

#include "mxfp4_blocks.h"

void mxfp4_quantize(int64_t blocks, const float* x, uint8_t* w, uint8_t* scales) {
  for (int64_t block = 0; block < blocks; block++) quantize_block(block, x, w, scales);
}

template <class T>
void mxfp4_dequantize(int64_t n, const uint8_t* w, const uint8_t* scales, T* y) {
  for (int64_t i = 0; i < n; i++) y[i] = T(dequantize_element(i, w, scales));
}

template void mxfp4_dequantize(int64_t, const uint8_t*, const uint8_t*, float*);
template void mxfp4_dequantize(int64_t, const uint8_t*, const uint8_t*, cwrap::float16*);
template void mxfp4_dequantize(int64_t, const uint8_t*, const uint8_t*, cwrap::bfloat16*);
