// Connects a stored callback with the wrapper that it interrupts.
//
// C may call a stored callback from inside any function of the module. An exception cannot pass through C, so the
// callback leaves it with that function's wrapper, which raises it once C has returned:
//
//   cwrap::CallInProgress in_progress;
//   bell_ring(arg_self, arg_times);
//   in_progress.raise_pending();
#pragma once
#include "pinned_handles.h"

namespace CWRAP_HIDDEN cwrap {

// In a module with stored callbacks, each wrapper has one for as long as C runs.
class CallInProgress {
 public:
  static inline thread_local CallInProgress* innermost;  // null while the thread runs a callback

  CallInProgress() { innermost = this; }
  CallInProgress(const CallInProgress&) = delete;

  ~CallInProgress() {
    innermost = outer_;
    if (error_ || !parked.is_empty()) unless_ended([this] { tidy_up(); });
  }

  bool has_failed() const { return bool(error_); }

  // Takes Python's current exception, which raise_pending() will raise.
  void fail_later() { error_ = SavedError::take(); }

  void raise_pending() {
    innermost = outer_;
    if (!error_) return;
    error_.restore();
    throw_python_error();
  }

  ParkedHandles parked;  // they are unpinned when the wrapper ends

 private:
  // Reports an exception that was never raised, and unpins the parked handles.
  CWRAP_COLD void tidy_up() {
    SavedError raised = SavedError::take();
    if (error_) {  // the kernel has thrown an exception of its own
      error_.restore();
      PyErr_WriteUnraisable(nullptr);
    }
    parked.unpin_all();
    raised.restore();
  }

  CallInProgress* outer_ = innermost;
  SavedError error_;
};

// Lasts while a stored callback runs. It pins the handle that holds the callback. It also hides the interrupted call,
// so that a callback which the Python code sets off in turn does not leave its exception there.
class StoredCallbackScope : RunningCallback {
 public:
  // A `holder` without a pointer is being freed already, and so cannot be pinned.
  explicit StoredCallbackScope(Handle* holder)
      : RunningCallback{holder, innermost}, pinned_(holder && holder->pointer ? holder : nullptr) {
    innermost = this;
    CallInProgress::innermost = nullptr;
    if (pinned_) pin(pinned_);
  }
  StoredCallbackScope(const StoredCallbackScope&) = delete;

  ~StoredCallbackScope() {
    innermost = outer;
    CallInProgress::innermost = interrupted_;
    if (pinned_) unless_ended([this] { unpin_or_park(); });
  }

 private:
  void unpin_or_park() {
    if (!is_last_pin(pinned_)) unpin(pinned_);
    else if (interrupted_) interrupted_->parked.add(pinned_);
    else unpin_on_main_thread(pinned_);
  }

  Handle* pinned_;
  CallInProgress* interrupted_ = CallInProgress::innermost;
};

}  // namespace cwrap
