headers: [cwrap/subbyte.h]
code: |
  template <class View> static void widen(const View& w, int16_t* y) { for (int64_t i = 0; i < w.size; i++) y[i] = w.get(i); }
  template <class View> static void narrow(const int16_t* x, const View& w) {
    for (int64_t i = w.size; i-- > 0;) cwrap_store(w.data, i, w.element.bits, x[i]);
  }
  static long same(long x) { return x; }
functions:
  - {name: widen_int1, cname: widen, arguments: [{arg: "const int1 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_int2, cname: widen, arguments: [{arg: "const int2 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_int3, cname: widen, arguments: [{arg: "const int3 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_int4, cname: widen, arguments: [{arg: "const int4 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_int5, cname: widen, arguments: [{arg: "const int5 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_int6, cname: widen, arguments: [{arg: "const int6 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_int7, cname: widen, arguments: [{arg: "const int7 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_uint1, cname: widen, arguments: [{arg: "const uint1 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_uint2, cname: widen, arguments: [{arg: "const uint2 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_uint3, cname: widen, arguments: [{arg: "const uint3 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_uint4, cname: widen, arguments: [{arg: "const uint4 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_uint5, cname: widen, arguments: [{arg: "const uint5 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_uint6, cname: widen, arguments: [{arg: "const uint6 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: widen_uint7, cname: widen, arguments: [{arg: "const uint7 w[...][n]", convert: true, pass: view_w}, {arg: "const bool like[n]", pass: false}, {arg: "int16_t y[...][n]", output: true}]}
  - {name: narrow_int1, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "int1 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_int2, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "int2 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_int3, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "int3 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_int4, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "int4 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_int5, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "int5 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_int6, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "int6 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_int7, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "int7 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_uint1, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "uint1 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_uint2, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "uint2 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_uint3, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "uint3 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_uint4, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "uint4 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_uint5, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "uint5 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_uint6, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "uint6 w[...][n]", output: true, pass: view_w}]}
  - {name: narrow_uint7, cname: narrow, arguments: ["const int16_t x[...][n]", {arg: "uint7 w[...][n]", output: true, pass: view_w}]}
  - {name: address, cname: same, return: long, arguments: [{arg: "const int4 w[m][n]", any_length: true, pass: long(arg_w)}]}
  - {name: count, cname: same, return: long, arguments: [int n, {arg: "const uint3 w[n]", pass: false}]}
