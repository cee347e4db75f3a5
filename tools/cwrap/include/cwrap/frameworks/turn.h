// The module's turn in a framework's kernel, which runs on any thread and without the GIL.
#pragma once
#include "../python/threads/module_turn.h"

namespace CWRAP_HIDDEN cwrap {

// Guards the turn as the GIL does in a CPython wrapper.
class MutexGuard {
 public:
  MutexGuard() { mutex_.lock(); }
  MutexGuard(const MutexGuard&) = delete;
  ~MutexGuard() { mutex_.unlock(); }

  static void start_unlocked() { mutex_.create(); }

  static void sleep(Bell& bell) {
    Unlocked unlocked;
    bell.listen();
  }

  // A framework passes on nothing but text. So the kernel fails, and Python raises what the signal's handler raised as
  // soon as it runs again.
  static void check_signals() {
    if (!Py_IsInitialized() || !PyGILState_GetThisThreadState()) return;  // one of the framework's own threads
    Unlocked unlocked;
    bool is_interrupted = false;
    unless_ended([&] {
      PyGILState_STATE state = PyGILState_Ensure();
      is_interrupted = PyErr_CheckSignals() < 0;
      if (is_interrupted) Py_AddPendingCall(raise_saved, new SavedError(SavedError::take()));
      PyGILState_Release(state);
    });
    if (is_interrupted) fail("InterruptedError", "a signal ended the wait for another call into the module");
  }

  static bool are_other_threads_ended() { return false; }  // a kernel ends without Python's help

 private:
  struct Unlocked {
    Unlocked() { mutex_.unlock(); }
    ~Unlocked() { mutex_.lock(); }
  };

  static int raise_saved(void* saved) {
    auto* error = static_cast<SavedError*>(saved);
    error->restore();
    delete error;
    return -1;
  }

  static inline Mutex mutex_;
};

class KernelTurn : public BasicTurn<MutexGuard> {
 public:
  CWRAP_SHARED ~KernelTurn() {}
  CWRAP_SHARED explicit KernelTurn(bool is_needed = true) : BasicTurn(/* awaits callbacks */ false) {
    if (!is_needed) return;
    MutexGuard guard;
    if (is_contended()) wait(/* interruptible */ true);
    hold();
  }

 private:
  static void start_free() {
    MutexGuard::start_unlocked();
    forget_other_threads();
  }

  CWRAP_USED static inline int watches_forks_ = (start_free(), in_forked_child(start_free));
};

}  // namespace cwrap
