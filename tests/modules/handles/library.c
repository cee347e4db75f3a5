#include "library.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const algorithm algorithms[] = {{"fast"}, {"slow"}};
const algorithm *fast_algorithm = algorithms, *slow_algorithm = algorithms + 1;

static atomic_long alive;
static char events[64];

long live(void) { return alive; }
static void* acquire(size_t size) {
  alive++;
  return calloc(1, size);
}
void release(void* memory) {
  alive--;
  free(memory);
}

const char* take_log(void) {
  static char taken[sizeof events];
  strcpy(taken, events), events[0] = 0;
  return taken;
}

struct segment flipped(const struct segment* s) { return (struct segment){s->to, s->from, s->ink, s->label, 0}; }
double norm(const point* p) { return p ? p->x * p->x + p->y * p->y : -1; }
void origin(point* p) { p->y += 1; }
point* new_point(int valid) { return valid ? acquire(sizeof(point)) : NULL; }

struct node {
  int id;
  node *parent, *adopted;
  const double* values;
  atomic_int busy;
};

node* node_new(int id, node* parent) {
  if (id < 0) return NULL;
  node* n = acquire(sizeof(node));
  n->id = id, n->parent = parent;
  return n;
}

int node_open(int id, node** out) { return *out = node_new(abs(id), NULL), id < 0 ? id : 0; }

int node_free(node* n) {
  if (n->busy || (n->parent && n->parent->id < 0)) abort();
  if (n->adopted) node_free(n->adopted);
  if (n->id > 0 && n->id < 10 && strlen(events) < sizeof events - 1)
    events[strlen(events) + 1] = 0, events[strlen(events)] = '0' + n->id;
  n->id = -1;
  return release(n), 0;
}

int node_id(const node* n) { return n ? n->id : -1; }
node* node_parent(node* n) { return n->parent; }
void node_watch(node* n, const double* values) { n->values = values; }
double node_first(const node* n) { return n->values[0]; }
void node_adopt(node* n, node* child) { n->adopted = child; }

/* Returns how many other calls were using the nodes at the same time. */
int node_work(node* n, node* other, int microseconds) {
  int clashes = n->busy++ + (other != n ? other->busy++ : 0);
  usleep(microseconds);
  n->busy--;
  other->busy -= other != n;
  return clashes;
}

int node_visit(node* n, void (*visit)(void)) { return visit(), n->id; }

double* squares(int n) {
  double* values = n > 0 && n < LIMIT ? acquire(n * sizeof(double)) : NULL;
  for (int i = 0; values && i < n; i++) values[i] = i * i;
  return values;
}

const short* table(int* rows) {
  static const short values[] = {1, 2, 3, 4, 5, 6};
  return *rows = 3, values;
}

char* greeting(const char* name) {
  char* text = acquire(strlen(name) + 4);
  return sprintf(text, "hi %s", name), text;
}

static atomic_long made;
long calls_made(void) { return made; }

double apply(double (*f)(double, void*), void* data, int times) {
  double sum = 0;
  for (int i = 0; i < times; i++) {
    made++;
    sum += f(i, data);
  }
  return sum;
}

int both(int (*f)(int), int (*g)(int)) {
  int first = f(1);
  return first * 100 + (g ? g(2) : 0);
}

static void* run(void* f) { return (void*)(long)(*(int (**)(int))f)(5); }

int in_thread(int (*f)(int)) {
  pthread_t thread;
  void* result;
  pthread_create(&thread, NULL, run, &f);
  pthread_join(thread, &result);
  return (int)(long)result;
}

static int (*remembered)(int);
void remember(int (*f)(int)) { remembered = f; }
int call_remembered(void) { return remembered(1); }

double fill_and_sum(void (*f)(size_t, const double*, double*)) {
  double x[] = {1, 2, 3}, y[3] = {0};
  return f(3, x, y), y[0] + y[1] + y[2];
}

double with_struct(point (*f)(const point*, color, const char*)) { return f(&(point){1.5, 2}, BLUE, "text").x; }
