doc: "Quotes \" ''' \"\"\", %s, */, a backslash \\, ??/ and accents: é"
headers: [math.h, string, thread, atomic, unistd.h]
libraries: [m]
defines: [ENABLED=1]
code: |
  struct Meters { double value; };
  struct Box { PyObject* list; };
  static std::string trace;
  static std::atomic<int> waiting;
  static const char* take_trace() { static std::string last; last = trace; trace.clear(); return last.c_str(); }
  template <class... T> static double digits(T... x) { double r = 0; ((r = r * 10 + x), ...); return r; }
  template <class T> static T same(T x) { return x; }
  static void nothing(...) {}
  static double through(const double* p) { return *p; }
  static void divide(int a, int b, int* quotient, long long* rest) { *quotient += a / b; *rest = a % b; }
  static Meters twice(Meters m) { return {2 * m.value}; }
  static void append(Box box, long n) { PyObject* item = PyLong_FromLong(n); PyList_Append(box.list, item); Py_DECREF(item); }
  static PyObject* again(PyObject* x, bool) { return Py_NewRef(x); }
  static int call(int x) { return x + 1; }
  static int wrap_angle(int x) { return x % 360; }
  static bool holds_gil(int) { return PyGILState_Check(); }
  static bool meet(int) {
    waiting++;
    for (int i = 0; i < 20000 && waiting % 2; i++) usleep(500);
    return waiting % 2 == 0;
  }
  static void thrower(int kind) {
    switch (kind) {
      case 0: throw std::bad_alloc();
      case 1: throw std::invalid_argument("invalid");
      case 2: throw std::out_of_range("range");
      case 3: throw std::overflow_error("overflow");
      case 4: throw std::domain_error("domain");
      case 5: throw std::runtime_error("runtime \xff");
      case 6: throw 1;
    }
  }
  template <bool flag> static PyObject* handwritten(PyObject*, PyObject* args) { return Py_BuildValue("(iO)", flag, args); }
  static PyObject* no_arguments(PyObject*, PyObject*) { return PyLong_FromLong(42); }
init: PyModule_AddIntConstant(module, "answer", 42);
types:
  Meters:
    check: PyFloat_Check($arg)
    unpack: Meters{PyFloat_AsDouble($arg)}
    pack: PyFloat_FromDouble($result.value)
    python_type: float
  Box: {check: PyList_Check($arg), unpack: "Box{$arg}", allocate: PyList_New(0), python_type: "list[int]"}
  PyObject*: {unpack: $arg, pack: Py_NewRef($result)}
  std::string: {via: const char*, unpack: std::string($arg), pack: $result.c_str()}
