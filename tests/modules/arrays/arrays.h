// Kernels that report what reached them.
#include <stdint.h>

template <class T>
uintptr_t address_of(const T* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}
template <class... T>
long digits(T... x) {
  long r = 0;
  ((r = r * 100 + x), ...);
  return r;
}
inline void nothing(...) {}

template <class T>
void copy(int64_t n, const T* x, T* y) {
  for (int64_t i = 0; i < n; i++) y[i] = x[i];
}

template <class T>
void iota(int64_t n, T* x) {
  for (int64_t i = 0; i < n; i++) x[i] += T(i + 1);
}

template <class T, class Part>
void real_parts(int64_t n, const T* x, Part* y) {
  for (int64_t i = 0; i < n; i++) y[i] = x[i].real();
}

// Reads a matrix through its view, into row-major order.
template <class View>
void gather(const View& a, double* y) {
  for (int64_t i = 0; i < a.shape[0]; i++)
    for (int64_t j = 0; j < a.shape[1]; j++) *y++ = a.data[i * a.stride[0] + j * a.stride[1]];
}

inline size_t positives(int n, const double* x, double* y) {
  size_t count = 0;
  for (int i = 0; i < n; i++)
    if (x[i] > 0) y[count++] = x[i];
  return count;
}

inline void letters(size_t n, const unsigned char* text, char* kept, size_t* length) {
  *length = 0;
  for (size_t i = 0; i < n; i++)
    if (text[i] >= 'a') kept[(*length)++] = text[i];
}

inline double sum_scratch(int64_t n, double* scratch) {
  double sum = 0;
  for (int64_t i = 0; i < n; i++) sum += scratch[i], scratch[i] = 7;
  return sum + uintptr_t(scratch) % 64;
}

inline int bound(int n) { return n + 3; }
inline double spellings(const long long* a, const __complex__ double* b, const double (*c)[2], const char* d) {
  return a[0] + __imag__ b[0] + c[0][0] + d[0];
}
#define BLOCK 4
