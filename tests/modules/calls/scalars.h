#include <string.h>

typedef unsigned short counter_t;

inline long calls = 0;
inline long call_count() { return calls; }

template <class T>
T echo(T value) {
  calls++;
  return value;
}

inline __complex__ double c99_echo(__complex__ double z) { return z; }
