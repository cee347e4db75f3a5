code: |
  static int spoil(int64_t n, float* x) { while (n--) x[n] = -1; return 1; }
  static int tickets;
  static int ticket() { return ++tickets; }
  static void nothing(...) {}
functions:
  - {name: spoil, return: int, raises: {when: result, type: ValueError, message: spoilt}, arguments: [int64_t n, "float x[n]"]}
  - {name: ticket, return: int}
  - {name: answer, cname: int, return: int, stateful: false, arguments: [CONSTANT 42]}
  - name: expect_positive
    cname: nothing
    before_call: if (*arg_x <= 0) CWRAP_RAISE(RuntimeError, "not positive");
    arguments: ["const float x[1]"]
  - {name: halves, cname: nothing, arguments: [int n, "const float x[n]", {arg: "float y[(n - 3) / 2 + 1]", output: true}]}
