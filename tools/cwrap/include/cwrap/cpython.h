// All that a module of the `cpython` target needs, apart from the headers of optional types.
#pragma once
#include "python/object.h"  // Python.h must come first
#include "python/module.h"
