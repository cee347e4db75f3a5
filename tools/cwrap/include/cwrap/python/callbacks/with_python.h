// Entering Python from C code that may be on any thread, with the GIL or without it.
#pragma once
#include "../threads/module_turn.h"

namespace CWRAP_HIDDEN cwrap {

// Runs `action` with the GIL, unless Python has shut down. It preserves errno, which C may be about to read, and any
// pending Python exception, since a handle's `free` may call back while an exception is propagating.
template <class Action>
void with_python(Action action) noexcept {
  const bool is_c_thread = !PyGILState_GetThisThreadState();
  if (is_c_thread && !Py_IsInitialized()) return;
  int saved_errno = errno;
  if (is_c_thread) is_callback_on_c_thread = true;
  unless_ended([&] {
    PyGILState_STATE state = PyGILState_Ensure();
    {
      [[maybe_unused]] ModuleLock lock;
      SavedError pending = PyErr_Occurred() ? SavedError::take() : SavedError();
      action();
      pending.restore();
    }
    PyGILState_Release(state);
  });
  if (is_c_thread) is_callback_on_c_thread = false;
  errno = saved_errno;
}

// Frees a handle that a failed call has made. An error from `free` is dropped, since the call's own is the one to
// raise.
template <class Free>
void free_after_failure(Free free) {
  with_python([&] {
    try {
      free_in_turn(free);
    } catch (...) {
      park_if_ended();
    }
  });
}

}  // namespace cwrap
