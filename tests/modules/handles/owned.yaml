# Memory that C owns: views, arrays that C supplies, structs with arrays as results, `allocate`, and C++ in `free`.
headers: [owned.h]
types:
  Point: {struct: [int x, double y]}
  Vector: {init: vector_start, struct: [int n, "double x[n]"]}
  Sparse:
    struct:
      - int n
      - {arg: int capacity, value: 2}
      - "const int p[n + 1]"
      - {arg: "const double x[p[n]]", member: values}
      - {arg: const Vector* scale, default: NULL}
      - char name[4]
  Grid*:
    handle: Grid
    free: grid_free
    fields:
      - int rows
      - int columns
      - int step
      - int used
      - double origin[2]
      - "short few[used]"
      - {arg: "double padded[rows][step]", member: cells}
      - {arg: "double packed[rows][columns]", member: cells, strides: [step, 1]}
      - {arg: "double cells[rows][columns]", strides: [step, 1], borrowed: true}
      - {arg: "const double transposed[step][rows]", member: cells, layout: F, borrowed: true}
      - {arg: "double corner[2]", member: origin, borrowed: true}
      - {arg: "Point points[rows]", borrowed: true}
      - {arg: Vector weights, borrowed: true}
      - {arg: Vector copied_weights, member: weights}
  Padded: {struct: [int m, int n, int ld, {arg: "double x[m][n]", strides: [ld, 1]}]}
  Columns: {struct: [int m, int n, {arg: "double x[m][n]", layout: F}, {arg: int ld, value: view_x.ld}]}
  Weighted: {struct: [int n, "const double x[n]", {arg: "const double w[n]", nullable: true}]}
  Shaped: {array: {count: $view.size, shape: $view.shape, data: $view.data}}
  Cursor*: {handle: Cursor, free: release}
  Opaque*: {array: "shaped_new($view.data, $view.size)", free: release}
  Table*:
    handle: Table
    free: release
    fields:
      - int shape[2]
      - {arg: int rows, member: "shape[0]"}
      - {arg: "int shape_view[2]", member: shape, borrowed: true}
      - {arg: "double cells[shape[0]][shape[1]]"}
      - {arg: int size, member: "counts[0]"}
      - {arg: int length, member: "counts[0]"}
      - {arg: int spare, member: "counts[1]"}
      - int counts[2]
      - {arg: "double flat[size]", member: cells}
      - Vector weights
      - {arg: int weight_count, member: weights.n}
  Visit: {callback: "void(Grid* grid, void* data)", userdata: data}
  Pool*: {handle: Pool, free: release, fields: [const int lent]}
  Block*: {handle: Block, allocate: block_new($Pool), free: "block_free($pointer, $Pool)", fields: [int number]}
