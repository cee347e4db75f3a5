// Functions whose structs point to arrays, for parts.yaml.
#pragma once
#include <cstdint>
#include <cstring>

struct Csc {
  int m, n;
  double* x;
  int *i, *p;
};
inline void times(const Csc* a, const double* v, double* y) {
  for (int column = 0; column < a->n; column++)
    for (int k = a->p[column]; k < a->p[column + 1]; k++) y[a->i[k]] += a->x[k] * v[column];
}
inline int rows_or_minus_one(const Csc* a) { return a ? a->m : -1; }
inline int64_t entries_of(const Csc& a) { return a.p[a.n]; }
inline int64_t same(int64_t value) { return value; }
inline void ramp(int64_t n, double* y) {
  while (n--) y[n] = double(n);
}

struct Size {
  int width, height;
};
inline int area(Size size) { return size.width * size.height; }

struct Vector {
  size_t size;
  double* data;
};
inline void twice(Vector* v) {
  for (size_t i = 0; i < v->size; i++) v->data[i] *= 2;
}
inline void add(Vector x, Vector y) {
  for (size_t i = 0; i < x.size; i++) y.data[i] += x.data[i];
}

enum Norm { SUM = 1, FIRST = 2 };
struct Problem {
  const Csc* matrix;
  Vector weights;
  double scale;
  Norm norm;
  int sign;
  double origin[2];
  char label[4];
  int version;
};
inline void problem_defaults(Problem* p) { p->scale = 10, p->norm = SUM; }
inline double evaluate(const Problem* p) {
  double total = p->norm == FIRST ? p->weights.data[0] : p->weights.data[0] + p->weights.data[p->weights.size - 1];
  return p->sign * p->scale * total + p->origin[1] + double(strlen(p->label)) + p->version +
         (p->matrix ? 1000 * p->matrix->m : 0);
}

template <class T>
double sparse_dot(int count, const T* values, const int64_t* indices, const T* dense) {
  double total = 0;
  for (int k = 0; k < count; k++) total += values[k] * dense[indices[k]];
  return total + sizeof(T) * 100;
}

inline double weighted(const double* x, const double* w, int n) {
  return n ? *x * *w + weighted(x + 1, w + 1, n - 1) : 0;
}

struct Keeper {
  Vector kept;
};
inline Keeper* keeper_new(Vector v) { return new Keeper{v}; }
inline void keeper_free(Keeper* keeper) { delete keeper; }
inline double keeper_first(Keeper* keeper) { return keeper->kept.data[0]; }

struct Options {
  int level;
};
inline int level_of(Options options) { return options.level; }
