// clang-format off
// Valid C, and each part of it something that C++ refuses.
#pragma once
#include <assert.h>
#include <complex.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <stdnoreturn.h>
#include <tgmath.h>

#define SIDE 3
#define size_in_bits(x) _Generic((x), float: 32, double: 64, default: 0)
#define doubled(x) (sum3((double[]){x, x, 0}))
#define PRIMES (sizeof primes / sizeof *primes)

static const int primes[] = {2, 3, 5, 7};
static const char letters[4] = {[2] = 'c', [0] = 'a', [1] = 'b'};
static const int sparse[] = {[6] = 60, 70, [1] = 10};
static const struct { int a, b; } pairs[] = {[1].b = 4};
static int calls;
enum { PRIME_BYTES = sizeof primes };
static_assert(sizeof('a') == sizeof(int), "only in C");

typedef struct point {
  double x, y;
} point;

#pragma pack(push, 1)
typedef struct {
  char tag;
  int class;
} Tight;
#pragma pack(pop)

struct shape {
  enum kind { public, private } kind;
  struct extent {
    int width;
  } extent;
  enum { ROUND = 4 } style;
  point point;
  int alignas(16) this;
  atomic_int count;
};

struct pair {
  int low, high;
};
typedef _Atomic struct pair atomic_pair;
typedef struct {
  int before;
  _Atomic struct pair direct, *pointer;
  char between;
  atomic_pair by_name;
  char gap;
  _Atomic(float complex) wave;
  struct {} nothing;
  union {
    short after;
    unsigned bits : 3;
  };
} Atomics;
static inline Atomics atomics(void) { return (Atomics){.before = 1, .between = 2, .after = 3}; }

typedef struct list {
  struct list* next;
  int template;
  char data[];
}* list;

typedef int (*operator)(int new, double scale[static 1]);

double complex rotate(double complex z, int new);
double trace(int n, const double a[n][n]);
double corner(int m, int n, const double (*a)[n], int namespace);
double sum3(const double x[restrict static 3]);
double diagonal(const double r[SIDE][SIDE]);
noreturn void never(void);
int throw(int try);
void delete(list self);

static inline list new(int value) {
  list made = malloc(sizeof *made);
  *made = (struct list){.template = value};
  calls++;
  return made;
}
static inline int first(list self);
static inline int first(list self) { return self->template; }
inline bool is_odd(int n) { return n % 2; }
inline int next(int n) { return n + 1; }
static inline struct shape make_shape(enum kind kind) {
  return (struct shape){.this = 7, .kind = (int)kind, .point.y = fabs(-2.0f), .count = 9, .style = ROUND};
}
static inline Tight tight(int class) { return (Tight){.class = class}; }
static inline int apply(operator f, int n) { return f(n, (double[]){2}); }
static inline int count_calls(void) { return calls; }
static inline int never_linked(void) { return (never(), 0); }
