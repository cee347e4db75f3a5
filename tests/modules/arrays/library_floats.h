// Three ways in which a library spells a small float. None of them may be converted as a number.
#pragma once
#include <cwrap/half.h>
#include <stdint.h>
#include <string.h>

typedef uint16_t bf16_t;

struct half_t {
  uint16_t raw;
};

struct nibbles_t {
  uint8_t two;
};

namespace lib {
// Like at::BFloat16, it converts to and from float. Here those conversions spoil the value, so that a test sees them.
struct BFloat16 {
  uint16_t x;
  BFloat16() = default;
  BFloat16(float) : x(0x7fc0) {}
  operator float() const { return -1; }
};
}  // namespace lib

struct Pair {
  bf16_t first;
  half_t rest[2];
};

struct Scaling {
  bf16_t factor;
  const bf16_t* x;
  bf16_t last;
};

constexpr bf16_t kOneAndAHalf = 0x3fc0;

template <class T>
uint16_t bits_of(T value) {
  uint16_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

template <class T>
T negated(T value) {
  uint16_t bits = bits_of(value) ^ 0x8000;
  memcpy(static_cast<void*>(&value), &bits, sizeof bits);
  return value;
}

// y is -x with `fill` after it, and `last` the last of x.
template <class T>
void negate(int n, const T* x, T fill, T* y, T* last) {
  for (int i = 0; i < n; i++) y[i] = negated(*last = x[i]);
  y[n] = fill;
}

template <class T>
int code_of() {
  return sizeof(T) == 4 ? 0 : __is_class(T) ? 1 : 2;
}

inline int traced_bits(bf16_t x, const lib::BFloat16* y) { return x << 16 | y->x; }
inline int respelled(const uint16_t* x, const uint16_t* y, const cwrap::bfloat16* z) { return x[0] + y[1] + int(z[1]); }
inline bf16_t first_of(int, const bf16_t* items) { return items[0]; }
inline half_t first_of_first(int, const half_t* const* rows) { return rows[0][0]; }
inline uint8_t low_nibble(int, const nibbles_t* w) { return w[0].two & 15; }
inline Pair negate_pair(Pair p) { return {negated(p.first), {p.rest[1], p.rest[0]}}; }
inline uint16_t scaling(Scaling* s) { return s->last = s->x[1], s->factor; }
inline bf16_t apply(bf16_t (*f)(bf16_t, const half_t*, void*), void* data, bf16_t x) {
  const half_t one = {0x3c00};
  return f(x, &one, data);
}
inline const bf16_t* table() { return &kOneAndAHalf; }
