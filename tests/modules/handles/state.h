// A library that keeps state and callbacks, and calls them from threads of its own.
#pragma once
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <atomic>

static int inits, ends;

struct Pair {
  int a, b;
};
struct alignas(128) Counter {
  Counter* itself;  // wrong once it has moved
  int64_t total;
  double scale;
  unsigned small : 3;
  const char* note;
  char name[4];
  int table[2][2];
  Pair pair;
  const double* data;
};

static int counter_init(Counter* counter, int start) {
  if (counter->total || counter->note || uintptr_t(counter) % 128) return -2;
  if (start < 0) return -1;
  inits++;
  counter->itself = counter;
  counter->total = start;
  return start == 13;
}
static void counter_end(Counter* counter) { ends += counter->itself == counter; }
static void counter_add(Counter* counter, int more) {
  counter->itself->total += more;
  counter->note = "added";
}
static int counter_use(Counter* counter, const double* data, int fails) {
  if (!fails) counter->data = data;
  return fails;
}
static double counter_first(Counter* counter) { return *counter->data; }
static Counter* counter_view(Counter* counter) { return counter; }
static int64_t counter_sum(int n, Counter** counters) {
  return n ? counters[0]->total + counter_sum(n - 1, counters + 1) : 0;
}
static Counter* counter_pick(int, Counter** counters) { return counters[0]; }
static int counter_ask(Counter* counter, int start, int (*tell)(int)) { return tell(0), counter_init(counter, start); }
static void counter_follow(Counter* counter, Counter* other) { counter->data = &other->scale; }
static int visit(int (*each)(Counter*, int, Counter* const*, const char**)) {
  Counter first{}, second{};
  first.total = 1;
  second.total = 2;
  Counter* all[] = {&second, nullptr};
  const char* names[] = {"second", nullptr};
  return each(&first, 2, all, names);
}

static int live_texts;
static int describe(int fails, char** text) {
  *text = strdup("described");
  live_texts++;
  return fails;
}
static void free_text(char* text) {
  live_texts--;
  free(text);
}

using Listener = int (*)(int, void*);
using Bare = int (*)(int);

struct Bus {
  Listener listener;
  void* context;
  Bare bare;
  pthread_t worker;
  bool has_worker;
  std::atomic<bool> stops;
  int fired;
};

static Bus* last_bus;
static int live_buses;
static Listener global_listener;
static void* global_context;

static Bus* bus_new() {
  live_buses++;
  return last_bus = new Bus{};
}
static void bus_listen(Bus* bus, Listener listener, void* context) {
  bus->listener = listener;
  bus->context = context;
}
static Bus* bus_with(Listener listener, void* context) {
  Bus* bus = bus_new();
  bus_listen(bus, listener, context);
  return bus;
}
static void bus_listen_bare(Bus* bus, Bare bare) { bus->bare = bare; }
static Bus* bus_chain(Bus* bus, Bare bare) { return bus->bare = bare, bus; }
static int bus_fire(Bus* bus, int value) {
  int result = bus->bare ? bus->bare(value) : bus->listener ? bus->listener(value, bus->context) : 0;
  __atomic_add_fetch(&bus->fired, 1, __ATOMIC_RELAXED);  // C goes on using its object
  return result;
}
static int fire_last(int value) { return bus_fire(last_bus, value) + bus_fire(last_bus, value); }
static void bus_start(Bus* bus) {
  auto work = [](void* own) -> void* {
    for (Bus* bus = static_cast<Bus*>(own); !bus->stops; usleep(200)) bus_fire(bus, 1);
    return nullptr;
  };
  bus->has_worker = !pthread_create(&bus->worker, nullptr, work, bus);
}
static void bus_fire_and_wait(Bus* bus) {
  pthread_t thread;
  pthread_create(
      &thread, nullptr, [](void* own) -> void* { return bus_fire(static_cast<Bus*>(own), 1), nullptr; }, bus);
  pthread_join(thread, nullptr);
}
static void bus_free(Bus* bus) {
  bus->stops = true;
  if (bus->has_worker) pthread_join(bus->worker, nullptr);
  if (bus->listener) bus->listener(-1, bus->context);
  live_buses--;
  delete bus;
}

static void listen_globally(Listener listener, void* context) {
  global_listener = listener;
  global_context = context;
}
static int fire_globally(int value) { return global_listener ? global_listener(value, global_context) : 0; }
static void leak_listener(Bus* bus) { listen_globally(bus->listener, bus->context); }
static void fire_at_exit() {
  atexit([] { fire_globally(0); });
}
static int with_both(Listener stored, Listener lent, void* context) {
  listen_globally(stored, context);
  return stored(1, context) + lent(2, context);
}
