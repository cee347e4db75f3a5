# It has no `struct`, so that a handle's array fields are seen to need none.
headers: [lifetimes.h]
code: |
  static PyObject* again(PyObject* object, bool) { return Py_NewRef(object); }
  static int again_through(PyObject* object, PyObject** made, int status) { return *made = Py_NewRef(object), status; }
exceptions: {JobError: RuntimeError}
types:
  FILE*: {handle: File, free: fclose}
  Db*: {handle: Db, free: db_free, fields: [int status, "double store[3]", "uint8_t key[4]"]}
  Table*: {handle: Table, free: table_free}
  Cursor*: {handle: Cursor, free: cursor_free}
  Job*: {handle: Job, free: job_end, raises: {when: result > 0, type: JobError, message: "ended with {result}"}}
  QuietJob: {handle: QuietJob, free: job_end, raises: []}
  ClosedJob: {handle: ClosedJob, free: job_end}
  PyObject*: {unpack: $arg, pack: $result}
  Hook: {callback: int(int value)}
  Visit: {callback: int(const Db* db)}
functions:
  - {name: freed, return: const char*}

  - {name: fopen, constructor: true, return: FILE*, arguments: [const char* path, const char* mode]}
  - {name: write, cname: fputs, arguments: [const char* text, FILE* self]}
  - {name: fclose, arguments: [FILE* file]}
  - {name: job_new, constructor: true, return: Job*, arguments: [int status]}
  - {name: job_new, constructor: true, return: QuietJob, arguments: [int status], python_name: quiet}
  - {name: job_new, constructor: true, return: ClosedJob, arguments: [int status], python_name: closed}
  - {name: close, cname: job_end, return: int, arguments: [ClosedJob self]}
  - {name: db_open, cname: db_new, return: {type: Db*, free: db_close}, arguments: [int status]}

  - {name: db_new, constructor: true, return: Db*, arguments: [{arg: int status, default: 0}]}
  - {name: db_constant, return: const Db*}
  - {name: copy, cname: db_copy, return: Db*, arguments: [{arg: const Db* self, keep_alive: false}]}
  - {name: frozen, cname: db_copy, return: {type: const Db*, free: db_free}, arguments: [{arg: const Db* self, keep_alive: false}]}
  - {name: db_free, return: int, arguments: [Db* db]}
  - {name: db_last, return: Db*, arguments: [int n, {arg: Db* all, list: n, keep_alive: false}]}
  - name: use
    cname: db_use
    return: Db*
    raises: {when: arg_fails}
    arguments:
      - {arg: Db* self, keep_alive: false}
      - &values {arg: "const double values[1]", convert: true, keep_alive: true}
      - {arg: bool fails, default: false, pass: false}
  - {name: fill, cname: db_use, arguments: [Db* self, {arg: "double values[1]", copy: if_needed, output: true, default: zeros, keep_alive: true}]}
  - {name: fill_scratch, cname: db_use, arguments: [Db* self, {arg: "double values[1]", copy: 1 < 2, keep_alive: true}]}
  - {name: first, cname: db_first, return: double, arguments: [const Db* self]}
  - {name: clear, cname: db_clear, arguments: [Db* self]}
  - {name: table, cname: db_table, return: Table*, arguments: [{arg: Db* self, keep_alive: true}]}
  - {name: other, cname: db_other, return: {type: Table*, borrowed: true}, arguments: [Db* self, *values]}
  - {name: view, cname: db_store, return: {type: "double[3]", borrowed: true}, arguments: [Db* self]}
  - {name: link, cname: nothing, arguments: [Db* self, {arg: Db* all, list: count, keep_alive: true}]}
  - {name: relink, cname: nothing, arguments: [Db* self, {arg: Table* all, list: count, keep_alive: latest}]}
  - {name: set, cname: nothing, arguments: [Table* self, {arg: "const double values[1]", keep_alive: latest}]}
  - {name: db_finish, arguments: [Db* db, {arg: Cursor* cursor, consumes: true}]}
  - name: set_hook
    cname: db_set_hook
    return: int
    raises: {when: result}
    arguments: [Db* self, {arg: Hook hook, keep_alive: latest}, int fails]
  - {name: db_run_hook, return: int, arguments: [int value]}
  - {name: db_visit, return: int, arguments: [Visit visit]}

  - {name: cursor_new, return: Cursor*, arguments: [Db* db]}
  - {name: cursor_detached, cname: cursor_new, return: Cursor*, arguments: [{arg: Db* db, keep_alive: false}]}
  - {name: cursor_over, return: Cursor*, arguments: [int n, {arg: Db* all, list: n}]}
  - {name: cursor_pair, return: Cursor*, arguments: [*values, {arg: Cursor** second, output: true}]}
  - {name: cursor_twice, return: Cursor*, arguments: [{arg: Cursor** second, output: true}]}
  - {name: status, cname: cursor_status, return: int, arguments: [Cursor* self]}
  - {name: first, cname: cursor_first, return: double, arguments: [Cursor* self]}

  - {name: again, return: PyObject*, raises: {when: arg_fails}, arguments: [PyObject* object, bool fails]}
  - name: again_through
    return: int
    raises: {when: result}
    arguments: [PyObject* object, {arg: PyObject** made, output: true}, int status]
