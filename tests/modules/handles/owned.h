// A library that owns memory in every way. It counts its live blocks, and spoils each one that it frees.
#pragma once
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

static int live_blocks;
static int live() { return live_blocks; }

static bool hold_turn(int say_started, int await_end) {
  char byte = 0;
  return write(say_started, &byte, 1) == 1 && read(await_end, &byte, 1) == 1;
}

template <class T>
static T* make(size_t count) {
  live_blocks++;
  size_t* block = static_cast<size_t*>(calloc(1, 16 + count * sizeof(T)));
  *block = count * sizeof(T);
  return reinterpret_cast<T*>(block + 2);
}

static void release(void* memory) {
  if (!memory) return;
  size_t* block = static_cast<size_t*>(memory) - 2;
  memset(memory, 0x55, *block);
  live_blocks--;
  free(block);
}

template <class T>
static T* ramp(int count) {
  T* items = count > 0 ? make<T>(count) : nullptr;
  for (int i = 0; i < count; i++) items[i] = T(i);
  return items;
}

struct Point {
  int x;
  double y;
};

struct Vector {
  int n;
  double* x;
};

struct Grid {
  int rows, columns, step;
  void* cells;
  double origin[2];
  int used;
  short few[4];
  Point* points;
  Vector weights;
  const double* stored;
};

static Grid* grid_new(int rows, int columns) {
  Grid* grid = make<Grid>(1);
  *grid = {rows,
           columns,
           columns + 1,
           ramp<double>(rows * (columns + 1)),
           {1, 2},
           2,
           {5, 6, 7, 8},
           make<Point>(rows),
           {3, ramp<double>(3)},
           nullptr};
  for (int i = 0; i < rows; i++) grid->points[i] = {i, i / 2.0};
  return grid;
}
static void grid_free(Grid* grid) {
  release(grid->cells);
  release(grid->points);
  release(grid->weights.x);
  release(grid);
}
static double* grid_row(Grid* grid, int i) { return static_cast<double*>(grid->cells) + i * grid->step; }
static Grid* grid_same(Grid* grid) { return grid; }
static const Grid* grid_constant() {
  static double cells[] = {1, 2};
  static const Grid grid = {1, 2, 2, cells, {}, 0, {}, nullptr, {}, nullptr};
  return &grid;
}
static void grid_spoil(Grid* grid, int rows, int used) { grid->rows = rows, grid->used = used; }
static void grid_store(Grid* grid, const double* x) { grid->stored = x; }
static const double* grid_stored(Grid* grid) { return grid->stored; }
static void grid_open(double** cells, Grid** grid) { *cells = grid_row(*grid = grid_new(1, 3), 0); }
static Vector grid_weights(Grid* grid) { return grid->weights; }
static const Vector* grid_weights_at(Grid* grid) { return &grid->weights; }
static Point* grid_points(Grid* grid) { return grid->points; }
static void lend_grid(void (*visit)(Grid*, void*), void* data) {
  Grid* grid = grid_new(1, 3);
  visit(grid, data);
  grid_free(grid);
}

static double* tail(int, const double* x) { return const_cast<double*>(x) + 1; }
static double* last_row(int count, const double** rows) { return const_cast<double*>(rows[count - 1]); }
static const double* y_of(const Point* point) { return &point->y; }
static const uint8_t* letters(const char* text) { return reinterpret_cast<const uint8_t*>(text); }
static int* counters() {
  static int numbers[2];
  return numbers;
}

static int supply(int count, double** x, int* n) {
  *x = ramp<double>(abs(count));
  *n = abs(count);
  return count < 0;
}
static int supply_counted(long long*& x) { return x = ramp<long long>(3), 3; }
static void supply_raw(void** x, int* rows, int* columns) { *x = ramp<float>(6), *rows = 2, *columns = 3; }
static void supply_nothing(double**, int* n, int length) { *n = length; }
static void supply_points(Point** points) { (*points = make<Point>(2))[1] = {3, 4}; }
static void supply_text(char** text) { memcpy(*text = make<char>(2), "ab", 2); }
static void fill_vector(Vector* vector, int n) { *vector = {n, ramp<double>(n)}; }
static void vector_start(Vector* vector) { vector->n = 2; }
static int vector_finish(Vector* vector, int status) { return vector->x = ramp<double>(vector->n), status; }
static void vector_clear(Vector* vector) { release(vector->x); }
static Vector vector_of(int n) { return {n, ramp<double>(n)}; }
static void vector_new(Vector** vector, int n) { *(*vector = make<Vector>(1)) = vector_of(n); }
static void vector_free(Vector* vector) { vector_clear(vector), release(vector); }

