// All that a module of the `pybind11` target needs, apart from the headers of optional types.
#pragma once
#include "python/values/pybind11.h"
