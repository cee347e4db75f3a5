// A Fortran routine is not reentrant unless it says so: its local arrays may be static. A callback gives up the
// module's turn, so another thread could enter the routine that is waiting for that callback. Fortran routines with
// callbacks therefore share a second turn, which they keep throughout. The module's other functions do not need it.
#pragma once
#include "turn.h"

namespace CWRAP_HIDDEN cwrap {

class NoReentry {
 public:
  // A callback on one of C's threads does not wait, since the routine that has the turn may be waiting for it.
  CWRAP_SHARED explicit NoReentry(bool is_needed = true) {
    if (!is_needed || is_callback_on_c_thread) return;
    is_taken_ = turn_.take(/* interruptible */ true);
    if (is_taken_ || turn_.is_mine()) return;
    turn_ = new_turn();  // its thread is gone, after a fork or as Python exits
    is_taken_ = turn_.take(/* interruptible */ false);
  }
  NoReentry(const NoReentry&) = delete;

  ~NoReentry() {
    park_if_ended();
    if (is_taken_) turn_.end();
  }

 private:
  static Turn new_turn() {
    Turn turn{};
    turn.create();
    return turn;
  }

  static inline Turn turn_ = new_turn();
  bool is_taken_ = false;
};

}  // namespace cwrap