struct Sparse {
  int n, capacity;
  int* p;
  void* values;
  Vector* scale;
  char name[4];
};
static Sparse* sparse_new(int n, bool scaled) {
  Sparse* sparse = make<Sparse>(1);
  *sparse = {n, 2, ramp<int>(n + 1), ramp<double>(n), nullptr, "abc"};
  if (scaled) vector_new(&sparse->scale, 2);
  return sparse;
}
static void sparse_free(Sparse** sparse) {
  release((*sparse)->p), release((*sparse)->values);
  if ((*sparse)->scale) vector_free((*sparse)->scale);
  release(*sparse);
  *sparse = nullptr;
}
static double sparse_sum(const Sparse* sparse) {
  double sum = sparse->scale ? sparse->scale->n : 0;
  for (int i = 0; i < sparse->p[sparse->n]; i++) sum += static_cast<double*>(sparse->values)[i];
  return sum;
}

// A pool must be told of each block that goes back to it.
struct Pool {
  int lent;
};
struct Block {
  int number;
};
static Pool* pool_new() { return make<Pool>(1); }
static double* pool_take(Pool* pool, int n) { return pool->lent++, ramp<double>(n); }
static Block* block_new(Pool* pool) { return pool->lent < 2 ? (pool->lent++, make<Block>(1)) : nullptr; }
static int block_free(Block* block, Pool* pool) { return release(block), --pool->lent; }
static int block_set(Block* block, int number) { return (block->number = number) < 0; }
template <class T>
static int pool_return(T** memory, Pool* pool) {
  release(*memory);
  *memory = nullptr;
  return --pool->lent;
}

// Matrices with gaps, by rows and by columns.
struct Padded {
  int m, n, ld;
  double* x;
};
struct Columns : Padded {};
static double with_gaps[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
static Padded padded_of(int m, int ld) { return {m, 2, ld, with_gaps + 6}; }
static double padded_at(const Padded* a, int i, int j) { return a->x[i * a->ld + j]; }
static Columns columns_new() { return {{2, 3, 4, with_gaps}}; }
static double columns_at(const Columns* a, int i, int j) { return a->x[i + j * a->ld]; }

struct Weighted {
  int n;
  double *x, *w;
};
static Weighted weighted_same(const Weighted* a) { return *a; }

struct Table {
  int shape[2], counts[2];
  double* cells;
  Vector weights;
};
static Table* table_new() { return &(*make<Table>(1) = {{2, 2}, {4, 0}, with_gaps, {2, with_gaps}}); }

// Descriptors, and functions that return what lies in them.
struct Shaped {
  int64_t count, *shape;
  double* data;
};
using Opaque = Shaped;
static Opaque* shaped_new(double* data, int64_t count) { return &(*make<Shaped>(1) = {count, nullptr, data}); }
static int64_t* shape_of(Shaped& x) { return x.shape; }
static int64_t* count_of(Shaped& x) { return &x.count; }
static int64_t* first_count(Shaped* x) { return &x->count; }
static double* opaque_data(Opaque* x) { return x->data; }

struct Cursor {
  Grid* grid;
};
static void grid_store_text(Grid* grid, const void* text) { grid->stored = static_cast<const double*>(text); }
static double* grid_unlocked(Grid* grid) { return const_cast<double*>(grid->stored); }
static Cursor* grid_cursor(Grid* grid) { return &(*make<Cursor>(1) = {grid}); }
static double* cursor_stored(Cursor* cursor) { return grid_unlocked(cursor->grid); }

struct Opening {
  int status;
  Pool* pool;
};
static int open_pool(Opening* opening) {
  if (opening->status >= 0) opening->pool = pool_new();
  return opening->status;
}
