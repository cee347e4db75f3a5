// The lock with which calls on one handle take turns. All of it is used with the GIL held.
#pragma once
#include "gil.h"

namespace CWRAP_HIDDEN cwrap {

class Turn {
 public:
  // A Turn lives in zeroed memory that Python allocated, so it has these in place of a constructor and destructor.
  void create() {
    [[maybe_unused]] static int watching = pthread_atfork(nullptr, nullptr, [] { forks_++; });
    pthread_mutex_init(&mutex_, nullptr);
    forks_seen_ = forks_;
  }
  void destroy() { pthread_mutex_destroy(&mutex_); }

  // False if the process has forked in the middle of a call, which may never end.
  bool take() {
    if (CWRAP_UNLIKELY(forks_seen_ != forks_)) {
      if (depth_) return false;
      create();  // a thread that is gone may have got the mutex, and been waiting for the GIL
    }
    if (!is_mine() && pthread_mutex_trylock(&mutex_) != 0) {  // a callback may use its own handle
      ReleaseGil gil;
      pthread_mutex_lock(&mutex_);
    }
    holder_ = pthread_self();
    depth_++;
    return true;
  }

  bool is_mine() const { return depth_ && pthread_equal(holder_, pthread_self()); }
  bool is_taken() const { return depth_; }
  bool is_nested() const { return depth_ > 1; }

  void end() {
    if (--depth_ == 0) pthread_mutex_unlock(&mutex_);
  }

 private:
  static inline unsigned forks_;  // between the first process and this one

  pthread_mutex_t mutex_;
  pthread_t holder_;
  int depth_;
  unsigned forks_seen_;
};

}  // namespace cwrap
