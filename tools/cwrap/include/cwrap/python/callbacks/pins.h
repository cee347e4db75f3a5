// What stands around a stored callback: the call that it interrupts, its handle, and Python's exit.
#pragma once
#include "../handles/handles.h"
// After Python.h:
#include <atomic>

namespace CWRAP_HIDDEN cwrap {

// A handle that a callback has let go of, while C may still be using it.
struct Parked {
  Parked* next;
  Handle* handle;
};

inline void unpin(Handle* handle) {
  handle->users--;
  free_if_unused(handle);
  Py_DecRef(&handle->ob_base);
}

inline void unpin_all(Parked*& first) {
  while (Parked* parked = first) {
    first = parked->next;
    unpin(parked->handle);
    delete parked;
  }
}

// In a module with stored callbacks, each wrapper has one for as long as C runs.
class CallInProgress {
 public:
  static inline thread_local CallInProgress* innermost;  // null while the thread runs a callback

  CallInProgress() { innermost = this; }
  CallInProgress(const CallInProgress&) = delete;

  ~CallInProgress() {
    innermost = outer_;
    if (error_ || parked) unless_ended([this] { tidy_up(); });
  }

  bool has_failed() const { return bool(error_); }
  void fail_later() { error_ = SavedError::take(); }

  void raise_pending() {
    innermost = outer_;
    if (!error_) return;
    error_.restore();
    throw_python_error();
  }

  Parked* parked = nullptr;

 private:
  CWRAP_COLD void tidy_up() {
    SavedError raised = SavedError::take();
    if (error_) {  // the kernel has thrown an exception of its own
      error_.restore();
      PyErr_WriteUnraisable(nullptr);
    }
    unpin_all(parked);
    raised.restore();
  }

  CallInProgress* outer_ = innermost;
  SavedError error_;
};

// Keeps a handle from being freed under the C code that is calling one of its callbacks.
class Pin : Visit {
 public:
  explicit Pin(Handle* holder)
      : Visit{holder, innermost}, pinned_(holder && holder->pointer ? holder : nullptr) {  // else it is being freed
    innermost = this;
    CallInProgress::innermost = nullptr;
    if (!pinned_) return;
    Py_INCREF(&pinned_->ob_base);
    pinned_->users++;
  }
  Pin(const Pin&) = delete;

  ~Pin() {
    innermost = outer;
    CallInProgress::innermost = interrupted_;
    if (pinned_) unless_ended([this] { release(); });
  }

 private:
  // The last user leaves the freeing to the end of the wrapped call, or without one, to Python's main thread.
  void release() {
    bool is_last = pinned_->users == 1 && (pinned_->closed || Py_REFCNT(&pinned_->ob_base) == 1);
    if (!is_last) return unpin(pinned_);
    Parked*& first = interrupted_ ? interrupted_->parked : for_main_thread_;
    first = new Parked{first, pinned_};
    if (!interrupted_ && !is_scheduled_) is_scheduled_ = Py_AddPendingCall(free_parked, nullptr) == 0;
  }

  static int free_parked(void*) {
    [[maybe_unused]] ModuleLock lock;
    is_scheduled_ = false;
    unpin_all(for_main_thread_);
    return 0;
  }

  static inline Parked* for_main_thread_;
  static inline bool is_scheduled_;

  Handle* pinned_;
  CallInProgress* interrupted_ = CallInProgress::innermost;
};

// Once Python starts to exit, a thread that asks for the GIL never returns, and a `free` that waits for that thread
// would hang. So from then on, other threads' callbacks do not run.
class Visitors {
 public:
  Visitors() { count_++; }
  Visitors(const Visitors&) = delete;
  ~Visitors() { count_--; }

  bool is_admitted() const { return !is_closed_ || is_this_thread(exiting_thread); }

  static void watch() {
    static PyMethodDef hook = {"stop_stored_callbacks", close, METH_NOARGS, nullptr};
    static bool is_watching;
    if (is_watching || !Py_IsInitialized()) return;
    is_watching = true;
    Object atexit = PyImport_ImportModule("atexit");
    Object(PyObject_CallMethod(atexit.get(), "register", "N", PyCFunction_New(&hook, nullptr)));
  }

 private:
  // A callback that takes over a second keeps its handle from being freed.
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