defaults: {cname: digits, return: double}
functions:
  - {name: take_trace, cname: take_trace, return: const char*}
  - name: keywords
    doc: "Text: \"\"\" %s */ \\ é"
    arguments: [{arg: int a, default: 1}, int b, {arg: int c, kwarg_only: true}, {arg: int d, default: 4, kwarg_only: yes}]
  - name: fourteen
    arguments:
      - &one {arg: int a, default: 1}
      - {<<: *one, arg: int b}
      - {<<: *one, arg: int c}
      - {<<: *one, arg: int d}
      - {<<: *one, arg: int e}
      - {<<: *one, arg: int f}
      - {<<: *one, arg: int g}
      - {<<: *one, arg: int h}
      - {<<: *one, arg: int i}
      - {<<: *one, arg: int j}
      - {<<: *one, arg: int k}
      - {<<: *one, arg: int l}
      - {<<: *one, arg: int m}
      - {<<: *one, arg: int n}
  - {name: octal, cname: same, return: int, arguments: [{arg: int mode, default: 010}]}
  - {name: tiny, cname: same, arguments: [{arg: double eps, default: 1e-8}]}
  - {name: unbounded, cname: same, arguments: [{arg: double x, default: -.inf}]}
  - {name: computed_default, arguments: [{arg: int8_t b, default: arg_a + 1}, int a]}
  - {name: text_default, cname: same, return: const char*, arguments: [{arg: const char* s, default: no}]}
  - {name: null_default, cname: same, return: const char*, arguments: [{arg: const char* s, default: NULL}]}
  - {name: char_default, cname: same, return: char, arguments: [{arg: char c, default: N}]}
  - {name: repeats, arguments: [{arg: int a, default: 7}, "CONSTANT 1, 2", argument 0, int b, int b]}
  - name: hidden
    arguments:
      - {arg: int8_t total, value: arg_half * 2}
      - {arg: int half, value: a / 2}
      - int a
  - {name: by_address, cname: through, arguments: [{arg: double x, pass: "&arg_x"}]}
  - {name: python_only, before_call: arg_a += arg_extra;, arguments: [int a, {arg: int extra, pass: false}]}
  - {name: renamed, before_call: arg_other *= 2;, arguments: [{type: int, name: a, assign_name: other}]}
  - name: switch
    cname: same
    return: char
    arguments: [{arg: bool upper, if_true: "'U'", if_false: "'L'", default: "'L'"}]
  - name: divide
    cname: divide
    return: void
    arguments: [int a, int b, {arg: int* quotient, output: true, value: 100}, {arg: int64_t* rest, output: true}]
  - {name: frexp, cname: frexp, arguments: [double x, {arg: int* exponent, output: true}]}
  - {name: give_back, cname: nothing, return: "argument 2,0", arguments: [const char* s, CONSTANT 0, {arg: int n, default: 3}]}
  - {name: delete, arguments: [int from, int class, int template]}
  - {name: on, arguments: [int no, int null]}
  - {name: lambda, arguments: [int x]}
  - {name: call, cname: call, return: int, arguments: [int x]}
  - {name: angle, cname: wrap_angle, return: int, arguments: [int x]}
  - {name: present, defined_if: ENABLED, arguments: [int x]}
  - {name: absent, cname: does_not_exist, defined_if: "!ENABLED"}
  - {name: handwritten<true>, cname: handwritten<true>, python_name: handwritten, only_register: true}
  - {name: no_arguments, cname: no_arguments, only_register: true, override_method_flags: METH_NOARGS}
  - name: again
    cname: again
    return: {type: PyObject*, free: Py_DecRef}
    arguments: [PyObject* x, bool fails]
    raises: {when: arg_fails, type: ValueError}
  - {name: twice, cname: twice, return: Meters, arguments: [{arg: Meters length, default: "Meters{4}"}]}
  - name: listed
    cname: append
    return: argument 0
    release_gil: false
    before_call: if (PyList_Size($arg0)) arg_n = -arg_n;
    arguments: [{arg: Box box, output: true}, long n]
  - {name: std_string, cname: same, return: std::string, after_call: result += "!";, arguments: [std::string s]}

  - name: hooks
    before_arg_assign: |
      trace += PyLong_Check($arg0) ? "int," : "other,";
    before_call: |
      trace += "before(" + std::to_string(arg_a) + "," + std::to_string(arg_b) + "),";
      CWRAP_CHECK(arg_a < 10, "a is %d%%", arg_a);
      if (${arg1} == Py_None) trace += "default,";
      if (arg_a < 0) CWRAP_RAISE(KeyError, "negative");
      int local = ++arg_a;
    after_call: |
      trace += "after";
      if (arg_b == 0) throw std::length_error("from after_call");
      result = -result;
    arguments: [int a, {arg: int b, default: 5}, CONSTANT local]
  - name: verbatim
    cname: same
    return: const char*
    before_call: |
      #if ENABLED
      const char* text = "$5 { $arg0 {{ x }} " R"(one
        two)";
      #else
      #error
      #endif
    arguments: [CONSTANT text]
  - {name: thrower, cname: thrower, return: void, arguments: [int kind]}
  - {name: meet, cname: meet, return: bool, release_gil: true, arguments: [CONSTANT 0]}
  - name: gil
    cname: holds_gil
    return: bool
    release_gil: arg_n > 10
    before_call: CWRAP_CHECK(PyGILState_Check(), "no GIL before");
    after_call: CWRAP_CHECK(PyGILState_Check(), "no GIL after");
    arguments: [int n]
  - {name: gil_default, cname: holds_gil, return: bool, arguments: [int n]}
  - {name: doze, cname: usleep, return: int, arguments: [unsigned microseconds]}

  - name: flag_or_int
    options:
      - arguments: [int x, CONSTANT 1]
      - arguments: [bool x, CONSTANT 2]
  - name: number
    options:
      - arguments: [CONSTANT 1, {arg: float x, pass: 0 * arg_x}]
      - arguments: [CONSTANT 2, {arg: double x, pass: 0 * arg_x}]
      - arguments: [CONSTANT 3, {arg: int8_t x, pass: 0 * arg_x}]
      - arguments: [CONSTANT 4, {arg: long x, pass: 0 * arg_x}]
      - arguments: [CONSTANT 5, {arg: const char* x, pass: "!arg_x"}]
      - arguments: [CONSTANT 6, {arg: "const double x[n]", any_length: true, pass: "!arg_x"}]
  - {name: whole, arguments: [int8_t x], before_call: 'CWRAP_CHECK(arg_x != 3, "not three");'}
  - {name: whole, arguments: [int16_t x, CONSTANT 0]}
  - {name: whole, arguments: [int x, int y, CONSTANT 0]}
  - {name: whole, cname: does_not_exist, defined_if: "0", arguments: [double x]}
