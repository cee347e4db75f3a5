headers: [c99.h]
sources: [c99.c]
code: |
  template <class T> static T same(T x) { return x; }
  static void nothing(...) {}
  static int bound(int n) { return n + 1; }
  typedef int small_t;
  typedef int signed_flags;
  struct Bits { unsigned low : 3; };
  static void bump(Bits* bits) { bits->low++; }
  struct Box {};
  static Box* box_new() { return new Box; }
  static void box_free(Box* box) { delete box; }
  static Box* box_replace(Box* box) { delete box; return new Box; }
  static int shared_context(int (*f)(void*), int (*g)(void*), void* data) { return 10 * f(data) + g(data); }
types:
  small_t: {via: int64_t}
  signed_flags: {enum: {low: 1, high: INT32_MIN}, flags: true, python_name: Flags}
  Bits: {struct: [unsigned low]}
  Box*: {handle: Box, free: box_free}
  Thunk: {callback: int(void* data), userdata: data}
functions:
  - {name: is_positive, return: bool, arguments: [int x]}
  - name: twice
    return: complex128
    raises: {when: arg_z.real() < 0, message: "bad {arg_z}"}
    arguments: [complex128 z]
  - {name: last, return: double, arguments: [int rows, "const double a[rows][3]"]}
  - {name: unsigned_text, return: const char*}
  - {name: capitals, cname: nothing, arguments: [{arg: "const double a[ROWS][WIDTH]", any_length: true}, "const double b[N]", {arg: "double c[ROWS]", output: true}]}
  - {name: bounded, cname: nothing, arguments: [int64_t n, {arg: "bool y[bound(n)]", output: true}]}
  - {name: mask, cname: same, return: uint64_t, arguments: [{arg: uint64_t seed, pass: false}, {arg: uint64_t k, value: seed ^ 1}]}
  - {name: small, cname: same, return: int, arguments: [small_t x]}
  - {name: flags, cname: same, return: signed_flags, arguments: [signed_flags x]}
  - {name: flags_value, cname: same, return: int, arguments: [signed_flags x]}
  - {name: bump, return: argument 0, arguments: [Bits* bits]}
  - {name: box_new, constructor: true, return: Box*}
  - {name: free, cname: "::box_free", arguments: [Box* box]}
  - {name: replace, cname: box_replace, return: Box*, arguments: [{arg: Box* self, consumes: true}]}
  - {name: hold, cname: nothing, arguments: [Box* self, {arg: "const void data[n]", any_length: true, keep_alive: true, pass: arg_data}]}
  - {name: shared_context, return: int, arguments: [Thunk f, Thunk g, CONSTANT userdata_f]}
  - name: pair
    cname: nothing
    dtypes: [float32, float64]
    arguments: [{arg: "real a[1]", output: true}, {arg: "real b[1]", output: true}]
  - {name: locals, cname: same, return: int, before_call: int t = 1;, after_call: int t = 2; result += t;, arguments: [CONSTANT t]}
