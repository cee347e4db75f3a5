// Functions that take their arguments in a struct, for fields.yaml.
#pragma once
#include <complex>
#include <cstdint>
#include <cstdlib>

struct Rows {
  int batch, length;
  void* __restrict__ x_ptr;  // without a type or `const`, as kernels for several dtypes have it
  uint32_t x_stride;
  float* out_ptr;
  bool negate;
  int undeclared;
};

inline void copy_rows(const Rows& p) {
  for (int i = 0; i < p.batch; i++)
    for (int j = 0; j < p.length; j++)
      p.out_ptr[i * p.length + j] =
          (p.negate ? -1 : 1) * static_cast<float*>(p.x_ptr)[i * int64_t(p.x_stride) + j] + float(p.undeclared);
}
inline void copy_rows_by_address(Rows* p) { copy_rows(*p); }
inline void copy_rows_by_value(Rows p) { copy_rows(p); }

enum Method { BISECT = 3, NEWTON = 7 };
struct Limits {
  int least, most;
};
struct Settings {
  double tolerance;
  Method method;
  int steps;
  Limits limits;
  Limits* other;
  unsigned flags : 3;
  double secret;
  int used;
  double error;
};

inline void set_defaults(Settings* s) { *s = {0.5, NEWTON, 10, {1, 2}, nullptr, 5, 1000, 40, 0}; }
inline double sum_settings(Settings* s) {
  s->used += s->steps;
  s->error = s->tolerance / 2;
  return s->tolerance + int(s->method) + s->steps + s->limits.least + s->limits.most + s->flags + s->secret +
         (s->other ? 100 * s->other->most : 0);
}

template <class T>
struct Scaling {
  int64_t n;
  T factor;
  const T* x;
  T* y;
};
template <class T>
void scale(Scaling<T> p) {
  for (int64_t i = 0; i < p.n; i++) p.y[i] = p.factor * p.x[i];
}
template <class T>
void scale_backward(Scaling<T> p) {
  scale(p);
}

struct Line {
  double slope, offset, x;
};
inline void default_line(Line* line) { *line = {2, 1, 0}; }
inline double on_line(Line* line) { return line->slope * line->x + line->offset++; }

#pragma pack(push, 1)
struct Packed {
  char tag;
  int16_t sizes[3];
  char name[4];
  float weights[2][2];
  const double* x;
  int n;
};
#pragma pack(pop)
inline double sum_packed(const Packed* p) {
  double total = p->tag + p->sizes[0] + p->sizes[1] + p->sizes[2] + p->name[0] + p->name[3] + p->weights[1][0];
  for (int i = 0; i < p->n; i++) total += p->x[i];
  return total;
}

struct Grid {
  double cells[2][3];
  double (*rows)[3];
  float mean;
};
inline double last_of_first_row(Grid* grid) {
  grid->mean = float(grid->cells[0][0]);
  return grid->rows ? grid->rows[0][2] : grid->cells[0][2];
}

struct Span {
  int n;
  double* data;
};
inline double dot(Span a, Span b) {
  double total = 0;
  for (int i = 0; i < b.n; i++) total += a.data[i] * b.data[i];
  return total;
}

struct Integrand {
  double (*function)(double, void*);
  void* params;
};
inline double at_ends(const Integrand* f, double a, double b) {
  return f->function(a, f->params) + f->function(b, f->params);
}

struct Spelled {
  long long* counts;
  double (*points)[3];
  double (*z)[2];
  int n;
};
inline double sum_spelled(Spelled p) { return double(p.counts[p.n - 1]) + p.points[p.n - 1][2] + p.z[p.n - 1][1]; }
