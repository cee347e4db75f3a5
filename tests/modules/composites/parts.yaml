# Types whose value is one Python object that holds several arguments.
headers: [parts.h]
plugins: [parts_plugin.py:Samples]
types:
  Csc:
    instance_of: [scipy.sparse.csc_array, scipy.sparse.csc_matrix]
    struct:
      - {arg: int m, from: "shape[0]"}
      - {arg: int n, from: "shape[1]"}
      - {arg: "const double x[nnz]", from: data}
      - {arg: "const int i[nnz]", from: indices, bounds: [0, m], convert: true}
      - {arg: "const int p[n + 1]", from: indptr, bounds: [0, nnz + 1], convert: true}
  Vector: {struct: [size_t size, "double data[size]"]}
  Size: {struct: [int width, int height]}
  Norm: {enum: {sum: SUM, first: FIRST}}
  Options: {struct: [{arg: int level, default: 7}]}
  Problem:
    init: problem_defaults
    struct:
      - Vector weights
      - double origin[2]
      - char label[4]
      - {arg: const Csc* matrix, default: NULL}
      - double scale
      - Norm norm
      - {arg: int sign, if_true: -1, if_false: 1, default: false, from: negative}
      - {arg: int version, value: 7}
  Sparse:
    parts:
      - int count
      - "const real values[count]"
      - {arg: "const int64_t indices[count]", bounds: [0, length], convert: true}
      - {arg: int64_t length, pass: false}
  Keeper*: {handle: Keeper, free: keeper_free}
functions:
  - {name: times, arguments: [const Csc* a, "const double v[a.n]", {arg: "double y[a.m]", output: true}]}
  - {name: rows_or_minus_one, return: int, arguments: [{arg: const Csc* a, default: NULL}]}
  - name: cells
    cname: same
    return: int64_t
    arguments: [{arg: const Csc* a, pass: false}, {arg: int64_t count, value: a.m * a.n + a.nnz}]
  - name: row
    cname: same
    return: int64_t
    arguments: [{arg: const Csc* a, pass: false}, {arg: int64_t i, default: a.m - 1, bounds: [0, a.m]}]
  - name: ramp
    arguments: [{arg: const Csc* a, pass: false}, CONSTANT view_y.size, {arg: "double y[entries_of(a)]", output: true}]
  - name: times_hooked
    cname: times
    before_call: |
      CWRAP_CHECK(arg_a.m > 1 && view_a_x.size, "too small");
      arg_a.n += arg_more;
    arguments: [const Csc* a, "const double v[a.n]", {arg: "double y[a.m]", output: true}, {arg: int more, pass: false}]
  - {name: area, return: int, arguments: [Size size]}
  - {name: twice, arguments: [Vector* v]}
  - {name: add, arguments: [Vector x, Vector y], before_call: "CWRAP_CHECK(arg_x.size == arg_y.size, \"unequal\");"}
  - {name: evaluate, return: double, arguments: [const Problem* p]}
  - name: sparse_dot
    dtypes: [float32, float64]
    return: double
    before_call: CWRAP_CHECK(arg_s.count < 5, "too many");
    arguments: [Sparse s, "const real dense[s.length]"]
  - {name: weighted, return: double, arguments: [Samples s]}
  - name: scaled_rows
    cname: "[](const Csc* a, double x) { return a->m * x; }"
    vectorize: true
    return: double
    arguments: [const Csc* a, double x]
  - {name: keeper_new, constructor: true, return: Keeper*, arguments: [{arg: Vector v, keep_alive: true}]}
  - {name: first, cname: keeper_first, return: double, arguments: [Keeper* self]}
  - {name: level_of, return: int, arguments: [Options options]}
