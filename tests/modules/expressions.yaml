code: |
  constexpr int Width{4};
  constexpr int Height = 2, Depth = 3;
  namespace { enum : int { Count [[maybe_unused]] = 5 }; }
  extern const int Linked;
  const int Linked(6);
  #define Macro 2 + 1
  typedef float T;
  inline int B;
  inline double N(double x) { const int M = 7; return x * M; }
  template <class X> struct K {};
  struct block { char bytes[12]; };
  template <class... A> void nothing(A...) {}
  template <class V> V same(V x) { return x; }
  static double keep_first(double* y, double count) { y[0] = 1; return count; }
  static int apply(int (*f)(int)) { return f ? f(3) : -1; }
  static int twice(int x) { return 2 * x; }
  static int identity(int x) { return x; }
constants: [int BYTES = sizeof(block)]
types: {Whole: {callback: int(int x)}}
defaults: {cname: same}
functions:
  - {name: quotient, return: int, arguments: [{arg: int len, pass: false}, {arg: int inc, pass: false}, {arg: int n, default: arg_len / arg_inc}]}
  - {name: square, return: int, arguments: [{arg: int k, pass: false}, {arg: int n, default: arg_k * arg_k}]}
  - {name: real_square, return: double, arguments: [{arg: int k, pass: false}, {arg: double n, value: k * k / (k - 1)}]}
  - {name: called, return: long, arguments: [{arg: long a, pass: false}, {arg: long b, pass: false}, {arg: long n, value: (a | 0) / identity(b) % 100}]}
  - {name: passed, return: int, arguments: [{arg: int a, pass: arg_a % arg_b}, {arg: int b, pass: false}]}
  - {name: ratio, return: double, arguments: [{arg: double a, pass: arg_a / arg_b}, {arg: int b, pass: false}]}
  - {name: at_least_one, return: double, arguments: [{arg: double a, pass: false}, {arg: double b, value: "max(1.0, a)"}]}
  - {name: next_seed, return: uint64_t, arguments: [{arg: uint64_t seed, pass: false}, {arg: uint64_t n, default: arg_seed + 1}]}
  - {name: sign, return: int, arguments: [{arg: double x, pass: false}, {arg: int n, default: "arg_x < 0 ? -1 : 1"}]}
  - {name: flag, return: int, arguments: [{arg: int on, default: True}]}
  - {name: trimmed, cname: keep_first, return: double, arguments: [{arg: "double y[3]", output: true, trim: result}, double count]}
  - {name: fixed_callback, cname: apply, return: int, arguments: [{arg: Whole f, value: twice}]}
  - {name: no_callback, cname: apply, return: int, arguments: [{arg: Whole f, value: NULL}]}
  - {name: bytes_out, cname: nothing, arguments: ["const char x[BYTES]", {arg: "uint8_t y[2 * BYTES]", output: true}]}
  - {name: width, cname: nothing, arguments: ["const double x[Width]"]}
  - {name: depth, cname: nothing, arguments: ["const double x[Depth]"]}
  - {name: count, cname: nothing, arguments: ["const double x[Count]"]}
  - {name: linked, cname: nothing, arguments: ["const double x[Linked]"]}
  - {name: offset, cname: nothing, arguments: ["const double x[Width + 1]"]}
  - {name: rows, return: int, arguments: [{arg: int rows, value: n}, {arg: "const double x[n * Width]", pass: false}]}
  - {name: made, cname: nothing, arguments: [{arg: "double y[Depth]", output: true}]}
  - {name: capitals, return: long, arguments: [CONSTANT arg_B * 10000 + arg_T * 1000 + arg_N * 100 + arg_M * 10 + arg_K, {arg: "const double x[B][T][N][M][K]", pass: false}]}
