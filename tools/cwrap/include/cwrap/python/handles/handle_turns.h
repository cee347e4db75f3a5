// Calls on one handle never overlap, even with `release_gil: true`, and a handle is never freed during a call on it.
// So a wrapper starts by taking the turn of each handle that it was given, and keeps those turns until it returns:
//
//   cwrap::Turns turns(self, call.object(0));
#pragma once
#include "handle_object.h"

namespace CWRAP_HIDDEN cwrap {

// Waits until no other thread is in a call on the handle, and then counts as one of its users. It returns false if that
// call will never end. Ctrl-C ends an interruptible wait, which then throws.
CWRAP_SHARED bool take_turn(Handle* handle, bool is_interruptible = true) {
  if (!handle->turn.take(is_interruptible)) return false;
  handle->users++;
  return true;
}

// Undoes take_turn(), and frees the handle if it was closed meanwhile.
CWRAP_SHARED void end_turn(Handle* handle) noexcept {
  park_if_ended();
  if (handle->holdings.replaced && !handle->turn.is_nested()) unless_ended([=] { release_replaced(handle); });
  handle->users--;
  handle->turn.end();
  free_if_unused(handle);
}

[[noreturn]] CWRAP_COLD void fail_abandoned(Handle* handle) {
  if (!Py_IsInitialized())
    fail("RuntimeError", "this %s is in a call on a thread that Python has stopped, so it cannot be used",
         type_name(&handle->ob_base).c_str());
  fail("RuntimeError", "this %s was in the middle of a call when the process forked, so it cannot be used here",
       type_name(&handle->ob_base).c_str());
}

// Holds the turns of several handles until it is destroyed. Every call takes them in the order of their addresses, so
// that f(a, b) and f(b, a) cannot deadlock. `Handles` is anything that can be indexed, and a subclass fills it.
template <class Handles>
class OrderedTurns {
 protected:
  OrderedTurns() = default;
  OrderedTurns(const OrderedTurns&) = delete;

  CWRAP_INLINE ~OrderedTurns() {
    while (taken_) end_turn(handles_[--taken_]);
  }

  // The first `count` handles must be sorted by address.
  CWRAP_INLINE void take(int count) {
    for (; taken_ < count; taken_++)
      if (!take_turn(handles_[taken_])) fail_abandoned(handles_[taken_]);
  }

  Handles handles_ = {};

 private:
  int taken_ = 0;
};

// Holds the turns of those objects that are handles. Any other object is left for unpacking to refuse.
template <int Count>
class Turns : OrderedTurns<Handle* [Count]> {
 public:
  template <class... Objects>
  explicit Turns(Objects * ... objects) {
    Handle** sorted = this->handles_;
    int count = 0;
    for (Handle* handle : {as_handle(objects)...}) {  // an insertion sort
      if (!handle) continue;
      int at = count++;
      for (; Count > 1 && at > 0 && sorted[at - 1] > handle; at--) sorted[at] = sorted[at - 1];
      sorted[at] = handle;
    }
    this->take(count);
  }
};

template <class... Objects>
Turns(Objects*...) -> Turns<sizeof...(Objects)>;

}  // namespace cwrap
