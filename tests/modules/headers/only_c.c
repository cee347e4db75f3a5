// clang-format off
#include "only_c.h"

extern inline int next(int n);

double complex rotate(double complex z, int new) { return new ? rotate(z * I, new - 1) : z; }
double trace(int n, const double a[n][n]) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i][i];
  return sum;
}
double corner(int m, int n, const double (*a)[n], int namespace) { return a[m - 1][n - 1] + namespace; }
double sum3(const double x[restrict static 3]) { return x[0] + x[1] + x[2]; }
double diagonal(const double r[SIDE][SIDE]) { return r[0][0] * r[1][1] * r[2][2]; }
int throw(int try) { return -try; }
void delete(list self) { free(self); }
