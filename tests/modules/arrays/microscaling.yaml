# float4_e2m1fn and float8_e8m0fnu, for every target.
headers: [cwrap/microscaling.h]
code: |
  using cwrap::float4_e2m1fn;
  using cwrap::float8_e8m0fnu;

  // As a C kernel converts.
  static void widen4(int n, const uint8_t* w, float* y) { for (int i = 0; i < n; i++) y[i] = cwrap_load_float4(w, i); }
  static void widen8(int n, const uint8_t* s, float* y) { for (int i = 0; i < n; i++) y[i] = cwrap_e8m0_to_float(s[i]); }
  static void narrow(int n, const float* x, uint8_t* w, uint8_t* s) {
    for (int i = 0; i < n; i++) {
      cwrap_store_float4(w, i, x[i]);
      s[i] = cwrap_e8m0_from_float(x[i]);
    }
  }

  // As a C++ kernel does.
  static void narrow(int n, const double* x, uint8_t* w, float8_e8m0fnu* s) {
    for (int i = 0; i < n; i++) {
      cwrap_store(w, i, 4, float4_e2m1fn(x[i]).bits);
      s[i] = x[i];
    }
  }
  static float product(float4_e2m1fn w, float8_e8m0fnu s) { return w * s; }
  static float4_e2m1fn halve(float4_e2m1fn w) { return w / 2; }

  template <class T>
  static void same(int n, const T* x, float* y) { for (int i = 0; i < n; i++) y[i] = x[i]; }

functions:
  - {name: widen4, arguments: [int n, "const float4_e2m1fn w[n]", {arg: "float y[n]", output: true}]}
  - {name: widen8, arguments: [int n, "const float8_e8m0fnu s[n]", {arg: "float y[n]", output: true}]}
  - name: widen_rows
    cname: widen4
    before_call: CWRAP_CHECK(!view_w.size || view_w.get(0) != -1.5, "w starts with -1.5");
    batched: true
    arguments: [CONSTANT view_w.size, "const float4_e2m1fn w[...][n]", {arg: "float y[...][n]", output: true}]
  - name: convert4
    cname: widen4
    arguments: [int n, {arg: "const float4_e2m1fn w[n]", convert: true}, {arg: "float y[n]", output: true}]
  - name: copy4
    cname: widen4
    arguments: [int n, {arg: "const float4_e2m1fn w[n]", copy: true}, {arg: "float y[n]", output: true}]
  - name: convert8
    cname: widen8
    arguments: [int n, {arg: "const float8_e8m0fnu s[n]", convert: true}, {arg: "float y[n]", output: true}]
  - name: same
    dtypes: [float16, float32]
    arguments: [int n, {arg: "const real x[n]", convert: true}, {arg: "float y[n]", output: true}]
  - name: narrow
    dtypes: [float32, float64]
    arguments:
      - int n
      - const real x[n]
      - {arg: "float4_e2m1fn w[n]", output: true}
      - {arg: "float8_e8m0fnu s[n]", output: true}
  - {name: product, return: float, arguments: [float4_e2m1fn w, {arg: float8_e8m0fnu s, default: 0.25}]}
  - {name: halve, return: float4_e2m1fn, arguments: [float4_e2m1fn w]}
  - {name: halve_each, cname: halve, vectorize: true, return: float4_e2m1fn, arguments: [{arg: float4_e2m1fn w, default: 3}]}
  - name: widen_each
    cname: widen4
    vectorize: true
    arguments: [int n, "const float4_e2m1fn w[n]", {arg: "float y[n]", output: true}]
