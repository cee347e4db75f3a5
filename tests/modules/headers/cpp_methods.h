// Only its methods show that this is C++.
#pragma once
#include <math.h>

struct Total {
  long double sum;
  void add(long double x) { sum += exp(x); }
  void log(int, int) {}
};

inline double in_a_method(float x) {
  Total total = {0};
  total.add(x);
  return logl(total.sum);
}
