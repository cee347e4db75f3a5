doc: SQLite, with functions and a progress handler written in Python.
headers: [sqlite3.h]
libraries: [sqlite3]
exceptions: {Error: RuntimeError}
code: using Type = int;
types:
  sqlite3*:
    handle: Connection
    free: sqlite3_close
    raises: {when: result != SQLITE_OK, type: Error, message: "{sqlite3_errstr(result)}"}  # its errors are positive
  sqlite3_context*: {handle: Context}
  sqlite3_value*: {handle: Value}
  sqlite3_int64: int64_t
  Type:
    enum: {integer: SQLITE_INTEGER, real: SQLITE_FLOAT, text: SQLITE_TEXT, blob: SQLITE_BLOB, "null": SQLITE_NULL}
  Function:
    callback: void(sqlite3_context* context, int count, sqlite3_value* values[count])
    userdata: sqlite3_user_data(context)
    on_error: sqlite3_result_error(context, "a Python function failed", -1)
  Progress: {callback: "int(void* data)", userdata: data, on_error: 1}
  Row: {callback: "int(void* data, int count, char* values[count], char* names[count])", userdata: data, on_error: 1}

functions:
  - name: sqlite3_open
    constructor: true
    return: int
    raises: {when: result != SQLITE_OK, type: Error, message: "{sqlite3_errstr(result)}"}
    arguments: [const char* path, {arg: sqlite3** connection, output: true}]

  - name: exec
    cname: sqlite3_exec
    doc: Runs SQL, and calls `row(values, names)` for each row. That returns 0 to go on.
    release_gil: sqlite3_threadsafe()  # then different connections may be used at once
    return: int
    raises: {when: result != SQLITE_OK, type: Error, message: "{arg_error}"}
    arguments:
      - sqlite3* self
      - const char* sql
      - {arg: Row row, default: NULL}
      - CONSTANT userdata_row
      - {arg: char** error, output: true, free: sqlite3_free}

  - name: create_function
    cname: sqlite3_create_function
    doc: SQL can then call `function(context, values)`, which gives its result to the context.
    return: int
    raises: {when: result != SQLITE_OK, type: Error, message: "{sqlite3_errstr(result)}"}
    arguments:
      - sqlite3* self
      - const char* name
      - int count
      - CONSTANT SQLITE_UTF8
      - CONSTANT userdata_function
      - {arg: Function function, keep_alive: true}
      - CONSTANT NULL
      - CONSTANT NULL

  - name: set_progress_handler
    cname: sqlite3_progress_handler
    doc: Calls `handler()` after each `steps` instructions. That returns 0 to go on.
    signature: (handler, steps)
    arguments: [sqlite3* self, int steps, {arg: Progress handler, nullable: true, keep_alive: latest}, CONSTANT userdata_handler]

  # An argument of an SQL function.
  - {name: type, cname: sqlite3_value_type, return: Type, arguments: [sqlite3_value* self]}
  - {name: integer, cname: sqlite3_value_int64, return: sqlite3_int64, arguments: [sqlite3_value* self]}
  - {name: real, cname: sqlite3_value_double, return: double, arguments: [sqlite3_value* self]}
  - {name: text, cname: sqlite3_value_text, return: const char*, arguments: [sqlite3_value* self]}
  - name: blob
    cname: sqlite3_value_blob
    return: const void[sqlite3_value_bytes(self)]
    arguments: [sqlite3_value* self]

  # Its result, which is NULL until it is set.
  - name: result
    options:
      - {cname: sqlite3_result_int64, arguments: [sqlite3_context* self, sqlite3_int64 value]}
      - {cname: sqlite3_result_double, arguments: [sqlite3_context* self, double value]}
      - cname: sqlite3_result_text
        arguments: [sqlite3_context* self, const char* value, CONSTANT -1, CONSTANT SQLITE_TRANSIENT]
      - cname: sqlite3_result_blob
        arguments: [sqlite3_context* self, "const void value[size]", int size, CONSTANT SQLITE_TRANSIENT]
