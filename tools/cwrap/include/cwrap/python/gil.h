// Releasing the GIL around a kernel, and standing in for the GIL where Python has none.
#pragma once
#include <unistd.h>

#include "object.h"

namespace CWRAP_HIDDEN cwrap {

// Without a GIL, one critical section guards the module. Python suspends it wherever it would
// have released the GIL, so hooks, runtime state and `release_gil: false` stay serialised.
class ModuleLock {
#ifdef Py_GIL_DISABLED
 public:
  ModuleLock() { PyCriticalSection_Begin(&section_, &guarded_); }
  ModuleLock(const ModuleLock&) = delete;
  ~ModuleLock() { PyCriticalSection_End(&section_); }

 private:
  static inline PyObject guarded_;  // only its mutex is used
  PyCriticalSection section_;
#endif
};

// Before 3.14, a daemon thread that asks for the GIL during shutdown is unwound by pthread_exit,
// which would run destructors without the GIL and abort in `catch (...)`. Park it instead.
template <class Acquire>
CWRAP_INLINE void without_unwinding(Acquire acquire) {
  struct Park {
    bool unwinding = true;
    ~Park() {
      while (unwinding) pause();
    }
  } park;
  acquire();
  park.unwinding = false;
}

CWRAP_SHARED void restore_thread(PyThreadState* state) {
  without_unwinding([=] { PyEval_RestoreThread(state); });
}

class ReleaseGil {
 public:
  CWRAP_INLINE ReleaseGil() : state_(PyEval_SaveThread()) {}
  CWRAP_INLINE explicit ReleaseGil(bool condition) : state_(condition ? PyEval_SaveThread() : nullptr) {}
  ReleaseGil(const ReleaseGil&) = delete;
  CWRAP_INLINE ~ReleaseGil() { retake(); }

  CWRAP_INLINE void retake() {
    if (state_) restore_thread(state_);
    state_ = nullptr;
  }

 private:
  PyThreadState* state_;
};

}  // namespace cwrap
