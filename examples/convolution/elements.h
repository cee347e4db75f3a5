// One element of each result. convolution.c calls these in loops, and convolution.cu in a thread each.
#pragma once
#include "convolution.h"

#ifdef __CUDACC__
#define ELEMENT static inline __device__
#else
#define ELEMENT static inline
#endif

ELEMENT int64_t output_size(const ConvParams* p) { return (int64_t)p->batch * p->channels * p->length; }
ELEMENT int64_t weight_size(const ConvParams* p) { return (int64_t)p->channels * p->width; }

// Before the start of a row, x counts as zero.
ELEMENT float x_at(const ConvParams* p, int64_t b, int64_t c, int64_t t) {
  return t < 0 ? 0 : p->x_ptr[b * p->x_stride[0] + c * p->x_stride[1] + t * p->x_stride[2]];
}

ELEMENT float output_at(const ConvParams* p, int64_t i) {
  int64_t t = i % p->length, c = i / p->length % p->channels, b = i / p->length / p->channels;
  float sum = 0;
  for (int64_t k = 0; k < p->width; k++) sum += p->weight_ptr[c * p->width + k] * x_at(p, b, c, t - k * p->dilation);
  return sum;
}

ELEMENT float x_gradient_at(const ConvParams* p, int64_t i) {
  int64_t t = i % p->length, c = i / p->length % p->channels;
  float sum = 0;
  for (int64_t k = 0; k < p->width && t + k * p->dilation < p->length; k++)
    sum += p->weight_ptr[c * p->width + k] * p->dout_ptr[i + k * p->dilation];
  return sum;
}

ELEMENT float weight_gradient_at(const ConvParams* p, int64_t i) {
  int64_t k = i % p->width, c = i / p->width;
  float sum = 0;
  for (int64_t b = 0; b < p->batch; b++)
    for (int64_t t = 0; t < p->length; t++)
      sum += p->dout_ptr[(b * p->channels + c) * p->length + t] * x_at(p, b, c, t - k * p->dilation);
  return sum;
}
