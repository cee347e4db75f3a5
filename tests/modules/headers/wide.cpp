// Both this file and narrow.cpp define the inline function, as if from a header, and the linker keeps one copy.
inline __attribute__((noinline)) int lanes() {
  volatile int count = LANES;
  return count;
}
int (*wide_copy)() = lanes;
int wide() { return LANES; }
