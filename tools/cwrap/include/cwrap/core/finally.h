// A scope guard. Its action runs once: at run(), or else when the scope is left in any way, unless cancel() came first.
#pragma once
#include "config.h"

namespace CWRAP_HIDDEN cwrap {

template <class Action>
class Finally {
 public:
  explicit Finally(Action action) : action_(action) {}
  Finally(const Finally&) = delete;

  ~Finally() {
    try {
      if (pending_) action_();
    } catch (...) {  // the exception that is already on its way is the one to report
    }
  }

  void run() {
    pending_ = false;
    action_();
  }

  void cancel() { pending_ = false; }

 private:
  Action action_;
  bool pending_ = true;
};

}  // namespace cwrap
