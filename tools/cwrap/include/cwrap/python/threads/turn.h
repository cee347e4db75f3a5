// The lock with which calls on one handle take turns. One thread may take it several times, since a callback may use
// the handle of its own call. All of it is used with the GIL held.
#pragma once
#include "module_turn.h"

namespace CWRAP_HIDDEN cwrap {

class Turn {
 public:
  // A Turn lives in zeroed memory that Python allocated, so it has this in place of a constructor.
  void create() {
    [[maybe_unused]] static int watching = in_forked_child([] { forks_++; });
    forks_seen_ = forks_;
  }

  // Waits for the turn and takes it. It returns false if the call that has it will never end, because the process has
  // forked meanwhile or Python is exiting.
  bool take(bool is_interruptible) {
    if (CWRAP_UNLIKELY(forks_seen_ != forks_)) {
      if (depth_) return false;
      queue_.forget_waiters();
      forks_seen_ = forks_;
    }
    bool is_contended = depth_ ? !is_mine() : !queue_.is_empty();  // a callback may use its own handle
    if (CWRAP_UNLIKELY(is_contended) && !wait(is_interruptible)) return false;
    if (depth_++ == 0) holder_ = this_thread();
    return true;
  }

  // A callback on C's own thread counts as a part of the call that it was passed to.
  bool is_mine() const {
    return depth_ && (is_this_thread(holder_) || (callback_caller && *callback_caller == holder_));
  }
  bool is_taken() const { return depth_; }
  bool is_nested() const { return depth_ > 1; }

  void end() {
    if (--depth_ == 0 && !queue_.is_empty() && forks_seen_ == forks_) queue_.wake();
  }

 private:
  CWRAP_COLD bool wait(bool is_interruptible) {
    do {
      ModuleTurn::Pause pause;  // the call that has this handle may be waiting for the module
      if (!queue_.wait_until<GilGuard>([this] { return !depth_; }, {is_interruptible})) return false;
    } while (depth_);  // another thread came first while the pause ended
    return true;
  }

  static inline unsigned forks_;  // how many forks lie between the first process and this one

  TurnQueue queue_;
  Thread holder_;
  int depth_;  // how many times `holder_` has taken it
  unsigned forks_seen_;
};

}  // namespace cwrap
