headers: [string.h, only_c.h, vector]
sources: [only_c.c]
constants: [int SIDE, size_t PRIMES, int PRIME_BYTES, int ROUND, const char* LETTERS = letters,
            size_t SPARSE_BYTES = sizeof sparse, "int LAST = sparse[7]", size_t PAIR_BYTES = sizeof pairs]
types:
  point: {struct: [double x, double y]}
  Tight: {struct: [char tag, int class]}
  enum kind: {enum: [public, private]}
  struct shape: {struct: [enum kind kind, point point, int this, int count]}
  Atomics: {struct: [int before, char between, short after]}
  list: {handle: List, free: delete, fields: [int template]}
  operator_: {callback: "int(int new, double scale[1])"}
functions:
  - {name: rotate, return: double complex, arguments: [double complex z, int new]}
  - {name: trace, return: double, arguments: [int n, "const double a[n][n]"]}
  - {name: corner, return: double, arguments: [int m, int n, "const double a[m][n]", int namespace]}
  - {name: sum3, return: double, arguments: ["const double x[3]"]}
  - {name: diagonal, return: double, arguments: ["const double r[SIDE][SIDE]"]}
  - {name: throw, return: int, arguments: [int try]}
  - {name: is_odd, return: bool, vectorize: true, arguments: [int n]}
  - {name: next, return: int, arguments: [int n]}
  - {name: size_in_bits, return: int, dtypes: [float32, float64], arguments: [real x]}
  - {name: doubled, return: double, arguments: [double x]}
  - {name: count_calls, stateful: true, return: int, after_call: "result += 100 * calls;"}
  - {name: new, targets: &python [cpython], return: list, arguments: [int value]}
  - {name: first, targets: *python, return: int, arguments: [list self]}
  - {name: make_shape, targets: *python, return: struct shape, arguments: [enum kind kind]}
  - {name: atomics, targets: *python, return: Atomics}
  - {name: tight, targets: *python, return: Tight, arguments: [int class]}
  - {name: apply, targets: *python, return: int, arguments: [operator_ f, int n]}
