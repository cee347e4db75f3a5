// A stored callback may close or drop the very handle whose C code is calling it. That handle must not be freed until
// C has returned. So the callback "pins" it, by counting as one more user. If that is the last user when the callback
// ends, the handle is parked, and is unpinned later, at a point where C no longer runs on it.
#pragma once
#include "../handles/handles.h"

namespace CWRAP_HIDDEN cwrap {

inline void pin(Handle* handle) {
  Py_INCREF(&handle->ob_base);
  handle->users++;
}

inline void unpin(Handle* handle) {
  handle->users--;
  free_if_unused(handle);
  Py_DecRef(&handle->ob_base);
}

// Whether unpinning the handle would free its pointer.
inline bool is_last_pin(Handle* handle) {
  return handle->users == 1 && (handle->closed || Py_REFCNT(&handle->ob_base) == 1);
}

// Pinned handles that wait to be unpinned.
class ParkedHandles {
 public:
  bool is_empty() const { return !first_; }
  void add(Handle* handle) { first_ = new Node{first_, handle}; }

  void unpin_all() {
    while (Node* node = first_) {
      first_ = node->next;
      unpin(node->handle);
      delete node;
    }
  }

 private:
  struct Node {
    Node* next;
    Handle* handle;
  }* first_ = nullptr;
};

// For a callback that interrupts no wrapper, as on a thread of C's own. That thread cannot free the handle, since
// `free` may well join it. So Python's main thread is asked to.
inline void unpin_on_main_thread(Handle* handle) {
  static ParkedHandles parked;
  static bool is_scheduled;
  auto unpin_parked = [](void*) {
    [[maybe_unused]] ModuleLock lock;
    is_scheduled = false;
    parked.unpin_all();
    return 0;
  };
  parked.add(handle);
  if (!is_scheduled) is_scheduled = Py_AddPendingCall(unpin_parked, nullptr) == 0;
}

}  // namespace cwrap
