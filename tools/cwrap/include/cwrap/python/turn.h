// The lock with which calls on one handle take turns. All of it is used with the GIL held.
#pragma once
#include "gil.h"

namespace CWRAP_HIDDEN cwrap {

class Turn {
 public:
  // A Turn lives in zeroed memory that Python allocated, so it has these in place of a constructor and destructor.
  void create() {
    [[maybe_unused]] static int watching = in_forked_child([] { forks_++; });
    mutex_.create();
    forks_seen_ = forks_;
  }
  void destroy() { mutex_.destroy(); }

  // False if the process has forked in the middle of a call, which may never end.
  bool take() {
    if (CWRAP_UNLIKELY(forks_seen_ != forks_)) {
      if (depth_) return false;
      create();  // a thread that is gone may have got the mutex, and been waiting for the GIL
    }
    if (!is_mine() && !mutex_.try_lock()) {  // a callback may use its own handle
      ReleaseGil gil;
      mutex_.lock();
    }
    holder_ = this_thread();
    depth_++;
    return true;
  }

  bool is_mine() const { return depth_ && is_this_thread(holder_); }
  bool is_taken() const { return depth_; }
  bool is_nested() const { return depth_ > 1; }

  void end() {
    if (--depth_ == 0) mutex_.unlock();
  }

 private:
  static inline unsigned forks_;  // between the first process and this one

  Mutex mutex_;
  Thread holder_;
  int depth_;
  unsigned forks_seen_;
};

}  // namespace cwrap
