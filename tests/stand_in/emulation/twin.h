// A kernel that the host compiler has built, which the stand-in runs in place of the GPU's.
#pragma once

using Twin = void (*)(unsigned grid, unsigned block, unsigned cluster, void** arguments);

extern "C" void add_twin(const char* name, Twin twin);
