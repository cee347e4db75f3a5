code: |
  enum Phase { SOLID = 1, LIQUID = 2 };
  struct Point { float x, y; };
  struct Sample {
    char name[6];
    Phase phase;
    Point corners[2];
    bool is_valid;
    double _Complex gain;
    int16_t counts[2][3];
    uint8_t last;
  };
  struct __attribute__((packed)) Block { uint8_t shift; float scale; int8_t weights[4]; };
  struct Partly { char shown; char hidden; double dtype; };
  struct Bits { unsigned low : 3; double value; };
  struct alignas(64) Wide { float lanes[16]; };
  struct Fixed { int a; const int b; };
  inline Fixed fixed(int a) { return {a, 2}; }
  static void spread(int n, const Wide* from, Wide* to) { while (n--) to[n] = from[n]; }
  struct Particle { double mass, charge; };
  struct Pair { Particle both[2]; };
  struct Key { char tag[4]; uint8_t bits[2]; };
  inline void charged(int n, Particle* all) { while (n--) all[n] = {1, n + 0.5}; }
  inline double charges(int n, const Particle* all) { return n ? all->charge + charges(n - 1, all + 1) : 0; }
  inline Pair paired(double charge) { return {{{1, 0}, {1, charge}}}; }
  struct Text { const char* text; };
  struct Owned { char* text; bool flags[2]; };
  struct Flags { bool set[2]; };
  inline Owned owned(Flags flags) { return {nullptr, {flags.set[1], flags.set[0]}}; }
  template <class T> static T same(T value) { return value; }
  static double sum_x(int n, const Point* points, int64_t step) { return n ? points->x + sum_x(n - 1, points + step, step) : 0; }
  static void shift(int n, Point* points) { while (n--) points[n].x += 1; }
  static int count_total(int n, const Sample* samples) { return n ? samples->counts[1][2] + count_total(n - 1, samples + 1) : 0; }
  static void fill(int n, Sample* samples) {
    Sample dirty;
    memset(&dirty, 1, sizeof dirty);
    while (n--) memcpy(samples + n, &dirty, sizeof dirty);
  }
  static void dequantise(int m, int n, const Block* blocks, float* y) {
    for (int i = 0; i < m * n * 4; i++) y[i] = blocks[i / 4].scale * blocks[i / 4].weights[i % 4];
  }
  inline int hide(int n, Partly* items, Partly* work) {
    for (int i = 0; i < n; i++) items[i].hidden = char(7 + work[i].hidden);
    return n / 2;
  }
  static float corner(Point grid[2][2]) { return grid[1][1].y; }
  static int first(char* text, double* x) { return *text + int(*x); }
types:
  Phase: {enum: {solid: SOLID, liquid: LIQUID}}
  Point: {struct: [float x, float y]}
  Sample:
    struct: ["char name[6]", Phase phase, "Point corners[2]", bool is_valid, complex128 gain, "int16_t counts[2][3]", uint8_t last]
  Block: {struct: [uint8_t shift, float scale, "int8_t weights[4]"]}
  Partly: {struct: [char shown, double dtype]}
  Bits: {struct: [unsigned low, double value]}
  Particle: {struct: [double mass]}
  Pair: {struct: ["Particle both[2]"]}
  Key: {struct: ["uint8_t tag[4]", "uint8_t bits[2]"]}
  Owned: {struct: [char* text, "bool flags[2]"]}
  Flags: {struct: ["bool set[2]"]}
  Text: {struct: [const char* text]}
  Wide: {struct: ["float lanes[16]"]}
  Fixed: {struct: [int a, int b]}
  Absent: {struct: [int nothing]}
functions:
  - {name: same, return: Sample, targets: [cpython], arguments: [Sample sample]}
  - {name: same_bits, cname: same, return: Bits, targets: [cpython], arguments: [Bits bits]}
  - {name: same_text, cname: same, return: Text, targets: [cpython], arguments: [Text text]}
  - {name: owned, return: Owned, targets: [cpython], arguments: [Flags flags]}
  - {name: same_key, cname: same, return: Key, targets: [cpython], arguments: [Key key]}
  - {name: charged, targets: [cpython], arguments: [int n, {arg: "Particle all[n]", output: true}]}
  - {name: charges, return: double, targets: [cpython], arguments: [int n, {arg: "const Particle all[n]", convert: true}]}
  - {name: paired, vectorize: true, return: Pair, targets: [cpython], arguments: [double charge]}
  - {name: second_charge, cname: same, return: double, targets: [cpython], arguments: [{arg: const Pair* pair, pass: "arg_pair.both[1].charge"}]}
  - {name: phase_of, cname: same, vectorize: true, return: Phase, targets: [cpython], arguments: [{arg: Sample sample, pass: arg_sample.phase}]}
  - {name: count_grid, cname: same, return: int, targets: [cpython], arguments: [CONSTANT view_grid.size, {arg: "const Sample grid[m][n]", layout: any, pass: false}]}
  - name: count_first
    cname: count_total
    return: int
    targets: [cpython]
    arguments: [CONSTANT 1, {arg: "const Sample groups[1]", list: 2, pass: "arg_groups[0]"}]
  - {name: sum_x, return: double, arguments: [int n, {arg: "const Point points[n]", layout: strided}, "CONSTANT view_points.stride[0]"]}
  - {name: shift, arguments: [int n, "Point points[n]"]}
  - {name: shifted, cname: shift, arguments: [int n, {arg: "Point points[n]", copy: true, output: true}]}
  - {name: count_total, return: int, arguments: [int n, "const Sample samples[n]"]}
  - {name: lenient, cname: count_total, return: int, arguments: [int n, {arg: "const Sample samples[n]", convert: true}]}
  - {name: fill, arguments: [int n, {arg: "Sample samples[n]", output: true, uninitialized: true}]}
  - {name: dequantise, arguments: [int m, int n, "const Block blocks[m][n]", {arg: "float y[m][4 * n]", output: true}]}
  - name: hide
    targets: [cpython]
    return: int
    arguments: [int n, {arg: "Partly items[n]", output: true, trim: result}, {arg: "Partly work[n]", workspace: true}]
  - {name: spread, arguments: [int n, {arg: "const Wide from[n]", convert: true}, {arg: "Wide to[n]", output: true}]}
  - {name: fixed, vectorize: true, return: Fixed, targets: [cpython], arguments: [int a]}
  - {name: corner, cast_const: true, return: float, arguments: ["const Point grid[2][2]"]}
  - {name: first, cast_const: true, return: int, arguments: [const char* text, "const double x[1]"]}
  - name: which
    cname: same
    return: int
    targets: [cpython]
    options:
      - arguments: [CONSTANT view_a.size, {arg: "const Point a[n]", convert: true, pass: false}]
      - arguments: [CONSTANT -view_a.size, {arg: "const Block a[n]", convert: true, pass: false}]
