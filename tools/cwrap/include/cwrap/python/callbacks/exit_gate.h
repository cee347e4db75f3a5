// Stops other threads' stored callbacks when Python exits.
//
// Once Python starts to exit, a thread that asks for the GIL never returns, and a `free` that waits for that thread
// would hang. So an `atexit` function closes a gate, and a callback that finds the gate closed does not enter Python.
#pragma once
#include "../threads/gil.h"
// After Python.h:
#include <atomic>

namespace CWRAP_HIDDEN cwrap {

// One callback's passage through the gate. It is counted, so that exit can wait for the callbacks that are running.
class ExitGate {
 public:
  ExitGate() { count_++; }
  ExitGate(const ExitGate&) = delete;
  ~ExitGate() { count_--; }

  bool is_admitted() const { return !is_closed_ || is_this_thread(exiting_thread); }

  // Registers the `atexit` function, once.
  static void watch() {
    static PyMethodDef hook = {"stop_stored_callbacks", close, METH_NOARGS, nullptr};
    static bool is_watching;
    if (is_watching || !Py_IsInitialized()) return;
    is_watching = true;
    Object atexit = PyImport_ImportModule("atexit");
    Object(PyObject_CallMethod(atexit.get(), "register", "N", PyCFunction_New(&hook, nullptr)));
  }

 private:
  // Waits up to a second for the running callbacks. One that takes longer keeps its handle from being freed.
  static PyObject* close(PyObject*, PyObject*) {
    exiting_thread = this_thread();
    is_closed_ = true;
    for (int waited = 0; count_ && waited < 1000; waited++) {
      ReleaseGil gil;
      sleep_a_millisecond();
    }
    Py_RETURN_NONE;
  }

  static inline std::atomic<int> count_;
  static inline std::atomic<bool> is_closed_;
};

}  // namespace cwrap
