// Where an array's memory is. Only cuda/ ever touches a GPU's.
#pragma once
#include "../core/config.h"

namespace CWRAP_HIDDEN cwrap {

enum class Device : uint8_t { cpu, cuda };

// One of a template's `Flags` for an array. Without it, the array is on the CPU.
constexpr unsigned OnCuda = unsigned(Device::cuda) << 8;

constexpr const char* place_of(Device device) { return device == Device::cpu ? "the CPU" : "a GPU"; }

}  // namespace cwrap
