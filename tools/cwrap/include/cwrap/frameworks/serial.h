// A framework runs kernels on many threads at once. This lock does for `release_gil: false` what the GIL does.
#pragma once
#include <pthread.h>

#include "../core/config.h"

namespace CWRAP_HIDDEN cwrap {

class OneAtATime {
 public:
  explicit OneAtATime(bool needed = true) : locked_(needed) {
    if (locked_) pthread_mutex_lock(&mutex_);
  }
  OneAtATime(const OneAtATime&) = delete;
  ~OneAtATime() {
    if (locked_) pthread_mutex_unlock(&mutex_);
  }

 private:
  static void forget_holder() { pthread_mutex_init(&mutex_, nullptr); }  // its thread is not in a forked child

  static inline pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  [[gnu::used]] static inline int watches_forks_ = pthread_atfork(nullptr, nullptr, forget_holder);
  bool locked_;
};

}  // namespace cwrap
