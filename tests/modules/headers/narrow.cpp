#ifndef LANES
#define LANES 1
#endif
inline __attribute__((noinline)) int lanes() {
  volatile int count = LANES;
  return count;
}
int narrow() { return lanes(); }
