headers: [c_meaning.h, c_with_branches.h, cpp_meaning.h, cpp_methods.h]
sources: [{file: wide.cpp, args: [-DLANES=16]}, narrow.cpp]
code: |
  static double in_code(float x) { return exp(x); }
  int wide(), narrow();
  #ifdef LANES
  #error the flags of a source have reached the wrappers
  #endif
functions:
  - {name: big, return: double, vectorize: true, arguments: [float x]}
  - {name: big_macro, return: double, vectorize: true, arguments: [float x]}
  - {name: mixed, return: double, arguments: [float x]}
  - {name: bracketed, return: double, arguments: [float x]}
  - {name: bracketed_macro, return: double, vectorize: true, arguments: [float x]}
  - {name: handed_on, return: double, arguments: [float x]}
  - {name: beside_branches, return: double, arguments: [float x]}
  - {name: is_cpp, return: int}
  - {name: in_code, return: double, arguments: [float x]}
  - {name: in_cpp_header, return: double, arguments: [float x]}
  - {name: in_a_method, return: double, arguments: [float x]}
  - {name: in_hook, cname: big_macro, return: double, after_call: result = exp(arg_x);, arguments: [float x]}
  - {name: wide, return: int}
  - {name: narrow, return: int}
