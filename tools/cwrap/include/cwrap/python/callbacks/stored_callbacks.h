// Callbacks that C stores, and may call at any time and from any thread.
#pragma once
#include "call_in_progress.h"
#include "callbacks.h"
#include "exit_gate.h"
#include "ticket_table.h"
// After Python.h:
#include <utility>

namespace CWRAP_HIDDEN cwrap {

// One callback argument of one wrapper. Without userdata, each of its callables needs a C function of its own.
struct StoredSite {
  static constexpr int kThunks = 128;

  const char* function;
  const char* result_name;
  bool nullable;
  uintptr_t by_thunk[kThunks] = {};  // tickets
  int last_thunk = -1;
};

// The userdata of a call's callbacks. It is a number, not an address, so that a call that comes too late can be
// recognised.
inline uintptr_t new_ticket() {
  static uintptr_t count;
  return mixed(0, ++count);
}

// The same whenever one pointer is given the same `callbacks` again, so that they are held once. One with
// `keep_alive: latest` is not among those: it takes over the ticket of the one before it, and any call under way.
inline uintptr_t ticket_for(const Frame& frame, PyObject* owner, Slots callbacks) {
  Handle *handle = as_handle(owner), *holder = holder_of(handle);
  if (!holder->serial) holder->serial = new_ticket();
  uintptr_t ticket = mixed(holder->serial, mixed(uintptr_t(&frame.signature), uintptr_t(handle ? handle->pointer : 0)));
  for (int index : callbacks) ticket = mixed(ticket, uintptr_t(frame.object(index)));
  return ticket;
}

// Where C is given no userdata, its context is the handle's own pointer, and the newest callable is the one meant.
inline uintptr_t pointer_as_ticket(PyObject* holder) {
  const Handle* handle = as_handle(holder);
  return handle ? uintptr_t(handle->pointer) : 0;
}

// The call holds it at first, and then hands it over with the rest of `keep_alive`. Of those with one ticket, the
// first is the one that runs.
class Stored : public Held, public InTicketTable<Stored, StoredSite> {
 public:
  // Null for None. With `may_share`, it may be one that the holder has already.
  CWRAP_SHARED static Stored* make(Frame& frame, int index, StoredSite& site, uintptr_t ticket, bool may_share) {
    PyObject* function = frame.object(index);
    if (function == Py_None && site.nullable) return nullptr;
    if (!PyCallable_Check(function)) frame.fail_type(index, "callable", function);
    ExitGate::watch();
    c_has_stored_callbacks = true;
    Stored* known = may_share ? find(site, ticket) : nullptr;
    if (known && known->holder_ && known->function_.get() == function) return known;
    Stored& made = frame.hold<Stored>(index);
    made.memory = &made;
    made.function_ = Object::borrow(function);
    made.add_first(site, ticket);
    return &made;
  }

  ~Stored() override { withdraw(); }

  void* referent() const override { return function_.get(); }

  void kept_by(void* handle) override {
    holder_ = static_cast<Handle*>(handle);
    if (holder_) holder_->has_callbacks = true;
    else withdraw();
  }

  void was_refused() override {
    if (site_) move_last();
  }

  // One for each ticket. In turn, so that a call that comes too late is unlikely to reach another callable.
  CWRAP_SHARED int thunk(const Reporter& reporter) {
    for (Stored* other = next_with_ticket(); other != this && thunk_ < 0; other = other->next_with_ticket())
      thunk_ = other->thunk_;
    if (thunk_ >= 0 || take_free_thunk()) return thunk_;
    // Handles in cycles hold their thunks until the collector runs, and it does not know that thunks are scarce.
    Object(PyObject_CallMethod(Object(PyImport_ImportModule("gc")).get(), "collect", nullptr));
    if (take_free_thunk()) return thunk_;
    reporter.fail("RuntimeError", "C can store %d callables for %s at a time, since its type has no `userdata`",
                  StoredSite::kThunks, reporter.name(parameter));
  }

  // Runs `body` for the callable that C means, with the GIL. False unless that ran to its end.
  template <class Key, class Body>
  static bool invoke(StoredSite& site, Key thunk_or_userdata, Body body) noexcept {
    bool has_run = false;
    if (ExitGate gate; gate.is_admitted()) {
      with_python([&] {
        if constexpr (std::is_same_v<Key, int>) has_run = run(find(site, site.by_thunk[thunk_or_userdata]), site, body);
        else has_run = run(find(site, uintptr_t(thunk_or_userdata)), site, body);
      });
    }
    return has_run;
  }

 private:
  bool take_free_thunk() {
    for (int tries = 0; thunk_ < 0 && tries < StoredSite::kThunks; tries++) {
      int next = site_->last_thunk = (site_->last_thunk + 1) % StoredSite::kThunks;
      if (!site_->by_thunk[next]) site_->by_thunk[thunk_ = next] = ticket_;
    }
    return thunk_ >= 0;
  }

  // The callable may replace itself, so `stored` may be gone once it has run.
  template <class Body>
  static bool run(const Stored* stored, const StoredSite& site, Body& body) {
    CallInProgress* waiting = CallInProgress::innermost;
    if ((waiting && waiting->has_failed()) || (stored && stored->holder_ && stored->holder_->is_garbage)) return false;
    StoredCallbackScope scope(stored ? stored->holder_ : nullptr);
    Object function = Object::borrow(stored ? stored->function_.get() : Py_None);
    try {
      if (!stored)
        fail("RuntimeError", "C called a callback of %s() that nothing holds any more, or with the wrong userdata",
             site.function);
      Invocation call(function.get(), site.function, site.result_name);
      body(call);
      return true;
    } catch (...) {
      raise_current();
    }
    if (waiting) waiting->fail_later();
    else PyErr_WriteUnraisable(stored ? function.get() : nullptr);
    return false;
  }

  void withdraw() {
    StoredSite* site = site_;
    if (!site) return;
    park_if_ended();
    if (remove() && thunk_ >= 0) site->by_thunk[thunk_] = 0;
  }

  Object function_;
  Handle* holder_ = nullptr;
  int thunk_ = -1;
};

// C functions that each tell `body` their number.
template <class Tag, class R, class... A>
struct Thunks {
  static inline R (*body)(int, A...);

  template <int Number>
  static R thunk(A... arguments) {
    return body(Number, arguments...);
  }

  template <int... Numbers>
  static auto at(int number, std::integer_sequence<int, Numbers...>) {
    static constexpr R (*all[])(A...) = {thunk<Numbers>...};
    return all[number];
  }
};

template <class Tag, class R, class... A>
auto thunk_of(const Reporter& reporter, Stored* stored, R (*body)(int, A...)) -> R (*)(A...) {
  using Pool = Thunks<Tag, R, A...>;
  if (!Pool::body) Pool::body = body;
  return stored ? Pool::at(stored->thunk(reporter), std::make_integer_sequence<int, StoredSite::kThunks>()) : nullptr;
}

template <class Body>
auto thunk_for(const Reporter& reporter, Stored* stored, Body body) {
  return thunk_of<Body>(reporter, stored, +body);
}

}  // namespace cwrap
