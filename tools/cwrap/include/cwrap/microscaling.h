/* The numbers of the block-scaled formats, such as MXFP4, MXFP8 and NVFP4, for C, C++ and CUDA kernels.
 *
 * A float4_e2m1fn is 0, 0.5, 1, 1.5, 2, 3, 4 or 6, with a sign. A float8_e8m0fnu is a power of two from 2^-127 to
 * 2^127, or NaN: it has no sign and no zero. The conversions give what ml_dtypes gives. They work on bits, so that
 * -ffast-math cannot change them. */
#ifndef CWRAP_MICROSCALING_H
#define CWRAP_MICROSCALING_H
#include <string.h>

#include "subbyte.h"

CWRAP_PACKED_FUNCTION uint32_t cwrap_bits_of_float(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

CWRAP_PACKED_FUNCTION float cwrap_float_with_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* The value of the low four bits of `code`. */
CWRAP_PACKED_FUNCTION float cwrap_float4_to_float(uint8_t code) {
  uint32_t sign = (code & 8u) << 28, rank = code & 7u;
  /* From 1 on, each step is half of a power of two. */
  return cwrap_float_with_bits(sign | (rank < 2 ? rank * 0x3f000000u : 0x3f000000u + (rank << 22)));
}

/* Rounds to nearest, and a tie to the even code. What is beyond 6 becomes 6, and NaN becomes a zero. */
CWRAP_PACKED_FUNCTION uint8_t cwrap_float4_from_float(float value) {
  uint32_t bits = cwrap_bits_of_float(value), size = bits & 0x7fffffffu, sign = bits >> 28 & 8u;
  /* Count the midpoints that it has passed: 0.25, 0.75, 1.25, 1.75, 2.5, 3.5 and 5. */
  int rank = (size > 0x3e800000u) + (size >= 0x3f400000u) + (size > 0x3fa00000u) + (size >= 0x3fe00000u) +
             (size > 0x40200000u) + (size >= 0x40600000u) + (size > 0x40a00000u);
  return (uint8_t)(size > 0x7f800000u ? sign ^ 8u : sign | (uint32_t)rank);
}

CWRAP_PACKED_FUNCTION float cwrap_load_float4(const uint8_t* packed, size_t index) {
  return cwrap_float4_to_float(cwrap_load_unsigned(packed, index, 4));
}

/* Keeps the other element of the byte, so two threads must not store to one byte. */
CWRAP_PACKED_FUNCTION void cwrap_store_float4(uint8_t* packed, size_t index, float value) {
  cwrap_store(packed, index, 4, cwrap_float4_from_float(value));
}

CWRAP_PACKED_FUNCTION float cwrap_e8m0_to_float(uint8_t code) {
  /* A float has the same exponent, but 2^-127 is subnormal there, and NaN needs a bit of the fraction. */
  return cwrap_float_with_bits((uint32_t)code << 23 | (code == 0 || code == 255 ? 0x400000u : 0));
}

/* Rounds to the nearest power of two, and a tie upwards. Zero, a negative number and one too large become NaN. */
CWRAP_PACKED_FUNCTION uint8_t cwrap_e8m0_from_float(float value) {
  uint32_t bits = cwrap_bits_of_float(value);
  if (bits == 0 || bits >= 0x7f800000u) return 255;
  return (uint8_t)(bits < 0x600000u ? 0 : (bits + 0x400000u) >> 23); /* the limit is 1.5 * 2^-127 */
}

#endif
