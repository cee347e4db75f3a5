// Finds the items of an array by a hash, in constant time. <unordered_map> would slow every build.
#pragma once
#include "config.h"

namespace CWRAP_HIDDEN cwrap {

// FNV-1a.
constexpr uint32_t hash_text(const char* text, size_t length) {
  uint32_t hash = 2166136261u;
  for (size_t i = 0; i < length; i++) hash = (hash ^ uint8_t(text[i])) * 16777619u;
  return hash;
}

// A hash table with open addressing, which holds only positions in somebody else's array.
class HashIndex {
 public:
  // Makes room for `count` items. Call it once: the memory is never freed.
  void reserve(int count) {
    bits_ = 1;
    while ((1 << bits_) < 2 * count) bits_++;
    slots_ = new int[size_t(1) << bits_]();
  }

  void add(uint64_t hash, int position) {
    size_t slot = first_slot(hash);
    while (slots_[slot]) slot = next_slot(slot);
    slots_[slot] = position + 1;
  }

  // The position of the earliest item with this hash that `matches`, or -1.
  template <class Matches>
  int find(uint64_t hash, Matches matches) const {
    for (size_t slot = first_slot(hash); slots_ && slots_[slot]; slot = next_slot(slot))
      if (matches(slots_[slot] - 1)) return slots_[slot] - 1;
    return -1;
  }

 private:
  size_t first_slot(uint64_t hash) const { return hash * 0x9E3779B97F4A7C15u >> (64 - bits_); }
  size_t next_slot(size_t slot) const { return (slot + 1) & ((size_t(1) << bits_) - 1); }

  int* slots_ = nullptr;  // a position plus one, or zero
  int bits_ = 1;
};

}  // namespace cwrap
