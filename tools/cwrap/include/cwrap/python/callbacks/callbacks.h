// Lets C call a Python callable for the length of one call, as `qsort` calls its comparison.
//
// A C function pointer cannot carry a Python object. So C gets a generated function, the trampoline, and the wrapper
// puts a Callback on a list of those that are active. When C calls the trampoline, invoke() finds the Callback on that
// list, by the userdata that C passes back or else by the thread. An exception cannot pass through C, so it is saved,
// and the wrapper raises it when C returns.
//
// For callbacks that C keeps after the call, see stored_callbacks.h.
#pragma once
#include "lent_arrays.h"
#include "lent_pointers.h"
#include "with_python.h"

namespace CWRAP_HIDDEN cwrap {

// Describes one callback argument of one wrapper. It is a static variable, whose address tells which trampoline C
// called.
struct CallbackSite {
  const char* result_name;
  bool nullable;
};

// One Python callable, active from when the wrapper reads it until the wrapper returns.
class Callback {
 public:
  // A ticket is the number that C gets as its userdata. If the call also stores callbacks, `ticket` is theirs.
  Callback(const Frame& frame, int index, const CallbackSite& site, uintptr_t ticket = 0)
      : frame_(frame),
        site_(site),
        function_(frame.object(index)),
        next_(active_),
        ticket_(ticket ? ticket : ++tickets_) {
    if (!PyCallable_Check(function_) && !(frame.is_none(index) && site.nullable))
      frame.fail_type(index, "callable", function_);
    for (const Callback* each = active_; each; each = each->next_)
      if (&each->frame_ == &frame) ticket_ = each->ticket_;  // C often has one context for several callbacks
    [[maybe_unused]] static int watching = in_forked_child(forget_other_threads);
    active_ = this;
  }
  Callback(const Callback&) = delete;

  ~Callback() {
    park_if_ended();
    Callback** link = &active_;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
  }

  // This is a number and not an address, so that a call that comes too late is an error and not a crash.
  void* userdata() const { return reinterpret_cast<void*>(ticket_); }

  // The wrapper calls this once it has the module's turn. Until then, a call from a thread of C's cannot be meant for
  // it.
  void start() { has_started_ = true; }

  bool has_failed() const { return bool(error_); }

  // Raises what the callable raised, if anything.
  void raise_pending() {
    if (error_) {
      error_.restore();
      throw_python_error();
    }
  }

  // Finds the Callback that C means, and runs `body` for it with the GIL. It returns false if `body` raised or did not
  // run.
  template <class Body>
  static bool invoke(const CallbackSite& site, const void* userdata, Body body) noexcept {
    return invoke_found(site, &userdata, body);
  }

  // For a type without userdata.
  template <class Body>
  static bool invoke(const CallbackSite& site, Body body) noexcept {
    return invoke_found(site, nullptr, body);
  }

 private:
  template <class Body>
  static bool invoke_found(const CallbackSite& site, const void* const* userdata, Body& body) {
    bool has_run = false;
    with_python([&] {
      Callback* callback = find(site, userdata);
      has_run = callback && !callback->stopped() && callback->run(body);
    });
    return has_run;
  }

  template <class Body>
  bool run(Body& body) try {
    Finally restore([outer = callback_caller] { callback_caller = outer; });
    callback_caller = &thread_;
    Invocation call(function_, frame_.signature.function, site_.result_name);
    body(call);
    return true;
  } catch (...) {
    raise_current();
    if (stopped()) PyErr_Clear();  // another thread got there first
    else error_ = SavedError::take();
    return false;
  }

  // `userdata` is null for a type that has none. If C's call fits no single Callback, this gives an error to each that
  // it might have meant, and returns null.
  CWRAP_SHARED static Callback* find(const CallbackSite& site, const void* const* userdata) {
    Callback* some = nullptr;
    int count = 0;
    for (Callback* each = active_; each; each = each->next_) {
      if (&each->site_ != &site) continue;
      if (userdata ? each->userdata() == *userdata : is_this_thread(each->thread_)) return each;
      if (!each->has_started_) continue;
      some = each;
      count++;
    }
    if (count == 1 && !userdata) return some;  // from a thread of C's own, with only one call to choose from
    for (Callback* each = active_; each; each = each->next_) {
      if (&each->site_ != &site || !each->has_started_ || each->error_) continue;
      PyErr_SetString(PyExc_RuntimeError, userdata ? "C called a callback with the wrong userdata"
                                                   : "C called a callback without userdata from a thread of its own, "
                                                     "while several calls were in progress");
      each->error_ = SavedError::take();
    }
    if (!count) {
      PyErr_SetString(PyExc_RuntimeError, "C called a callback after the call that it was passed to");
      PyErr_WriteUnraisable(nullptr);
    }
    return nullptr;
  }

  // In a forked child, other threads' calls never end, and the stacks that hold their Callbacks are used again.
  static void forget_other_threads() {
    Callback* forgotten = nullptr;
    move_nodes(
        active_, forgotten, [](const Callback& other) { return !is_this_thread(other.thread_); }, &Callback::next_);
  }

  // Whether any callback of this call has raised, after which none of them runs again.
  bool stopped() const {
    for (const Callback* each = active_; each; each = each->next_)
      if (&each->frame_ == &frame_ && each->error_) return true;
    return false;
  }

  static inline Callback* active_;  // newest first; guarded by the GIL
  static inline uintptr_t tickets_;

  const Frame& frame_;
  const CallbackSite& site_;
  PyObject* function_;
  Callback* next_;
  uintptr_t ticket_;
  Thread thread_ = this_thread();
  SavedError error_;
  bool has_started_ = false;
};

}  // namespace cwrap
