// A kernel that the host compiler has built, which the stand-in runs in place of the GPU's.
#pragma once
#include <functional>

// Copies the arguments, as a launch does, and gives the work to do.
using Twin = std::function<void()> (*)(unsigned grid, unsigned block, unsigned cluster, void** arguments);

extern "C" void add_twin(const char* name, Twin twin);
