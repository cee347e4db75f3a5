#include "kernels.h"

#include <cwrap/subbyte.h>
#include <math.h>

#define real float
#define NAME(name) name##_float32
#define EXP expf
#include "kernels_generic.h"

#define real double
#define NAME(name) name##_float64
#define EXP exp
#include "kernels_generic.h"

void int4_matvec(int64_t m, int64_t n, const uint8_t* w, const float* scales, const float* x, float* y) {
  for (int64_t i = 0; i < m; i++) {
    float sum = 0;
    for (int64_t j = 0; j < n; j++) sum += cwrap_load_signed(w, (size_t)(i * n + j), 4) * x[j];
    y[i] = scales[i] * sum;
  }
}