functions:
  - {name: live, return: int, arguments: []}
  - {name: hold_turn, return: bool, arguments: [int say_started, int await_end]}
  - {name: grid_new, constructor: true, return: Grid*, arguments: [int rows, int columns]}
  - {name: row, cname: grid_row, return: {type: "double[arg_self->columns]", borrowed: true}, arguments: [Grid* self, int i]}
  - name: column
    cname: grid_row
    return: {type: "const double[arg_self->rows]", strides: [arg_self->step], borrowed: true}
    arguments: [Grid* self, CONSTANT 0]
  - {name: raw, cname: grid_row, return: {type: "void[8]", borrowed: true}, arguments: [Grid* self, CONSTANT 0]}
  - {name: constant, cname: grid_constant, return: const Grid*, arguments: []}
  - {name: eat, cname: grid_free, arguments: [Grid* grid]}
  - {name: hand_over, cname: grid_same, return: Grid*, arguments: [{arg: Grid* self, consumes: true}]}
  - {name: spoil, cname: grid_spoil, arguments: [Grid* self, int rows, int used]}
  - {name: store, cname: grid_store, arguments: [Grid* self, {arg: "const double x[3]", keep_alive: true}]}
  - {name: replace, cname: grid_store, arguments: [Grid* self, {arg: "const double x[3]", keep_alive: latest, convert: true}]}
  - {name: stored, cname: grid_stored, return: {type: "const double[3]", borrowed: true, nullable: true}, arguments: [Grid* self]}
  - {name: grid_open, arguments: [{arg: "double cells[3]", output: true, borrowed: true}, {arg: Grid** grid, output: true}]}
  - {name: weights_of, cname: grid_weights, return: {type: Vector, borrowed: true}, arguments: [Grid* grid]}
  - {name: weights_at, cname: grid_weights_at, return: {type: const Vector*, borrowed: true}, arguments: [Grid* grid]}
  - {name: points_of, cname: grid_points, return: "Point[arg_grid->rows]", arguments: [Grid* grid]}
  - {name: lend_grid, arguments: [Visit visit, CONSTANT userdata_visit]}

  - {name: tail, return: &tail {type: "double[n - 1]", borrowed: true}, arguments: [int n, "double x[n]"]}
  - {name: converted_tail, cname: tail, return: *tail, arguments: [int n, {arg: "const double x[n]", convert: true}]}
  - {name: scratch_tail, cname: tail, return: *tail, arguments: [int n, {arg: "double x[n]", workspace: true}]}
  - {name: output_tail, cname: tail, return: *tail, arguments: [int n, {arg: "double x[n]", output: true}]}
  - name: last_row
    return: {type: "double[2]", borrowed: true}
    arguments: [int count, {arg: "const double rows[2]", list: count, convert: true}]
  - {name: y_of, return: {type: "const double[1]", borrowed: true}, arguments: [const Point* point]}
  - {name: letters, return: {type: "const uint8_t[2]", borrowed: true}, arguments: [const char* text]}
  - {name: counters, return: {type: "int[2]", borrowed: true}, arguments: []}

  - name: supply
    return: int
    raises: {when: result}
    arguments: [int count, {arg: "double x[n]", output: true, free: release}, &n {arg: int* n, output: true}]
  - {name: supply_counted, return: int, arguments: [{arg: "int64_t x[result]", output: true, free: release($pointer)}]}
  - name: supply_raw
    arguments:
      - {arg: "float x[rows][columns]", output: true, free: release, layout: F}
      - {arg: int* rows, output: true}
      - {arg: int* columns, output: true}
  - {name: supply_nothing, arguments: [{arg: "double x[n]", output: true, free: release}, *n, int length]}
  - name: supply_none
    cname: supply_nothing
    arguments: [{arg: "double x[n]", output: true, free: release, nullable: true}, *n, int length]
  - {name: supply_points, arguments: [{arg: "Point points[2]", output: true, free: release}]}
  - {name: supply_text, arguments: [{arg: "char text[2]", output: true, free: release}]}
  - name: supply_field
    cname: fill_vector
    arguments:
      - {arg: Vector* vector, fields: [{arg: int n, output: true}, {arg: "double x[n]", output: true, free: release}]}
      - int count

  - {name: vector_of, return: {type: Vector, free: vector_clear}, arguments: [int n]}
  - {name: vector_new, arguments: [{arg: Vector** vector, output: true, free: vector_free}, int n]}
  - name: vector_finish
    return: int
    raises: {when: result}
    arguments: [{arg: Vector* vector, output: true, free: vector_clear}, int status]
  - {name: sparse_new, return: {type: Sparse*, free: sparse_free(&$pointer)}, arguments: [int n, bool scaled]}
  - {name: sparse_sum, return: double, arguments: [const Sparse* sparse]}

  - {name: padded_of, return: Padded, arguments: [int m, int ld]}
  - {name: padded_at, return: double, arguments: [const Padded* a, int i, int j]}
  - {name: columns_new, return: Columns, arguments: []}
  - {name: columns_at, return: double, arguments: [const Columns* a, int i, int j]}
  - {name: weighted_same, return: Weighted, arguments: [const Weighted* a]}
  - {name: table_new, constructor: true, return: Table*, arguments: []}
  - {name: shape_of, return: {type: "int64_t[2]", borrowed: true}, arguments: [{arg: "double x[m][n]", as: Shaped&}]}
  - {name: count_of, return: &count {type: "int64_t[1]", borrowed: true}, arguments: [{arg: "double x[n]", as: Shaped&}]}
  - {name: first_count, return: *count, arguments: [{arg: "double x[n]", list: count, as: Shaped}]}
  - {name: opaque_count, cname: first_count, return: *count, arguments: [{arg: "double x[n]", as: Opaque*}]}
  - {name: opaque_data, return: {type: "double[n]", borrowed: true}, arguments: [{arg: "double x[n]", as: Opaque*}]}
  - {name: store_writable, cname: grid_store, arguments: [Grid* self, {arg: "double x[3]", keep_alive: true}]}
  - {name: store_text, cname: grid_store_text, arguments: [Grid* self, {arg: const char* text, keep_alive: true}]}
  - {name: unlocked, cname: grid_unlocked, return: &kept {type: "double[3]", borrowed: true}, arguments: [Grid* self]}
  - {name: grid_cursor, return: Cursor*, arguments: [Grid* grid]}
  - {name: cursor_stored, return: *kept, arguments: [Cursor* cursor]}
  - name: open_pool
    return: int
    raises: {when: result > 0}
    arguments: [{arg: Opening* opening, fields: [int status, {arg: Pool* pool, output: true, nullable: true}]}]

  - {name: pool_new, constructor: true, return: Pool*, arguments: []}
  - {name: take, cname: pool_take, return: {type: "double[n]", free: "pool_return(&$pointer, arg_self)"}, arguments: [Pool* self, int n]}
  - {name: give_back, cname: block_free, arguments: [Block* block, Pool* self]}
  - name: block
    cname: block_set
    return: int
    raises: {when: result, type: ValueError}
    arguments: [{arg: Pool* self, pass: false}, {arg: Block* block, output: true}, int number]
