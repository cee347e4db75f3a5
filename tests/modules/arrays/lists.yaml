headers: [string.h]
code: |
  static void touch(int k, const int64_t* size, double** x) { while (k--) if (size[k]) *x[k] += 1; }
  struct Point { double x, y; };
  enum Sign { MINUS = -1, PLUS = 1 };
  static int letters(int argc, const char* const* argv) { return !argv ? -1 : *argv ? int(strlen(*argv)) + letters(argc - 1, argv + 1) : argc; }
  static int old_letters(int argc, char** argv) { return letters(argc, argv); }
  static void fill(const long long* size, double* y) { for (long long i = 0; i < size[0] * size[1]; i++) y[i] = double(i); }
  static void first_of(const int*, double*) {}
  static double dot(int k, const Sign* signs, const Point* points) { return k ? int(*signs) * points->x + dot(k - 1, signs + 1, points + 1) : 0; }
  template <class T>
  static void step(int k, const int64_t* n, T** p, const T** g, T rate) {
    for (int i = 0; i < k; i++)
      for (int64_t j = 0; j < n[i]; j++) p[i][j] -= rate * g[i][j];
  }
  static void total(int k, int n, const double** x, double* y) {
    for (int i = 0; i < k; i++)
      for (int j = 0; j < n; j++) y[j] += x[i][j];
  }
  static double picks(int k, const double** x, const int* steps, const int* at) { return k ? (*x)[*at * *steps] + picks(k - 1, x + 1, steps + 1, at + 1) : 0; }
  static int64_t joined(int k, const char** parts, const size_t* sizes) { return k ? *sizes * (*parts)[0] + joined(k - 1, parts + 1, sizes + 1) : 0; }
types:
  Point: {struct: [double x, double y]}
  Sign: {enum: {minus: MINUS, plus: PLUS}}
functions:
  - {name: letters, return: int, arguments: [int argc, {arg: const char* argv, list: argc, default: NULL}]}
  - {name: old_letters, return: int, cast_const: true, arguments: [int argc, {arg: const char* argv, list: argc}]}
  - name: fill
    arguments: [{arg: int64_t size, list: 2, bounds: [0, 100]}, {arg: "double y[size[0]][size[1]]", output: true}]
  - {name: first_of, arguments: [{arg: int size, list: k}, {arg: "double y[size[0]]", output: true}]}
  - {name: dot, return: double, arguments: [int k, {arg: Sign signs, list: k}, {arg: Point points, list: k}]}
  - name: step
    cname: step<real>
    dtypes: [float32, float64]
    arguments: [int k, {arg: int64_t n, list: k}, {arg: "real p[n]", list: k}, {arg: "const real g[n]", list: k}, real rate]
  - name: step_any_rank
    cname: step<double>
    arguments:
      - int k
      - {arg: int64_t n, list: k, value: view_p.size}
      - {arg: "double p[...]", list: k}
      - {arg: "const double g[...]", list: k}
      - double rate
  - name: total
    arguments: [int k, int n, {arg: "const double x[n]", list: k, convert: true}, {arg: "double y[n]", output: true}]
  - name: picks
    return: double
    arguments:
      - int k
      - {arg: int n, list: k, pass: false}
      - {arg: "const double x[n]", list: k, layout: any}
      - {arg: int steps, list: k, value: "view_x.stride[0]"}
      - {arg: int at, list: k, bounds: [0, n]}
  - {name: joined, return: int64_t, arguments: [int k, {arg: "const char parts[size]", list: k}, {arg: size_t size, list: k}]}
  - name: touch
    arguments: [int k, {arg: int64_t size, list: k, value: view_x.size}, {arg: "double x[...]", list: k, layout: any}]
