// Releases the GIL around a kernel, and stands in for the GIL on a Python that has none.
//
// The runtime's static variables are all guarded by the GIL. On free-threaded Python, ModuleLock guards them in its
// place. With a GIL, ModuleLock and ModuleUnlock are empty classes that cost nothing.
#pragma once
#include "../object.h"

namespace CWRAP_HIDDEN cwrap {

// Without a GIL, one critical section guards the module. Python suspends it wherever it would
// have released the GIL, so hooks, runtime state and `release_gil: false` stay serialised.
class ModuleLock {
#ifdef Py_GIL_DISABLED
 public:
  // While Python exits, only the exiting thread runs. It must not wait for the mutex, which may have been handed to a
  // daemon thread that Python has since stopped for good.
  ModuleLock() { PyCriticalSection_Begin(&section_, CWRAP_UNLIKELY(Py_IsFinalizing()) ? &at_exit_ : &guarded_); }
  ModuleLock(const ModuleLock&) = delete;
  ~ModuleLock() { PyCriticalSection_End(&section_); }

 private:
  static inline PyObject guarded_, at_exit_;  // only their mutexes are used
  // In a forked child, the thread that held the mutex is gone.
  CWRAP_USED static inline int watches_forks_ = in_forked_child([] { guarded_.ob_mutex = PyMutex{}; });
  PyCriticalSection section_;
#endif
};

// Lets other threads into the module while this one runs Python code, as the GIL would.
class ModuleUnlock {
#ifdef Py_GIL_DISABLED
 public:
  // Detaching suspends all of a thread's critical sections, and attaching resumes only the newest.
  ModuleUnlock() {
    PyCriticalSection_Begin(&section_, &unshared_);
    PyEval_RestoreThread(PyEval_SaveThread());
  }
  ModuleUnlock(const ModuleUnlock&) = delete;
  ~ModuleUnlock() { PyCriticalSection_End(&section_); }

 private:
  PyObject unshared_{};
  PyCriticalSection section_;
#endif
};

// Takes the GIL back. If Python ends the thread instead, the guard parks it (see shutdown.h). Unlike unless_ended(),
// this makes no check of its own, since every call that releases the GIL comes through here.
CWRAP_SHARED void restore_thread(PyThreadState* state) {
  struct Guard {
    bool restored = false;
    ~Guard() {
      if (!restored) sleep_for_ever();
    }
  } guard;
  PyEval_RestoreThread(state);
  guard.restored = true;
}

// Releases the GIL until retake() or the end of its scope.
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
