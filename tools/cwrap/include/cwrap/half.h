// 16-bit floating-point elements. They convert to and from float, rounding to nearest even.
#pragma once
#include <stdint.h>
#include <string.h>

namespace cwrap {

template <int ExponentBits>
struct Half {
  uint16_t bits;

  Half() = default;
  Half(double value) : bits(encode(value)) {}

  operator float() const {
    uint32_t sign = uint32_t(bits & 0x8000) << 16, fraction = bits & ((1 << kFractionBits) - 1);
    int exponent = (bits & 0x7fff) >> kFractionBits;
    if (ExponentBits == 8) return from_bits(uint32_t(bits) << 16);
    if (exponent == 0) return (sign ? -0x1p-24f : 0x1p-24f) * float(fraction);
    uint32_t widened = exponent == kTopExponent ? 255 : exponent - kBias + 127;
    return from_bits(sign | widened << 23 | fraction << (23 - kFractionBits));
  }

 private:
  static constexpr int kFractionBits = 15 - ExponentBits;
  static constexpr int kTopExponent = (1 << ExponentBits) - 1;
  static constexpr int kBias = kTopExponent / 2;

  static float from_bits(uint32_t raw) {
    float value;
    memcpy(&value, &raw, sizeof value);
    return value;
  }

  // Straight from double: going through float would round twice.
  static uint16_t encode(double value) {
    uint64_t raw;
    memcpy(&raw, &value, sizeof raw);
    uint64_t sign = raw >> 48 & 0x8000, infinity = uint64_t(kTopExponent) << kFractionBits;
    if (raw << 1 > uint64_t(0x7ff) << 53) return uint16_t(sign | infinity | 1 << (kFractionBits - 1));
    int exponent = int(raw >> 52 & 0x7ff) - 1023 + kBias;
    if (exponent >= kTopExponent) return uint16_t(sign | infinity);
    int dropped = 52 - kFractionBits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return uint16_t(sign);
    uint64_t digits = (raw & ((uint64_t(1) << 52) - 1)) | uint64_t(1) << 52;
    uint64_t rounded = (digits + (uint64_t(1) << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    return uint16_t(sign | (rounded + (uint64_t(exponent < 1 ? 0 : exponent - 1) << kFractionBits)));
  }
};

using float16 = Half<5>;
using bfloat16 = Half<8>;

}  // namespace cwrap
