headers: [errno.h, unistd.h, atomic]
code: |
  template <class T> int width(T) { return sizeof(T); }
  template <class T> double sum(int64_t n, const T* x) { double s = 0; while (n--) s += x[n]; return s; }
  template <class T> void scale(int64_t n, const T* x, T* y) { while (n--) y[n] = 2 * x[n]; }
  static int refuse(int code) { errno = ENOENT; return code; }
  static void add(int n, const float* a, const float* b, float* y) { while (n--) y[n] = a[n] + b[n]; }
  template <class T> int code_of(T) { return 2 * sizeof(T) + std::is_integral_v<T>; }
  static void nothing(size_t, float*) {}
  static std::atomic<int> inside;
  static int company(const float*) { int seen = ++inside; usleep(2000); --inside; return seen; }
  static std::atomic<int> gate;  // linger waits for lingering(1), which says whether anybody does
  static int linger(const float* x) { if (*x) for (gate = 1; gate == 1;) usleep(200); return 0; }
  static int lingering(const float* x) { return *x ? gate.exchange(0) : gate.load(); }
  struct block { char bytes[3]; };
exceptions: {Refusal: LookupError}
constants: [int BYTES = sizeof(block)]
functions:
  - {name: width, dtypes: [float64, float32], return: int, arguments: [real a]}
  - name: kind
    cname: width
    return: int
    options: [{arguments: [float x]}, {arguments: [long x]}]
  - {name: floats, cname: sum, return: double, arguments: [CONSTANT view_x.size, {arg: "const float x[...]", convert: true}]}
  - {name: ints, cname: sum<int>, return: double, arguments: [int n, {arg: "const int x[n]", convert: true}]}
  - {name: byte_count, cname: int, return: int, arguments: [int n, {arg: "const void x[n]", pass: false}]}
  - name: item_width
    cname: width
    dtypes: [int8, float32, int32]
    return: int
    arguments: [{arg: "const real x[2]", convert: true, pass: "*arg_x"}]
  - name: refuse
    return: int
    before_call: CWRAP_CHECK(arg_code != 1, "one");
    raises: [{when: result == 2, type: Refusal}, {when: result == 3, errno: true}, {when: result == 4, type: decimal.Overflow}]
    arguments: [int code, {arg: bool flag, default: false, pass: false}]
    after_call: (void)arg_flag;
  - {name: company, stateful: false, return: int, release_gil: false, arguments: ["const float x[1]"]}
  - {name: company_if, cname: company, return: int, release_gil: "*arg_x > 0", arguments: ["const float x[1]"]}
  - {name: company_by_default, cname: company, return: int, arguments: ["const float x[1]"]}
  - {name: linger, return: int, arguments: ["const float x[1]"]}
  - {name: lingering, return: int, release_gil: true, arguments: ["const float x[1]"]}
  - name: picked
    cname: code_of
    dtypes: [int16, int64, float32, float64, complex128]
    return: int
    arguments: [{arg: "const real x[1]", convert: true, pass: "*arg_x"}, {arg: real a, pass: false}]
    before_call: (void)arg_a;
  - {name: halved, cname: nothing, arguments: [size_t k, {arg: "float y[k / 2 + 1]", output: true}]}
  - name: tiled
    cname: nothing
    arguments: [size_t n, {arg: "const float x[n]", pass: false}, {arg: int tile, pass: false}, {arg: "float y[2 + ceil_div(n, tile)]", output: true}]
  - {name: narrowed, cname: refuse, return: int, arguments: [{arg: long code, pass: arg_code}]}
  - {name: add, arguments: [int n, "const float a[n]", "const float b[n]", {arg: "float y[n]", output: true}]}
  - {name: block, cname: scale<float>, arguments: [CONSTANT 3, "const float x[BYTES]", {arg: "float y[BYTES]", output: true}]}
  - name: scale
    cname: scale<float>
    backward: scale_backward
    arguments: [CONSTANT view_x.size, "const float x[...]", {arg: "float y[...]", output: true}]
  - name: scale_backward
    cname: scale<float>
    arguments: [CONSTANT view_grad_y.size, "const float grad_y[...]", {arg: "float grad_x[...]", output: true}]
