headers: [arrays.h]
defaults: {cname: digits, return: long}
functions:
  - name: address
    cname: address_of
    return: uintptr_t
    dtypes: &all [bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64, complex64, complex128]
    arguments: [{arg: "const real x[...]", any_length: true}]
  - name: duplicate
    cname: copy<real>
    return: void
    dtypes: *all
    arguments: [CONSTANT view_x.size, "const real x[...]", {arg: "real y[...]", output: true}]
  - name: cast
    cname: copy<real>
    return: void
    dtypes: *all
    arguments: [CONSTANT view_x.size, {arg: "const real x[...]", convert: true}, {arg: "real y[...]", output: true}, {arg: "const real like[1]", pass: false}]
    before_call: (void)arg_like;
  - name: real_parts
    cname: real_parts
    return: void
    dtypes: [complex64, complex128]
    arguments: [int n, "const real x[n]", {arg: "real_part y[n]", output: true}]
  - name: item_size
    dtypes: [float32, float64]
    arguments: [{arg: "const real x[n]", any_length: true, convert: true, pass: sizeof *arg_x}]
  - {name: iota, cname: iota, return: void, arguments: [int n, "float x[n]"]}
  - {name: iota_hooked, cname: iota, return: void, before_call: arg_n += arg_change;, arguments: [int n, "float x[n]", {arg: int change, pass: false}]}
  - name: range
    cname: iota
    return: void
    dtypes: [float64, int32]
    before_call: CWRAP_CHECK(arg_n != 13, "unlucky");
    arguments: [int64_t n, {arg: "real y[n]", output: true}]
  - {name: vector, cname: address_of, return: uintptr_t, arguments: [{arg: "const double x[n]", any_length: true}]}
  - {name: converted, cname: address_of, return: uintptr_t, arguments: [{arg: "const double x[n]", any_length: true, convert: true}]}
  - {name: byte_count, arguments: [size_t n, {arg: "const void data[n]", pass: false}]}
  - {name: tiny, arguments: [int8_t n, {arg: "const double x[n]", pass: "!arg_x"}]}
  - {name: pair, cname: nothing, return: void, arguments: [{arg: "const double x[n]", any_length: true, convert: true}, "double y[n]"]}

  - {name: as_C, cname: gather, return: void, arguments: [{arg: "const double a[m][n]", pass: view_a}, {arg: "double y[m][n]", output: true}, &ld {arg: long* ld, output: true, value: view_a.ld, pass: false}]}
  - {name: as_F, cname: gather, return: void, arguments: [{arg: "const double a[m][n]", pass: view_a, layout: F}, {arg: "double y[m][n]", output: true}, *ld]}
  - {name: as_C_padded, cname: gather, return: void, arguments: [{arg: "const double a[m][n]", pass: view_a, layout: C_padded}, {arg: "double y[m][n]", output: true}, *ld]}
  - {name: as_F_padded, cname: gather, return: void, arguments: [{arg: "const double a[m][n]", pass: view_a, layout: F_padded}, {arg: "double y[m][n]", output: true}, *ld]}
  - {name: as_strided, cname: gather, return: void, arguments: [{arg: "const double a[m][n]", pass: view_a, layout: strided}, {arg: "double y[m][n]", output: true}, *ld]}
  - {name: get_strided, cname: double, return: double, arguments: [{arg: "const double a[...]", pass: view_a.get(arg_i), layout: strided}, {arg: int i, pass: false}]}
  - {name: get_F_padded, cname: double, return: double, arguments: [{arg: "const double a[...]", pass: view_a.get(arg_i), layout: F_padded}, {arg: int i, pass: false}]}
  - {name: converted_F, cname: gather, return: void, arguments: [{arg: "const double a[m][n]", pass: view_a, layout: F, convert: true}, {arg: "double y[m][n]", output: true}]}
  - {name: fortran_output, cname: iota, return: void, arguments: [CONSTANT view_y.size, {arg: int m, pass: false}, {arg: int n, pass: false}, {arg: "double y[m][n]", output: true, layout: F}]}
  - {name: disjoint, cname: nothing, return: void, arguments: [{arg: "double a[m][n]", any_length: true, layout: strided}, {arg: "const float b[p][q]", any_length: true, layout: strided}]}
  - {name: aliased, cname: copy, return: void, may_alias: true, arguments: [int n, "const double x[n]", {arg: "double y[n]", output: true}]}
  - {name: private, cname: iota, return: void, arguments: [int n, {arg: "double x[n]", copy: true}]}
  - {name: incremented, cname: iota, return: void, arguments: [CONSTANT view_a.size, {arg: "double a[m][n]", copy: true, output: true, layout: F}]}
  - {name: two_outputs, cname: nothing, return: void, arguments: [int n, {arg: "double a[n]", output: true}, {arg: "int32_t b[n][2]", output: true}]}
  - {name: seeded, cname: iota, return: void, before_call: "arg_y[0] = 10;", arguments: [CONSTANT 2, {arg: "double y[2]", output: true}]}
  - {name: scratch, cname: sum_scratch, return: double, arguments: [CONSTANT view_w.size, {arg: int64_t m, pass: false}, {arg: int64_t n, pass: false}, {arg: "double w[m][n]", workspace: true}]}
  - {name: positives, cname: positives, return: size_t, arguments: [int n, "const double x[n]", {arg: "double y[n]", output: true, trim: result}]}
  - {name: overlong, return: size_t, arguments: [long length, {arg: "double y[3]", output: true, trim: result, pass: false}]}
  - name: letters
    cname: letters
    return: void
    arguments: [size_t n, "const void text[n]", {arg: "void kept[n]", output: true, trim: length}, {arg: size_t* length, output: true}]

  - {name: indptr, arguments: [int m, {arg: "const int64_t indptr[m + 1]", pass: false}]}
  - {name: interleaved, arguments: [int n, int pad, {arg: "const double x[2 * n]", pass: false}, {arg: "const double y[n + pad]", pass: false}]}
  - {name: blocks, arguments: [CONSTANT arg_count, int width, {arg: "const double x[count * width]", pass: false}, {arg: "const double y[BLOCK]", pass: false}]}
  - {name: optional, arguments: [int n, {arg: "const double w[n]", nullable: true, pass: "!!arg_w"}, {arg: "const double x[n]", default: NULL, pass: "!!arg_x"}]}
  - name: shaped
    cname: nothing
    return: void
    arguments:
      - int64_t a
      - int64_t b
      - {arg: "bool y[a / b + 1][min(a, b, 9)][bound(a % 5)][a > b ? 1 : 2]", output: true}
  - {name: product, cname: nothing, return: void, arguments: [int64_t a, uint64_t b, {arg: "double y[a * b]", output: true}]}
  - {name: batches, arguments: [CONSTANT view_x.batch, CONSTANT view_x.ndim, int n, {arg: "const double x[...][n]", pass: false}, {arg: "const double y[...]", pass: false}]}
  - {name: axis, arguments: [{arg: "const double x[...]", pass: false}, {arg: int axis, wrap_dim: x}, {arg: int new, wrap_dim: x+1, default: -1}]}
  - {name: spellings, cname: spellings, return: double, arguments: ["const int64_t a[1]", "const complex128 b[1]", "const complex128 c[1]", "const void d[1]"]}
