headers: [ignore.h]
defaults: {cname: ignore}
functions:
  - {name: to_float64, arguments: [{arg: "const float64 a[...]", convert: true}, &size CONSTANT view_a.size]}
  - {name: to_fortran, arguments: [{arg: "const float64 a[...]", convert: true, layout: F}, *size]}
  - {name: to_float32, arguments: [{arg: "const float32 a[...]", convert: true}, *size]}
  - {name: to_complex128, arguments: [{arg: "const complex128 a[...]", convert: true}, *size]}
  - {name: to_int32, arguments: [{arg: "const int32 a[...]", convert: true}, *size]}
  - {name: to_int64, arguments: [{arg: "const int64 a[...]", convert: true}, *size]}
  - name: bounded
    dtypes: [int64, int32, uint8]
    arguments: [{arg: "const real a[...]", bounds: [0, 100]}, *size]
