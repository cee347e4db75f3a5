# Beside routines.f90, whose symbols the test gives a prefix for each way in which it is compiled.
link_args: [-lgfortran]
libraries: [routines]
library_dirs: [.]
defaults: {convention: fortran}
functions:
  - name: weigh
    arguments:
      - {arg: int m, value: "view_b.shape[0]"}
      - {arg: int n, value: view_b.size / arg_m}
      - {arg: "double b[...]", copy: true, output: true}
  - name: join
    arguments:
      - int n
      - {arg: const char* names, list: n}
      - const char* separator
      - {arg: "char line[16]", output: true}
      - {arg: int width, output: true}
  - name: tally
    return: int
    arguments: [int n, {arg: char letters, list: n}, {arg: "const char word[>= 1]", pass: arg_word + 1}]
  - {name: affine, arguments: &affine [CONSTANT -3, int x, {arg: int b, pass: '&arg_b'}, bool negate, {arg: int y, output: true}]}
  - {name: affine_8, cname: wide_affine_, arguments: *affine}
  - {name: affine_8_each, cname: wide_affine_, vectorize: true, arguments: *affine}
  - name: halve
    arguments: &halve [{arg: int start, pass: false}, {arg: int n, output: true, value: arg_start}, CONSTANT nullptr]
  - {name: halve_8, cname: wide_halve_, arguments: *halve}
  - {name: advance, arguments: &advance [{arg: int n, output: true}, int by]}
  - {name: advance_8, cname: wide_advance_, arguments: *advance}
  - {name: halve_hooked_8, cname: wide_halve_, before_call: arg_n = -6;, arguments: [{arg: int n, output: true}, CONSTANT nullptr]}
  - name: inner
    return: complex128
    arguments: &inner [int n, "const complex128 x[n]", "const complex128 y[n]", const char* mode]
  - {name: inner_intel, cname: f2c_inner_, convention: intel_fortran, return: complex128, arguments: *inner}
  - {name: inner_f2c, cname: f2c_inner_, convention: f2c, return: complex128, arguments: *inner}
  - {name: f2c_turn, convention: f2c, return: complex64, arguments: [complex64 z]}
  - {name: f2c_half, convention: f2c, return: float, arguments: [float x]}
  - {name: half, convention: intel_fortran, return: float, arguments: [float x]}
  - {name: quit, arguments: [bool really]}
