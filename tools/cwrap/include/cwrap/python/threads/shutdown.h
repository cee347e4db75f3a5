// Threads that Python ends while it exits.
//
// Before 3.14, a daemon thread that asks for the GIL then is unwound by pthread_exit, from wherever
// Python code or NumPy happened to be. The unwinding would run our destructors without the GIL, and
// abort in `catch (...)` or a noexcept function. So such a thread is parked, as 3.14 itself does.
#pragma once
#include "../c_api.h"
// After Python.h:
#include "../../core/system.h"

namespace CWRAP_HIDDEN cwrap {

inline Thread exiting_thread;  // the one that may go on using Python

// Never returns if Python has shut down and this is not the thread that did so. Destructors that use Python call this
// first.
CWRAP_SHARED void park_if_ended() {
  if (CWRAP_LIKELY(Py_IsInitialized()) || is_this_thread(exiting_thread)) return;
  sleep_for_ever();
}

// Runs cleanup code that uses Python. It is not inlined, since inside a noexcept function the compiler
// would drop the guard's destructor.
template <class Action>
CWRAP_SHARED_TEMPLATE void unless_ended(Action action) {
  struct Guard {
    ~Guard() { park_if_ended(); }
  } guard;
  park_if_ended();
  action();
}

// Python runs `atexit` functions on the thread that exits, just before it starts to end the others.
CWRAP_COLD bool watch_for_exit() {
  static PyMethodDef note = {"note_exiting_thread",
                             [](PyObject*, PyObject*) -> PyObject* {
                               exiting_thread = this_thread();
                               Py_RETURN_NONE;
                             },
                             METH_NOARGS, nullptr};
  exiting_thread = this_thread();
  if (!Py_IsInitialized()) return true;
  PyObject* atexit = PyImport_ImportModule("atexit");
  PyObject* done = atexit ? PyObject_CallMethod(atexit, "register", "N", PyCFunction_New(&note, nullptr)) : nullptr;
  Py_DecRef(atexit);
  Py_DecRef(done);
  return done;
}

}  // namespace cwrap

#ifdef CWRAP_HAS_OWN_UNWINDER
// Zig links in an unwinder that cannot read the state of glibc's, which ends a thread. The linker sends that here
// first.
extern "C" int __real___gxx_personality_v0(int, int, uint64_t, void*, void*);
extern "C" CWRAP_USED inline int __wrap___gxx_personality_v0(int version, int actions, uint64_t kind, void* error,
                                                             void* context) {
  constexpr int kIsForced = 8;
  if (actions & kIsForced) cwrap::sleep_for_ever();
  return __real___gxx_personality_v0(version, actions, kind, error, context);
}
#endif
