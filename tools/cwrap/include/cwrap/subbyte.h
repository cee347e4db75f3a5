/* Packed integers of 1 to 7 bits, for C, C++ and CUDA kernels.
 *
 * Element i starts at bit i * bits, low bits first, and may straddle two bytes.
 * No function touches a byte that holds none of the element's bits. */
#ifndef CWRAP_SUBBYTE_H
#define CWRAP_SUBBYTE_H
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CWRAP_PACKED_FUNCTION static inline __host__ __device__
#else
#define CWRAP_PACKED_FUNCTION static inline
#endif

/* The bytes that `count` elements take. */
CWRAP_PACKED_FUNCTION size_t cwrap_packed_size(size_t count, int bits) {
  return count / 8 * (size_t)bits + (count % 8 * (size_t)bits + 7) / 8;
}

/* The low `bits` bits of `value`, read as two's complement. */
CWRAP_PACKED_FUNCTION int8_t cwrap_sign_extend(uint8_t value, int bits) {
  int sign = 1 << (bits - 1);
  return (int8_t)(((value & (2 * sign - 1)) ^ sign) - sign);
}

CWRAP_PACKED_FUNCTION uint8_t cwrap_load_unsigned(const uint8_t* packed, size_t index, int bits) {
  size_t first = index * (size_t)bits;
  int shift = (int)(first % 8);
  unsigned window = packed[first / 8];
  if (shift + bits > 8) window |= (unsigned)packed[first / 8 + 1] << 8;
  return (uint8_t)(window >> shift & ((1u << bits) - 1));
}

CWRAP_PACKED_FUNCTION int8_t cwrap_load_signed(const uint8_t* packed, size_t index, int bits) {
  return cwrap_sign_extend(cwrap_load_unsigned(packed, index, bits), bits);
}

/* Writes the low `bits` bits of `value`, signed or not, and keeps its neighbours. */
CWRAP_PACKED_FUNCTION void cwrap_store(uint8_t* packed, size_t index, int bits, int value) {
  size_t first = index * (size_t)bits;
  int shift = (int)(first % 8);
  unsigned mask = ((1u << bits) - 1) << shift, window = (unsigned)value << shift & mask;
  uint8_t* byte = packed + first / 8;
  byte[0] = (uint8_t)((byte[0] & ~mask) | window);
  if (shift + bits > 8) byte[1] = (uint8_t)((byte[1] & ~(mask >> 8)) | window >> 8);
}

#endif
