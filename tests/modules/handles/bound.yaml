doc: A class that pybind11 binds in `init`, under the cpython target.
code: |
  struct Counter { int count = 0; Counter* other = nullptr; const double* values = nullptr; };
  static void watch(Counter* self, const double* values) { self->values = values; }
  static double first(Counter* self) { return *self->values; }
  static void bump(Counter& counter, int by) { counter.count += by; }
  static int peek(const Counter* counter) { return counter ? counter->count : -1; }
  static Counter copied(const Counter& counter) { return counter; }
  static void attach(Counter* self, Counter* other) { self->other = other; }
  static Counter* attached(Counter* self) { return self->other; }
  static void refuse() { throw pybind11::key_error("from pybind11"); }
init: |
  pybind11::class_<Counter>(pybind11::handle(module), "Counter").def(pybind11::init<>());
types:
  Counter*: {pybind11: Counter}
functions:
  - {name: bump, arguments: [Counter& self, {arg: int by, default: 1}]}
  - {name: peek, return: int, arguments: [{arg: const Counter* counter, nullable: true}]}
  - {name: copied, return: Counter, arguments: [const Counter& self]}
  - {name: attach, arguments: [Counter* self, {arg: Counter* other, keep_alive: true}]}
  - {name: attached, return: {type: Counter*, borrowed: true, nullable: true}, arguments: [Counter* self]}
  - {name: watch, arguments: [Counter* self, {arg: "const double values[1]", keep_alive: true}]}
  - {name: first, return: double, arguments: [Counter* self]}
  - {name: refuse}
