// MXFP4: each block of 32 numbers is stored as 32 packed float4 and one scale, which is a power of two.
#pragma once
#include <stdint.h>

constexpr int kMxBlock = 32;

void mxfp4_quantize(int64_t blocks, const float* x, uint8_t* w, uint8_t* scales);

// T is float, cwrap::float16 or cwrap::bfloat16.
template <class T>
void mxfp4_dequantize(int64_t n, const uint8_t* w, const uint8_t* scales, T* y);
