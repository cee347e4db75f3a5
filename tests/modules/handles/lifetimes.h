// A library whose objects point into each other. `freed()` tells in which order they were freed.
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static char free_log[64];
static void note_freed(char name) {
  if (size_t length = strlen(free_log); length + 1 < sizeof free_log) memcpy(free_log + length, &name, 1);
}
static const char* freed() {
  static char taken[sizeof free_log];
  memcpy(taken, free_log, sizeof taken);
  memset(free_log, 0, sizeof free_log);
  return taken;
}

struct Table {
  const double* values;
};
struct Db {
  Table table;  // at the address of its Db
  int status;   // what db_free returns
  double store[3];
  uint8_t key[4];
  Table other;
};
struct Cursor {
  Db* db;
  const double* values;
};

static const Db constant_db = {{}, 0, {1, 2, 3}, {}, {}};

static Db* db_new(int status) { return new Db{{}, status, {}, {}, {}}; }
static int db_free(Db* db) {
  int status = db->status;
  note_freed('d');
  delete db;
  return status;
}
static int db_close(Db* db) { return db_free(db); }
static double* db_store(Db* db) { return db->store; }
static const Db* db_constant() { return &constant_db; }
static Db* db_copy(const Db* db) { return new Db(*db); }
static Db* db_last(int n, Db** all) { return all[n - 1]; }
static Db* db_use(Db* db, const double* values) { return db->table.values = values, db; }
static double db_first(const Db* db) { return db->table.values[0]; }
static void db_clear(Db* db) { db->store[0] = 0; }
static Table* db_table(Db* db) { return &db->table; }
static Table* db_other(Db* db, const double* values) { return db->other.values = values, &db->other; }
static void table_free(Table*) { note_freed('t'); }
static int db_visit(int (*visit)(const Db*)) { return visit(&constant_db); }

static int (*db_hook)(int);
static int db_set_hook(Db*, int (*hook)(int), int fails) { return fails ? fails : (db_hook = hook, 0); }
static int db_run_hook(int value) { return db_hook(value); }

static Cursor* cursor_new(Db* db) { return new Cursor{db, nullptr}; }
static Cursor* cursor_over(int, Db** all) { return cursor_new(all[0]); }
static Cursor* cursor_pair(const double* values, Cursor** second) {
  *second = new Cursor{nullptr, values};
  return new Cursor{nullptr, values};
}
static Cursor* cursor_twice(Cursor** second) { return *second = cursor_new(nullptr); }
static int cursor_status(Cursor* cursor) { return cursor->db->status; }
static double cursor_first(Cursor* cursor) { return cursor->values[0]; }
static void cursor_free(Cursor* cursor) {
  note_freed('c');
  delete cursor;
}
static void db_finish(Db*, Cursor* cursor) { cursor_free(cursor); }

// Its `free` reports a failure by a positive number.
struct Job {
  int status;
};
static Job* job_new(int status) { return new Job{status}; }
static int job_end(Job* job) {
  int status = job->status;
  delete job;
  return status;
}
using QuietJob = Job*;
using ClosedJob = Job*;

template <class... Arguments>
void nothing(Arguments...) {}
