code: |
  constexpr int Width{4};
  [[maybe_unused]] constexpr int Height = 2, Depth = 3;
  namespace { enum : int { Count [[maybe_unused]] = 5 }; }
  extern const int Linked;
  const int Linked(6);
  #define Macro 2 + 1
  typedef float T;
  typedef double tolerance;
  inline int B;
  inline double N(double x) { const int M = 7; return x * M; }
  template <class X> struct K {};
  static const long SIZE = 8;
  static const double TOL = 1e-3;
  template <int N> struct Pad { static const int value = N; };
  template <int A, int Z> constexpr int sum_of = A + Z;
  struct Limits { static const int most = 8; };
  template <class X> struct alignas(16) V final {};
  static const bool Flag{true};
  enum Big : long { big = 1l << 40 };
  static Big biggest() { return big; }
  static short shortened(short x) { return x; }
  static long second(int, long y, int = 0) { return y; }
  #define index(i) ((i) * 4)
  struct block { char bytes[12]; };
  template <class... A> void nothing(A...) {}
  template <class X> X same(X x) { return x; }
  static double keep_first(double* y, double count) { y[0] = 1; return count; }
  static int apply(int (*f)(int)) { return f ? f(3) : -1; }
  static int twice(int x) { return 2 * x; }
  static int identity(int x) { return x; }
constants: [int BYTES = sizeof(block), int SIZE = 16, tolerance TOL = 1e-3]
types: {tolerance: {via: double}, Whole: {callback: int(int x)}}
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
  - {name: last_seed, return: uint64_t, arguments: [{arg: uint64_t seed, pass: false}, {arg: uint64_t n, default: arg_seed - 1}]}
  - {name: bare_default, return: size_t, arguments: [{arg: "const double x[n]", pass: false}, {arg: size_t at, default: n - 1}]}
  - {name: own_default, return: int, arguments: [{arg: int Depth, default: Depth}]}
  - {name: top_bit, return: int, arguments: [{arg: int n, default: 1 << 31}]}
  - {name: own_names, return: double, arguments: [{arg: double x, value: TOL + SIZE}]}
  - {name: padded, return: int, arguments: [{arg: int a, pass: false}, {arg: int n, value: "Pad<SIZE/2>::value * a"}]}
  - {name: share, return: int, arguments: [{arg: int a, pass: false}, {arg: int n, value: "Limits::most / a"}]}
  - {name: biggest, cname: biggest, return: int}
  - {name: shortened, cname: shortened, return: short, arguments: [{arg: int a, pass: arg_a / arg_b}, {arg: int b, pass: false}]}
  - {name: second, cname: second, return: long, arguments: ["CONSTANT sum_of<1,2>", long y]}
  - {name: index, cname: index, return: int, arguments: [int i]}
  - {name: no_constants, return: long, arguments: [CONSTANT arg_V * 10 + arg_Flag, {arg: "const double x[V][Flag]", pass: false}]}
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
