// Where an array's memory is, and the one way in which each device's is allocated, zeroed and copied.
#pragma once
#include <stdlib.h>
#include <string.h>

#include "../core/config.h"

namespace CWRAP_HIDDEN cwrap {

enum class Device : uint8_t { cpu };

struct DevicePolicy {
  void* (*allocate)(size_t bytes, bool zeroed);  // null if there is no room
  void (*release)(void* memory);
  void (*zero)(void* memory, size_t bytes);
  void (*copy)(void* to, const void* from, size_t bytes);
};

inline constexpr DevicePolicy kCpuPolicy{
    [](size_t bytes, bool zeroed) { return zeroed ? calloc(bytes, 1) : malloc(bytes); },
    [](void* memory) { free(memory); },
    [](void* memory, size_t bytes) { memset(memory, 0, bytes); },
    [](void* to, const void* from, size_t bytes) { memcpy(to, from, bytes); },
};

constexpr const DevicePolicy& policy_of(Device) { return kCpuPolicy; }

}  // namespace cwrap
