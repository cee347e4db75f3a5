// A causal convolution along the last axis, with one filter for each channel:
//
//   y[b][c][t] = sum over k of weight[c][k] * x[b][c][t - k * dilation]
#pragma once
#include <stdint.h>

// All that either direction needs, on either device. Only x may have gaps.
typedef struct {
  int batch, channels, length, width, dilation;
  uint32_t x_stride[3];
  const float *x_ptr, *weight_ptr, *dout_ptr;
  float *out_ptr, *dx_ptr, *dweight_ptr;
} ConvParams;

void conv_forward(ConvParams p);
void conv_backward(ConvParams p);
