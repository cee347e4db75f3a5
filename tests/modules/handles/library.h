/* A small C library with each kind of type, which counts what is alive. */
#include <stddef.h>

typedef enum { RED = 1, GREEN = 2, BLUE = 40 } color;
typedef unsigned mode;
typedef struct {
  const char* name;
} algorithm;
extern const algorithm *fast_algorithm, *slow_algorithm;
#define LIBRARY_NAME "toy"
#define LIMIT 1000

typedef struct {
  double x;
  int y;
} point;
struct segment {
  point from;
  point to;
  color ink;
  const char* label;
  int hidden;
};
struct segment flipped(const struct segment* s);
double norm(const point* p);
void origin(point* p);
point* new_point(int valid);

typedef struct node node;
typedef node* node_ref;
long live(void);
const char* take_log(void);
node* node_new(int id, node* parent);
int node_open(int id, node** out);
int node_free(node* n);
int node_id(const node* n);
node* node_parent(node* n);
void node_watch(node* n, const double* values);
double node_first(const node* n);
void node_adopt(node* n, node* child);
int node_work(node* n, node* other, int microseconds);
int node_visit(node* n, void (*visit)(void));

double* squares(int n);
const short* table(int* rows);
char* greeting(const char* name);
void release(void* memory);

double apply(double (*f)(double, void*), void* data, int times);
long calls_made(void);
int both(int (*f)(int), int (*g)(int));
int in_thread(int (*f)(int));
void remember(int (*f)(int));
int call_remembered(void);
double fill_and_sum(void (*f)(size_t, const double*, double*));
double with_struct(point (*f)(const point*, color, const char*));
