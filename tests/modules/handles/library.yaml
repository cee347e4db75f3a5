headers: [library.h, unistd.h, stdlib.h]
sources: [library.c]
code: |
  template <class T> static T same(T x) { return x; }
  static int late_constant;
  static const struct segment* drawn;
  static void draw(node*, const struct segment* segments) { drawn = segments; }
  static const char* label_of(int i) { return drawn[i].label; }
init: late_constant = 7;
constants: [int LIMIT, const char* LIBRARY_NAME, double HALF = 1 / 2.0, int late_constant, color BLUE]
exceptions: {ToyError: ValueError, OpenError: ToyError}
types:
  color: {enum: {red: RED, green: GREEN, None: BLUE}, python_name: Color, doc: An ink.}
  mode: {enum: {read: 1, write: 2, run: late_constant - 3}, flags: true, python_name: Mode}
  const algorithm*: {enum: {fast: fast_algorithm, slow: slow_algorithm}, python_name: Algorithm}
  point: {struct: [double x, int y], python_name: Point}
  struct segment: {struct: [point from, point to, color ink, const char* label], python_name: Segment}
  node*: {handle: Node, free: node_free, doc: A node of a tree.}
  node_ref: node*
  FILE*: {handle: File, free: fclose}
  Real: {callback: "double(double x, void* data)", userdata: data}
  Whole: {callback: int(int), on_error: -1}
  Visit: {callback: void()}
  Fill: {callback: "void(size_t n, const double x[n], double y[n])"}
  Mixed: {callback: "point(const point* p, color c, const char* s)"}
  Compare: {callback: "int(const int* a, const int* b)"}
functions:
  - {name: color_value, cname: same, return: int, arguments: [{arg: color c, default: green}]}
  - {name: to_color, cname: color, return: color, arguments: [int value]}
  - {name: same_mode, cname: same, return: mode, arguments: [{arg: mode m, default: read|run}]}
  - {name: to_mode, cname: same, return: mode, arguments: [unsigned value]}
  - {name: same_algorithm, cname: same, return: const algorithm*, arguments: [const algorithm* a]}
  - name: describe
    cname: same
    return: int
    options:
      - arguments: [{arg: color x, pass: 1 + 0 * arg_x}]
      - arguments: [{arg: mode x, pass: 2 + 0 * arg_x}]
      - arguments: [{arg: point x, pass: 3 + 0 * arg_x.y}]
      - arguments: [{arg: node* x, pass: 4 + !arg_x}]
      - arguments: [{arg: Visit x, pass: 5 + !arg_x}]

  - {name: flipped, return: struct segment, arguments: [const struct segment* s]}
  - {name: norm, return: double, arguments: [{arg: const point* p, nullable: true}]}
  - {name: origin, arguments: [{arg: point* p, output: true}]}
  - {name: new_point, return: {type: point*, free: release}, arguments: [int valid]}

  - {name: truth, cname: live, before_call: if (arg_x) Py_RETURN_TRUE; else Py_RETURN_FALSE;, arguments: [{arg: int x, pass: false}]}
  - {name: live, return: long}
  - {name: take_log, return: const char*}
  - name: node_new
    constructor: true
    return: node*
    after_call: CWRAP_CHECK(arg_id != 13, "unlucky");
    arguments: [int id, {arg: node* parent, default: NULL, keep_alive: true}]
  - {name: maybe_node, cname: node_new, return: {type: node*, nullable: true}, arguments: [int id, CONSTANT NULL]}
  - name: open_node
    cname: node_open
    return: int
    raises:
      - {when: result == -1, type: OpenError, message: "{{id}} {arg_id}: 100% \"bad\" {result * 1.5} {LIBRARY_NAME} {arg_id < 0}"}
      - {when: result == -2, type: json.decoder.NoSuchError}
      - {when: result == -3, type: subprocess.SubprocessError}
      - {when: result < 0}
    arguments: [int id, {arg: node** made, output: true}]
  - {name: destroy, cname: node_free, arguments: [node* n]}
  - {name: destroy_with_status, cname: node_free, return: int, arguments: [node* n]}
  - {name: id, cname: node_id, return: int, arguments: [const node* self]}
  - {name: id_of, cname: node_id, return: int, arguments: [{arg: node_ref n, nullable: true}]}
  - {name: parent, cname: node_parent, return: {type: node*, borrowed: true, nullable: true}, arguments: [node* self]}
  - {name: watch, cname: node_watch, arguments: [node* self, {arg: "const double values[n]", any_length: true, convert: true, keep_alive: true}]}
  - {name: first, cname: node_first, return: double, arguments: [node* self]}
  - {name: draw, arguments: [node* self, {arg: struct segment segments, list: count, keep_alive: true}]}
  - {name: label_of, return: const char*, arguments: [int i]}
  - {name: adopt, cname: node_adopt, arguments: [node* self, {arg: node* child, consumes: true}]}
  - {name: work, cname: node_work, return: int, release_gil: true, arguments: [node* self, node* other, int microseconds]}
  - {name: visit, cname: node_visit, return: int, arguments: [node* self, Visit visit]}
  - name: fopen
    return: FILE*
    raises: {when: "!result", errno: true}
    arguments: [const char* path, {arg: const char* mode, default: r}]
  - {name: close, cname: fclose, return: int, raises: {when: result != 0, errno: true, message: cannot close}, arguments: [FILE* self]}
  - {name: puts, cname: fputs, return: int, raises: {when: result < 0, errno: true}, arguments: [const char* text, FILE* self]}
  - {name: dup, return: int, raises: {when: result < 0, errno: true, keep_result: true}, arguments: [int fd]}

  - {name: squares, return: {type: "double[arg_n]", free: release}, raises: {when: arg_n == 13}, arguments: [int n]}
  - {name: maybe_squares, cname: squares, return: {type: "void[8 * n]", free: release, nullable: true}, arguments: [int n]}
  - {name: table, return: "const short[rows][2]", arguments: [{arg: int* rows, output: true}]}
  - {name: greeting, return: {type: char*, free: release}, arguments: [const char* name]}

  - {name: apply, return: double, arguments: [Real f, CONSTANT userdata_f, int times]}
  - {name: apply_released, cname: apply, return: double, release_gil: true, arguments: [Real f, CONSTANT userdata_f, int times]}
  - {name: apply_wrongly, cname: apply, return: double, arguments: [Real f, CONSTANT nullptr, int times]}
  - {name: calls_made, return: long}
  - {name: both, return: int, release_gil: true, arguments: [Whole f, {arg: Whole g, default: NULL}]}
  - {name: in_thread, return: int, release_gil: true, arguments: [Whole f]}
  - {name: remember, arguments: [Whole f]}
  - {name: call_remembered, return: int}
  - {name: fill_and_sum, return: double, arguments: [Fill f]}
  - {name: with_struct, return: double, arguments: [Mixed f]}
  - {name: qsort, arguments: ["int x[n]", size_t n, CONSTANT sizeof(int), {arg: Compare compare, pass: "(int (*)(const void*, const void*))arg_compare"}]}
