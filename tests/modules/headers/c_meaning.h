// Valid in both languages, but C++ would choose its overloads for float.
#pragma once
#ifdef __cplusplus
#include <cstdint>
#endif
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#define GROWTH(x) exp(x)
#define big_macro(x) GROWTH(x)

#define bracketed_macro(x) (sinh)(x)
#define APPLY(function, x) function(x)
#define GROW expm1

struct logger {
  int (*log)(const char*);
  int exp;
};

static inline double big(float x) { return exp(x); }
static inline double mixed(float x) { return pow(x, x) + sqrt(x) + ldexp(x, 200) + abs(-3); }
static inline double bracketed(float x) { return (cosh)(x) + cosh(x) + (scalbn)(x, 200); }
static inline double handed_on(float x) { return APPLY(exp2, 2 * x) + GROW(x); }
static inline int say(struct logger* to) { return to->log("a member is no function of math.h") + to->exp; }
static inline int is_cpp(void) { return sizeof('a') == 1; }
