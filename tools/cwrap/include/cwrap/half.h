// Floating-point elements of 16 bits or fewer. They convert to and from float, rounding to nearest.
#pragma once
#include <stdint.h>
#include <string.h>

#include "microscaling.h"

namespace cwrap {

// Without infinities, the top exponent holds numbers too, and what is too large becomes the one NaN.
template <int ExponentBits, class Bits = uint16_t, bool HasInfinity = true>
struct Half {
  Bits bits;

  Half() = default;
  Half(double value) : bits(encode(value)) {}

  operator float() const {
    if (ExponentBits == 8) return from_bits(uint32_t(bits) << 16);
    uint32_t sign = uint32_t(bits & kSign) << (32 - kWidth), fraction = bits & ((1 << kFractionBits) - 1);
    int exponent = (bits & (kSign - 1)) >> kFractionBits;
    if (exponent == 0) return from_bits(sign | uint32_t(128 - kBias - kFractionBits) << 23) * float(fraction);
    bool is_special = HasInfinity ? exponent == kTopExponent : (bits & (kSign - 1)) == kTooLarge;
    uint32_t widened = is_special ? 255 : exponent - kBias + 127;
    return from_bits(sign | widened << 23 | fraction << (23 - kFractionBits));
  }

 private:
  static constexpr int kWidth = 8 * sizeof(Bits), kSign = 1 << (kWidth - 1);
  static constexpr int kFractionBits = kWidth - 1 - ExponentBits;
  static constexpr int kTopExponent = (1 << ExponentBits) - 1;
  static constexpr int kBias = kTopExponent / 2;
  static constexpr uint64_t kTooLarge = HasInfinity ? kTopExponent << kFractionBits : kSign - 1;

  static float from_bits(uint32_t raw) {
    float value;
    memcpy(&value, &raw, sizeof value);
    return value;
  }

  // Straight from double: going through float would round twice.
  static Bits encode(double value) {
    uint64_t raw;
    memcpy(&raw, &value, sizeof raw);
    uint64_t sign = raw >> 63 ? kSign : 0;
    if (raw << 1 > uint64_t(0x7ff) << 53) return Bits(sign | kTooLarge | 1 << (kFractionBits - 1));
    int exponent = int(raw >> 52 & 0x7ff) - 1023 + kBias;
    int dropped = 52 - kFractionBits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return Bits(sign);
    uint64_t digits = (raw & ((uint64_t(1) << 52) - 1)) | uint64_t(1) << 52;
    uint64_t rounded = (digits + (uint64_t(1) << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    uint64_t magnitude = rounded + (uint64_t(exponent < 1 ? 0 : exponent - 1) << kFractionBits);
    return Bits(sign | (magnitude < kTooLarge ? magnitude : kTooLarge));
  }
};

using float16 = Half<5>;
using bfloat16 = Half<8>;
using float8_e4m3fn = Half<4, uint8_t, false>;
using float8_e5m2 = Half<5, uint8_t>;

// A float that rounds to a much narrower type as `value` itself would. The nearest float could be a tie where `value`
// is none, so of the two floats around an inexact value, this takes the odd one.
inline float round_to_odd(double value) {
  const float nearest = float(value);
  const uint32_t bits = cwrap_bits_of_float(nearest);
  if (bits & 1 || !(nearest < value || nearest > value)) return nearest;
  return cwrap_float_with_bits((nearest < value) == (value > 0) ? bits + 1 : bits - 1);
}

// A power of two, which scales a block of other numbers. microscaling.h describes this type and the next.
struct float8_e8m0fnu {
  uint8_t bits;

  float8_e8m0fnu() = default;
  float8_e8m0fnu(double value) : bits(cwrap_e8m0_from_float(round_to_odd(value))) {}
  operator float() const { return cwrap_e8m0_to_float(bits); }
};

// One number, in the low half of a byte. An array is no row of these: it has two numbers in each uint8_t.
struct float4_e2m1fn {
  uint8_t bits;

  float4_e2m1fn() = default;
  float4_e2m1fn(double value) : bits(cwrap_float4_from_float(round_to_odd(value))) {}
  operator float() const { return cwrap_float4_to_float(bits); }
};

template <class T>
constexpr bool is_small_float = false;
template <>
inline constexpr bool is_small_float<float8_e8m0fnu> = true;
template <>
inline constexpr bool is_small_float<float4_e2m1fn> = true;
template <int ExponentBits, class Bits, bool HasInfinity>
constexpr bool is_small_float<Half<ExponentBits, Bits, HasInfinity>> = true;

}  // namespace cwrap
