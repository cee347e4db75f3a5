// A framework runs kernels on many threads at once. This lock does for `release_gil: false` what the GIL does.
#pragma once
#include "../core/system.h"

namespace CWRAP_HIDDEN cwrap {

class OneAtATime {
 public:
  explicit OneAtATime(bool needed = true) : locked_(needed) {
    if (locked_) mutex_.lock();
  }
  OneAtATime(const OneAtATime&) = delete;
  ~OneAtATime() {
    if (locked_) mutex_.unlock();
  }

 private:
  static void forget_holder() { mutex_.create(); }  // its thread is not in a forked child
  static int start() {
    mutex_.create();
    return in_forked_child(forget_holder);
  }

  static inline Mutex mutex_;
  CWRAP_USED static inline int watches_forks_ = start();
  bool locked_;
};

}  // namespace cwrap
