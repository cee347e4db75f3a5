// A C header, although it has C++ and other macros for math.h in branches that C does not take.
#ifndef C_WITH_BRANCHES_H
#define C_WITH_BRANCHES_H
#include <math.h>

#if 0
#include <tgmath.h>
#define exp(x) expf(x)
#endif
#ifdef SOME_OTHER_PLATFORM
#include "cpp_meaning.h"
#endif
#ifdef __cplusplus
#include <valarray>
extern "C" {
#endif

static inline double beside_branches(float x) { return exp(x); }

#ifdef __cplusplus
}
#endif
#endif
