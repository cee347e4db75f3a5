// Threads that Python ends while it exits.
//
// Before 3.14, a daemon thread that asks for the GIL then is unwound by pthread_exit, from wherever
// Python code or NumPy happened to be. The unwinding would run our destructors without the GIL, and
// abort in `catch (...)` or a noexcept function. So such a thread is parked, as 3.14 itself does.
#pragma once
#include "c_api.h"
// After Python.h:
#include <pthread.h>
#include <unistd.h>

#include "../core/config.h"

namespace CWRAP_HIDDEN cwrap {

inline pthread_t exiting_thread;  // the one that may go on using Python

CWRAP_SHARED void park_if_ended() {
  if (CWRAP_LIKELY(Py_IsInitialized()) || pthread_equal(pthread_self(), exiting_thread)) return;
  while (true) pause();
}

// Runs cleanup code that uses Python. It is not inlined, since inside a noexcept function the compiler
// would drop the guard's destructor.
template <class Action>
CWRAP_SHARED void unless_ended(Action action) {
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
                               exiting_thread = pthread_self();
                               Py_RETURN_NONE;
                             },
                             METH_NOARGS, nullptr};
  exiting_thread = pthread_self();
  if (!Py_IsInitialized()) return true;
  PyObject* atexit = PyImport_ImportModule("atexit");
  PyObject* done = atexit ? PyObject_CallMethod(atexit, "register", "N", PyCFunction_New(&note, nullptr)) : nullptr;
  Py_DecRef(atexit);
  Py_DecRef(done);
  return done;
}

}  // namespace cwrap
