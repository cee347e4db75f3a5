# C that is not thread-safe, or that has threads of its own.
headers: [time.h, unistd.h, atomic, mutex, thread]
code: |
  static std::atomic<int> inside, waiting, mode;
  static std::atomic<bool> is_open;

  // How many calls were in progress at once.
  static int company(int microseconds) {
    int seen = ++inside;
    usleep(microseconds);
    seen = inside > seen ? inside.load() : seen;
    --inside;
    return seen;
  }
  static void wait_at_gate() {
    for (waiting++; !is_open;) usleep(200);
    waiting--;
  }
  static void set_gate(bool open) { is_open = open; }
  static int at_gate() { return waiting; }
  static int slow_mode() { return usleep(300), mode; }
  static const char* spelled(int number) {
    static char text[16];
    snprintf(text, sizeof text, "%d", number);
    return text;
  }
  static float first(const float* x) { return *x; }
  static bool holds_gil(double) { return PyGILState_Check(); }
  static void use_python() { Py_DecRef(PyList_New(3)); CWRAP_CHECK(PyGILState_Check(), "no GIL"); }
  static double with_python(double x) { return use_python(), x; }

  static int here(int (*f)(int, void*), void* data, int x) { return company(0), f(x, data) * company(300); }
  static int in_threads(int (*f)(int, void*), void* data, int count) {
    std::atomic<int> total{0};
    std::thread threads[4];
    for (int i = 0; i < count; i++) threads[i] = std::thread([&, i] { total += f(i, data); });
    for (int i = 0; i < count; i++) threads[i].join();
    return total;
  }
  static double eight(double (*f)(double), double a, double b, double c, double d, double e, double g, double h, double i) {
    return f(a) + b + c + d + e + g + h + i;
  }

  // Its thread holds a mutex while it runs the listener.
  struct Worker { std::mutex mutex; std::thread thread; int (*listener)(int); int heard; };
  static Worker* worker_new() { return new Worker(); }
  static int crowded_frees, frees;
  static void worker_free(Worker* w) {
    if (w->thread.joinable()) w->thread.join();
    crowded_frees += company(0) > 1;
    frees++;
    delete w;
  }
  static int freed() { return frees; }
  static int crowded() { return crowded_frees; }
  static void worker_listen(Worker* w, int (*listener)(int)) { w->listener = listener; }
  static void worker_start(Worker* w) {
    w->thread = std::thread([w] { std::lock_guard<std::mutex> lock(w->mutex); w->heard = w->listener(1); });
  }
  static int worker_heard(Worker* w) { waiting++; std::lock_guard<std::mutex> lock(w->mutex); waiting--; return w->heard; }
  static void worker_wait(Worker*) { wait_at_gate(); }
  static int worker_fire(Worker* w) { return w->listener(0); }
  static int worker_spawn(Worker*, int (*f)(int)) {
    int result;
    std::thread([&] { result = f(company(300)); }).join();
    return result;
  }
  static Worker* worker_hold(Worker* w, const double*) { return w; }
  static int worker_open(Worker** made, int (*listener)(int)) {
    worker_listen(*made = worker_new(), listener);
    worker_start(*made);
    return -1;
  }
  static int worker_pair(Worker** first, Worker** second) { return *first = *second = worker_new(), -1; }
  static Worker* current;
  static void worker_select(Worker* w) { current = w; }
  static int fire_current() { return worker_fire(current), company(0); }
  static void run_current() { worker_start(current), current->thread.join(); }
  static int same(int x) { return x; }
types:
  Whole: {callback: "int(int x, void* data)", userdata: data}
  Real: {callback: double(double x)}
  Listener: {callback: int(int x)}
  Worker*: {handle: Worker, free: worker_free}
  Alias: Listener
functions:
  - {name: company, return: int, arguments: [int microseconds]}
  - {name: held_company, cname: company, return: int, release_gil: false, arguments: [int microseconds]}
  - {name: held_hooked_company, cname: company, return: int, release_gil: false, before_call: use_python();, arguments: [int microseconds]}
  - {name: free_company, cname: company, return: int, release_gil: true, arguments: [int microseconds]}
  - {name: company_if, cname: company, return: int, release_gil: arg_microseconds % 2, arguments: [int microseconds]}
  - {name: each_company, cname: company, return: int, vectorize: true, arguments: [int microseconds]}
  - {name: wait_at_gate, arguments: []}
  - {name: set_gate, release_gil: true, arguments: [bool open]}
  - {name: at_gate, return: int, release_gil: true, arguments: []}
  - {name: in_mode, cname: slow_mode, return: int, before_call: mode = arg_wanted;, arguments: [{arg: int wanted, pass: false}]}
  - {name: spelled, return: const char*, arguments: [int number]}
  - {name: first, return: float, release_gil: false, arguments: ["const float x[1]"]}
  - {name: hooked, cname: holds_gil, return: bool, vectorize: true, before_call: use_python();, arguments: [double x]}
  - {name: hooked_after, cname: holds_gil, return: bool, vectorize: true, after_call: use_python();, arguments: [double x]}
  - name: valued
    cname: holds_gil
    return: bool
    vectorize: true
    arguments: [{arg: double x, pass: false}, {arg: double y, value: with_python(arg_x)}]
  - {name: checked, cname: holds_gil, return: bool, keep_result: true, vectorize: true, raises: {when: holds_gil(0)}, arguments: [double x]}
  - {name: here, return: int, arguments: [Whole f, CONSTANT userdata_f, int x]}
  - {name: in_threads, return: int, arguments: [Whole f, CONSTANT userdata_f, int count]}
  - name: eight
    return: double
    vectorize: true
    arguments: [Real f, double a, double b, double c, double d, double e, double g, double h, double i]
  - {name: worker_new, constructor: true, return: Worker*, arguments: []}
  - {name: listen, cname: worker_listen, arguments: [Worker* self, {arg: Alias f, keep_alive: true}]}
  - {name: start, cname: worker_start, arguments: [Worker* self]}
  - {name: heard, cname: worker_heard, return: int, arguments: [Worker* self]}
  - {name: wait, cname: worker_wait, release_gil: true, arguments: [Worker* self]}
  - {name: spawn, cname: worker_spawn, return: int, arguments: [Worker* self, Listener f]}
  - {name: joined, cname: worker_spawn, return: int, arguments: [CONSTANT nullptr, Listener f]}
  - name: hold
    cname: worker_hold
    return: Worker*
    arguments: [{arg: Worker* self, keep_alive: false}, {arg: "const double x[1]", keep_alive: latest}]
  - {name: worker_open, return: int, raises: {when: result}, arguments: [&made {arg: Worker** made, output: true}, {arg: Alias f, keep_alive: true}]}
  - {name: worker_pair, return: int, raises: {when: result}, arguments: [*made, {arg: Worker** second, output: true}]}
  - {name: select, cname: worker_select, arguments: [Worker* self]}
  - {name: fire_current, return: int, release_gil: false, arguments: []}
  - {name: run_current, arguments: []}
  - {name: by_default, cname: same, return: int, arguments: [{arg: int x, default: company(300)}]}
  - {name: by_value, cname: same, return: int, release_gil: arg_x > 9, arguments: [{arg: int x, value: company(300)}]}
  - {name: freed, return: int, release_gil: true, arguments: []}
  - {name: crowded, return: int, arguments: []}
