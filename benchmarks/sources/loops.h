#pragma once

static inline double blend(double a, double b) { return 0.25 * a + 0.75 * b; }

static inline void rotate(const double r[3][3], const double p[3], double q[3]) {
  for (int row = 0; row < 3; row++) q[row] = r[row][0] * p[0] + r[row][1] * p[1] + r[row][2] * p[2];
}
