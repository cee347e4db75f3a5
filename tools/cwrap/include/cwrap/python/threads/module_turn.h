// C is not assumed to be thread-safe, so calls into one module take turns. A wrapper holds the turn from when its
// arguments are unpacked until its results are copied, while it has released the GIL too:
//
//   cwrap::ModuleTurn turn;
//   cwrap::ReleaseGil gil;
//   const tm* result = gmtime(&arg_time);
//   gil.retake();
//   return pack_Tm(call, *result);
#pragma once
#include "../arrays/tensors.h"
#include "turn_queue.h"

namespace CWRAP_HIDDEN cwrap {

// Whether this is a thread that C started, in the middle of a callback.
inline thread_local bool is_callback_on_c_thread;
// In a callback that lasts for one call, the thread that made that call.
inline thread_local const Thread* callback_caller;

// One call's hold on the module's turn. The holds form a chain, since one thread has several when calls nest, as when a
// hook drops a handle. `Guard` is the lock that protects the chain; see turn_queue.h.
template <class Guard>
class BasicTurn {
 public:
  BasicTurn(const BasicTurn&) = delete;

  CWRAP_INLINE ~BasicTurn() { end(); }

  // Gives up this hold. It does no harm to call this twice.
  CWRAP_INLINE void end() {
    [[maybe_unused]] Guard guard;
    BasicTurn** link = &holders_;
    while (*link && *link != this) link = &(*link)->next_;
    if (!*link) return;  // it has ended already, or was not needed
    *link = next_;
    wake_next();
  }

  // Gives up this thread's turn for as long as it lives.
  class Pause {
   public:
    Pause() : paused_(take_out(/* this thread's */ true)) {
      if (paused_) wake_next();
    }
    Pause(const Pause&) = delete;

    ~Pause() {
      park_if_ended();
      if (paused_ && is_contended()) wait(/* interruptible */ false);  // C must not go on without it
      while (BasicTurn* turn = paused_) {
        paused_ = turn->next_;
        turn->hold();
      }
    }

   private:
    BasicTurn* paused_;
  };

 protected:
  CWRAP_INLINE explicit BasicTurn(bool awaits_callbacks) : awaits_callbacks_(awaits_callbacks) {}

  static CWRAP_INLINE bool is_taken() { return CWRAP_UNLIKELY(holders_); }
  static bool is_with_another_thread() {
    const BasicTurn* turn = holders_;
    while (turn && is_this_thread(turn->thread_)) turn = turn->next_;
    return turn;
  }
  static CWRAP_INLINE bool is_contended() { return CWRAP_UNLIKELY(holders_ || !queue_.is_empty()); }

  static CWRAP_INLINE void wake_next() {
    if (CWRAP_UNLIKELY(!queue_.is_empty())) queue_.wake();
  }

  CWRAP_INLINE void hold() {
    next_ = holders_;
    holders_ = this;
  }

  // Waits until no other thread has the turn. There is one exception: a callback on C's own thread does not wait for a
  // call that may be waiting for that callback, and so runs beside it.
  CWRAP_COLD_TEMPLATE static void wait(bool is_interruptible) {
    const bool is_callback = is_callback_on_c_thread;
    bool is_nested = false;
    for (const BasicTurn* turn = holders_; turn; turn = turn->next_) is_nested |= is_this_thread(turn->thread_);
    auto is_free = [=] {
      for (BasicTurn* turn = holders_; turn; turn = turn->next_)
        if (!is_this_thread(turn->thread_) && !(is_callback && turn->may_await_this_callback())) return false;
      return true;
    };
    if (!queue_.template wait_until<Guard>(is_free, {is_interruptible, is_nested || is_callback}))
      forget_other_threads();
  }

  // In a forked child, and once Python exits, their calls never end.
  static void forget_other_threads() {
    take_out(/* this thread's */ false);
    queue_.forget_waiters();
  }

 private:
  // Whether this hold's call may be waiting for the callback that the current thread is running. Any function could be
  // waiting for the thread of a stored callback, as one that stops a worker does. Few are, so an ordinary call is taken
  // to be one of them only after it has blocked the callback for a second.
  bool may_await_this_callback() {
    constexpr int64_t kLongTime = 1000;  // milliseconds
    if (awaits_callbacks_ || callback_caller) return awaits_callbacks_;
    if (!has_blocked_since_) has_blocked_since_ = coarse_milliseconds();
    return coarse_milliseconds() - has_blocked_since_ >= kLongTime;
  }

  // Removes the holds of this thread, or else those of all the others, and returns them as a chain.
  static BasicTurn* take_out(bool of_this_thread) {
    BasicTurn* taken = nullptr;
    auto matches = [=](const BasicTurn& turn) { return is_this_thread(turn.thread_) == of_this_thread; };
    move_nodes(holders_, taken, matches, &BasicTurn::next_);
    return taken;
  }

  static inline BasicTurn* holders_;  // newest first
  static inline TurnQueue queue_;

  BasicTurn* next_;
  Thread thread_ = this_thread();
  bool awaits_callbacks_;
  int64_t has_blocked_since_ = 0;
};

// The turn as a CPython wrapper holds it, from its constructor to its destructor.
class ModuleTurn : public BasicTurn<GilGuard> {
 public:
  // `awaits_callbacks`: C may wait for a thread of its own, which may be running a callback.
  CWRAP_SHARED explicit ModuleTurn(bool is_needed = true, bool awaits_callbacks = false, bool is_interruptible = true)
      : BasicTurn(awaits_callbacks) {
    if (!is_needed) return;
    if (is_contended()) wait(is_interruptible);
    hold();
  }

  CWRAP_SHARED ~ModuleTurn() {
    if (CWRAP_UNLIKELY(postponed) && !is_with_another_thread()) unless_ended(postponed);
  }

  using BasicTurn::is_with_another_thread;
  static inline void (*postponed)();  // work that could not wait for the turn, and runs as the next one ends

  // For a wrapper that keeps the GIL and runs no C but its one call. No other call can start meanwhile, so it need not
  // hold the turn, only wait for it.
  static CWRAP_INLINE void wait_until_free() {
    if (is_taken()) wait_and_pass_on();
  }

  // The same for a wrapper with arrays. It has not held its tensors' storage, since no other thread was to run. Waiting
  // lets them run, so it must hold that storage first.
  static CWRAP_INLINE void wait_until_free(Frame& call) {
    if (is_taken()) hold_tensors_and_wait(call);
  }

 private:
  CWRAP_COLD static void wait_and_pass_on() {
    wait(/* interruptible */ true);
    wake_next();
  }

  CWRAP_COLD static void hold_tensors_and_wait(Frame& call) {
    if (call.has_unheld_tensors) tensors::hold_unheld_slots(call, call.signature.unheld.last + 1);
    wait_and_pass_on();
  }

  CWRAP_USED static inline int watches_forks_ = in_forked_child(forget_other_threads);
};

// Set once any callback has been stored, after which any `free` may wait for one.
inline bool c_has_stored_callbacks;

// Runs one of C's functions that free something, outside any wrapper.
template <class Free>
void free_in_turn(Free free) {
  ModuleTurn turn(/* needed */ true, /* awaits callbacks */ c_has_stored_callbacks, /* interruptible */ false);
  ReleaseGil gil(c_has_stored_callbacks);  // C may wait for a thread of its own that is about to call one
  free();
}

}  // namespace cwrap
