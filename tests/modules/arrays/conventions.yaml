headers: [stdint.h, string.h]
code: |
  #define ROWS 4
  struct Point { double x, y; };
  template <class Index>
  static void gather(int64_t k, const double* x, const Index* at, double* y) { while (k--) y[k] = x[at[k]]; }
  static void spmv(int m, const int* starts, const int* columns, const double* values, const double* x, double* y) {
    for (int i = 0; i < m; i++)
      for (int j = starts[i]; j < starts[i + 1]; j++) y[i] += values[j] * x[columns[j]];
  }
  static double pick(const double* x, int64_t i) { return x[i]; }
  static void nothing(...) {}
  static void twice(int64_t n, double* y) { while (n--) y[n] *= 2; }
  static void accumulate(int64_t n, const double* x, double* y) { while (n--) y[n] += x[n]; }
  static void shift(int64_t n, Point* p) { while (n--) p[n].x += 1; }
  static void copy2(int m, int n, const double* a, int64_t as0, int64_t as1, double* b, int64_t bs0, int64_t bs1) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) b[i * bs0 + j * bs1] += a[i * as0 + j * as1];
  }
  static int misalignment(const void* pointer, int to) { return int(uintptr_t(pointer) % to); }
  static int add_aligned(int n, const float* x, float* y, float* work, int to) {
    while (n--) y[n] = x[n] + 1;
    return misalignment(x, to) + misalignment(y, to) + misalignment(work, to);
  }
  static int mix(int a, double* w, int n, double x, double* v, int* count) {
    for (int i = 0; i < n; i++) w[i] = x, v[i] = a;
    *count = n;
    return -a;
  }
  static double every(int n, const double* x, int step) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += x[i * step];
    return sum;
  }
  static void ramp(int n, double* y) { while (n-- > 0) y[n] = n; }
  static double corner(const double block[][2][3]) { return block[1][1][2]; }
  static void scale_(const int* m, const int* n, const double* alpha, double* a, const int* lda, int* info) {
    for (int j = 0; j < *n; j++)
      for (int i = 0; i < *m; i++) a[i + j * *lda] *= *alpha * (j + 1);
    *info = *m;
  }
  extern "C" int lengths_(const char* flag, const int32_t* logical, const char* name, const char* fixed, size_t flag_length,
                          size_t name_length, size_t fixed_length) {
    bool is_intact = *flag == 'U' && name[0] == 'a' && fixed[0] == 'x';
    return is_intact * int(*logical * 1000 + flag_length * 100 + name_length * 10 + fixed_length);
  }
types:
  Point: {struct: [double x, double y]}
functions:
  # bounds
  - name: gather
    cname: gather<real>
    dtypes: [int32, int64, uint8]
    arguments: [int64_t k, "const double x[n]", {arg: "const real at[k]", bounds: [0, n]}, {arg: "double y[k]", output: true}]
  - name: spmv
    arguments:
      - int m
      - {arg: "const int starts[m + 1]", bounds: [0, stored + 1]}
      - {arg: "const int columns[stored]", bounds: [0, n]}
      - const double values[stored]
      - const double x[n]
      - {arg: "double y[m]", output: true}
  - {name: pick, return: double, arguments: ["const double x[n]", {arg: int64_t i, bounds: [0, n]}]}
  - name: pick_next
    cname: pick
    return: double
    before_call: arg_i += 1;
    arguments: ["const double x[n]", {arg: int64_t i, bounds: [0, n]}]
  - name: pick_each
    cname: pick
    return: double
    vectorize: true
    arguments: [{arg: "const double x[n]", vectorize: false}, {arg: int64_t i, bounds: [0, n]}]
  - name: gather_each
    cname: gather<int>
    vectorize: true
    arguments:
      - int64_t k
      - const double x[n]
      - {arg: "const int at[k]", bounds: [0, n], vectorize: false}
      - {arg: "double y[k]", output: true}
  - name: within
    cname: nothing
    targets: [cpython]
    dtypes: [int8, uint8, int16, uint16, int32, uint32, int64, uint64]
    arguments: [{arg: "const real at[...]", bounds: [low, high], layout: any}, CONSTANT view_at.size, int64_t low, int64_t high]
  - {name: nibbles, cname: nothing, arguments: [int n, {arg: "const int4 at[n]", bounds: [-2, ROWS], convert: true}]}

  # copies
  - {name: twice, arguments: [int64_t n, {arg: "double y[n]", copy: if_needed, output: true}]}
  - name: accumulate
    arguments:
      - int64_t n
      - const double x[n]
      - {arg: "double y[n]", default: zeros, copy: "!arg_overwrite", output: true}
      - {arg: bool overwrite, default: false, pass: false}
  - name: destroy
    cname: twice
    arguments: [int64_t n, {arg: "double y[n]", copy: "!arg_overwrite"}, {arg: bool overwrite, pass: false}]
  - {name: shift, arguments: [int64_t n, {arg: "Point p[n]", copy: if_needed, output: true}]}

  # layouts
  - name: add_any
    cname: copy2
    arguments:
      - int m
      - int n
      - {arg: "const double a[m][n]", layout: any}
      - CONSTANT view_a.stride[0], view_a.stride[1]
      - {arg: "double b[m][n]", layout: any, output: true}
      - CONSTANT view_b.stride[0], view_b.stride[1]
  - name: add_aligned
    return: int
    arguments: &aligned
      - int n
      - {arg: "const float x[n]", align: 64, convert: true}
      - {arg: "float y[n]", align: 64, output: true}
      - {arg: "float work[n]", align: 64, workspace: true}
      - CONSTANT 64
  - {name: add_aligned_rows, cname: add_aligned, return: int, vectorize: true, arguments: *aligned}
  - name: add_paged
    cname: add_aligned
    return: int
    targets: [cpython]
    arguments:
      - int n
      - {arg: "const float x[n]", align: 4096, convert: true}
      - {arg: "float y[n]", align: 4096, output: true}
      - {arg: "float work[n]", align: 4096, workspace: true}
      - CONSTANT 4096
  - name: strictly_aligned
    cname: misalignment
    return: int
    arguments: [{arg: "const float x[4]", align: 32}, CONSTANT 32]
  - {name: every, return: double, arguments: [int n, "const double x[>= 1 + (n - 1) * step]", {arg: int step, bounds: [0, 9]}]}
  - {name: ramp, arguments: [int n, {arg: "double y[>= n]", output: true}]}
  - {name: corner, return: double, arguments: ["const double block[2][2][3]"]}

  # signatures
  - name: mix
    return: int
    signature: (x, /, n, *, a) -> (v, count, w, return)
    arguments:
      - int a
      - {arg: "double w[n]", output: true}
      - {arg: int n, default: 2}
      - double x
      - {arg: "double v[n]", output: true}
      - {arg: int* count, output: true}

  # Fortran
  - name: scale
    convention: fortran
    arguments:
      - int m
      - int n
      - double alpha
      - {arg: "double a[m][n]", copy: true, output: true}
      - {arg: int lda, value: view_a.ld}
      - {arg: int info, output: true}
  - name: lengths
    convention: fortran
    return: int
    arguments: [char flag, bool logical, const char* name, "const char fixed[n]"]
