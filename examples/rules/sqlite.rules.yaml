# cwrap import sqlite3.h --rules sqlite.rules.yaml -o sqlite.yaml
libraries: [sqlite3]
strip: [sqlite3_, SQLITE_]
skip: ["*16", "*16_v?", "*16[lb]e", "sqlite3_os_*", sqlite3_shutdown, sqlite3_close, sqlite3_free_filename]
exceptions: {Error: RuntimeError}
types:
  sqlite3*: {handle: Database, free: sqlite3_close_v2}
  sqlite3_stmt*: {handle: Statement, free: sqlite3_finalize}
  sqlite3_value*: {handle: Value, free: sqlite3_value_free}
  sqlite3_context*: {handle: Context}
  sqlite3_blob*: {handle: Blob, free: sqlite3_blob_close}
  sqlite3_backup*: {handle: Backup, free: sqlite3_backup_finish}
  sqlite3_filename: {handle: Filename}
  Row: {callback: "int(void* data, int count, char* values[count], char* names[count])", userdata: data, on_error: 1}
rules:
  - function: [sqlite3_open*, sqlite3_prepare*, sqlite3_exec, sqlite3_blob_open, sqlite3_blob_read, sqlite3_blob_write]
    raises: {when: result != SQLITE_OK, type: Error, message: "{sqlite3_errstr(result)}"}
  - {type: [sqlite3**, sqlite3_stmt**, sqlite3_blob**, int*, sqlite3_int64*], output: true}
  - {type: const char*, argument: ["z*", sql, filename], shape: text, keep_alive: false}
  - {function: sqlite3_prepare*, argument: nByte, value: -1}
  - {argument: pzTail, value: nullptr}
  - {argument: [errmsg, pzErrMsg], output: true, free: sqlite3_free}
  - {function: sqlite3_exec, argument: callback, arg: Row row, default: NULL}
  - {function: sqlite3_exec, argument: arg3, arg: CONSTANT userdata_row}
  - {function: [sqlite3_bind_text, sqlite3_bind_blob], argument: arg2, arg: "const void data[n]", keep_alive: false}
  - {function: [sqlite3_bind_text, sqlite3_bind_blob], argument: [arg3, n], name: n}
  - {function: [sqlite3_bind_text, sqlite3_bind_blob], argument: arg4, value: SQLITE_TRANSIENT}
  - {function: sqlite3_blob_read, argument: Z, shape: "[N]", output: true}
  - {function: sqlite3_blob_write, argument: z, shape: "[n]"}
  - {result: const unsigned char*, return: const char*}
  - {function: sqlite3_column_blob, return: "const void[sqlite3_column_bytes(arg0, iCol)]"}
  - {function: sqlite3_expanded_sql, return: {free: sqlite3_free}}
  - {function: sqlite3_backup_init, return: {borrowed: false}}
  - {function: [sqlite3_clear_bindings, sqlite3_db_release_memory], argument: arg0, consumes: false}
  - {function: sqlite3_table_column_metadata, type: const char**, output: true}
  - {function: [sqlite3_result_error, sqlite3_keyword_check], type: const char*, shape: "[n]"}
  - {function: sqlite3_result_error, argument: arg2, name: n}
  - {function: sqlite3_keyword_check, argument: arg1, name: n}
  - {function: "*_db_handle", return: {borrowed: true}}
