#pragma once
#include <math.h>

template <class T>
double in_cpp_header(T x) {
  return exp(x);
}
