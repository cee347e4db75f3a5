// The threads that wait for a turn: that of the module, or that of one handle.
//
// A turn is no mutex, because whoever uses it holds a lock already: the GIL. So taking a turn that is free is a few
// plain stores, and only waiting needs the operating system. A framework's kernel has no GIL, and brings a mutex in its
// place (frameworks/turn.h). The template parameter `Guard` is whichever of those two locks applies.
#pragma once
#include "gil.h"

namespace CWRAP_HIDDEN cwrap {

// Lets one thread sleep until another wakes it. It is a Python lock that stays acquired until it is rung.
class Bell {
 public:
  Bell() : lock_(PyThread_allocate_lock()) {
    if (lock_) PyThread_acquire_lock(lock_, NOWAIT_LOCK);
  }
  Bell(const Bell&) = delete;
  ~Bell() {
    ring();  // Python frees only a lock that is open
    if (lock_) PyThread_free_lock(lock_);
  }

  void ring() {
    if (!lock_) return;
    PyThread_acquire_lock(lock_, NOWAIT_LOCK);  // it may have been rung already
    PyThread_release_lock(lock_);
  }

  // Sleeps until the bell rings, but no longer than 50 ms, so that the caller can look for Ctrl-C.
  void listen() {
    constexpr int kMicroseconds = 50'000;
    if (lock_) PyThread_acquire_lock_timed(lock_, kMicroseconds, /* signals interrupt it */ 0);
    else sleep_a_millisecond();
  }

 private:
  PyThread_type_lock lock_;
};

// The guard of a CPython wrapper, which holds the GIL from the start. Without a GIL, ModuleLock stands in for it.
struct GilGuard {
  static void sleep(Bell& bell) {
    ReleaseGil gil;
    bell.listen();
  }
  static void check_signals() { check_status(PyErr_CheckSignals()); }
  static bool are_other_threads_ended() { return !Py_IsInitialized(); }
};

struct WaitOptions {
  bool is_interruptible;     // Ctrl-C ends the wait with an exception
  bool jumps_queue = false;  // those in the queue may be waiting for this thread
};

// All zeros are an empty queue, so it may lie in memory that Python allocated.
class TurnQueue {
 public:
  bool is_empty() const { return !first_; }
  void forget_waiters() { first_ = nullptr; }

  // Returns once the caller may take the turn. False if Python is exiting, and has stopped the thread that has it.
  template <class Guard, class IsFree>
  bool wait_until(IsFree is_free, WaitOptions options) {
    options.jumps_queue |= Guard::are_other_threads_ended();
    Waiter waiter{coarse_milliseconds(), ++arrivals_, options.jumps_queue};
    if (is_free() && !must_give_way(waiter)) return true;
    Bell bell;
    waiter.bell = &bell;
    do {
      if (Guard::are_other_threads_ended() && coarse_milliseconds() - waiter.since > kGraceAtExit) return false;
      insert(waiter);
      Guard::sleep(bell);
      remove(waiter);  // before a signal's handler runs, which may take long or call the module
      if (options.is_interruptible) Guard::check_signals();
    } while (!is_free() || must_give_way(waiter));
    return true;
  }

  // Wakes the first waiter, and any that may jump the queue, because the turn has become free.
  CWRAP_COLD void wake() const {
    for (Waiter* waiter = first_; waiter; waiter = waiter->next)
      if (waiter == first_ || waiter->jumps_queue) waiter->bell->ring();
  }

 private:
  static constexpr int64_t kPatience = 2, kGraceAtExit = 200;  // milliseconds

  struct Waiter {
    int64_t since;
    uint64_t arrival;
    bool jumps_queue;
    Bell* bell = nullptr;
    Waiter* next = nullptr;
  };

  // A thread that is running may take a free turn ahead of one that sleeps, or else every short call would cost a
  // switch of threads. But it may not go on doing so, or the sleeper would starve.
  bool must_give_way(const Waiter& waiter) const {
    if (waiter.jumps_queue || !first_ || first_->arrival > waiter.arrival) return false;
    return coarse_milliseconds() - first_->since >= kPatience;
  }

  void insert(Waiter& waiter) {
    Waiter** link = &first_;
    while (*link && (*link)->arrival < waiter.arrival) link = &(*link)->next;
    waiter.next = *link;
    *link = &waiter;
  }

  void remove(const Waiter& waiter) {
    Waiter** link = &first_;
    while (*link && *link != &waiter) link = &(*link)->next;
    if (*link) *link = waiter.next;
  }

  static inline uint64_t arrivals_;
  Waiter* first_;  // in the order of arrival
};

}  // namespace cwrap
