headers: [everywhere.h]
sources: [everywhere.c]
libraries: [m]
types:
  ticks: long
  Level: {enum: {low: LOW, high: HIGH}}
  Item: {struct: [char letter, long count, double weight]}
  Counter*: {handle: Counter, free: counter_end, fields: [const long total]}
  Map: {callback: "double(double x, void* context)", userdata: context}
  Listener: {callback: "void(long total, void* context)", userdata: context}
functions:
  - {name: echo_long, return: long, arguments: [long x]}
  - {name: echo_unsigned, return: unsigned long, arguments: [unsigned long x]}
  - {name: echo_ticks, return: ticks, arguments: [ticks x]}
  - {name: next_letter, return: char, arguments: [char c]}
  - {name: flip, return: Level, arguments: [Level level]}
  - {name: sum_longs, return: long, arguments: [int n, "const long x[n]"]}
  - {name: dot, return: double, arguments: [size_t n, {arg: "const double x[n]", convert: true}, "const double y[n]"]}
  - name: ramp
    before_call: CWRAP_CHECK(arg_a != 13, "%zu is unlucky, and so is %lld", size_t(13), (long long)arg_n);
    arguments:
      - {arg: int64_t a, pass: false}
      - {arg: int64_t b, pass: false}
      - {arg: int64_t n, value: a * b + a - b}
      - {arg: "int32_t y[n]", output: true}
  - {name: weigh, return: double, arguments: [int n, "const Item items[n]"]}
  - {name: blend, vectorize: true, return: double, arguments: [double a, double b]}
  - {name: triple, convention: fortran, arguments: [int x, {arg: int* y, output: true}]}
  - {name: apply, arguments: [int n, "double x[n]", Map f, CONSTANT userdata_f]}
  - {name: counter_start, constructor: true, arguments: [{arg: Counter* made, output: true}, long total]}
  - {name: counters_ended, return: int}
  - {name: listen, cname: counter_listen, arguments: [Counter* self, {arg: Listener f, keep_alive: latest}, CONSTANT userdata_f]}
  - {name: add, cname: counter_add, release_gil: true, arguments: [Counter* self, long more]}
