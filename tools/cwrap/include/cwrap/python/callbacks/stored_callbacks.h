// Callbacks with `keep_alive`, which C stores and may call at any time and from any thread.
//
// Each Python callable is a Stored, which a handle holds. C's userdata is a number, called a ticket, by which the
// trampoline finds the Stored in a table. A call that comes after the handle has let go finds nothing, and so is an
// error and not a crash.
//
// Some C APIs have no userdata. There each callable gets a C function of its own, a thunk, from a fixed pool, and the
// number of the thunk leads to the ticket.
#pragma once
#include "call_in_progress.h"
#include "callbacks.h"
#include "exit_gate.h"
#include "ticket_table.h"
// After Python.h:
#include <utility>

namespace CWRAP_HIDDEN cwrap {

// Describes one callback argument of one wrapper. It is a static variable.
struct StoredSite {
  static constexpr int kThunks = 128;

  const char* function;
  const char* result_name;
  bool nullable;
  uintptr_t by_thunk[kThunks] = {};  // the ticket of each thunk; zero if it is free
  int last_thunk = -1;
};

// A ticket that no other call has.
inline uintptr_t new_ticket() {
  static uintptr_t count;
  return mix_hash(0, ++count);
}

// A ticket that is the same whenever one function gives one pointer the same `callbacks` again, so that they are held
// only once. A callback with `keep_alive: latest` is left out of `callbacks`. Its successor therefore gets the same
// ticket, and answers any call that was on its way to it.
inline uintptr_t ticket_for(const Frame& frame, PyObject* owner, Slots callbacks) {
  Handle *handle = as_handle(owner), *holder = holder_of(handle);
  if (!holder->serial) holder->serial = new_ticket();
  uintptr_t ticket =
      mix_hash(holder->serial, mix_hash(uintptr_t(&frame.signature), uintptr_t(handle ? handle->pointer : 0)));
  for (int index : callbacks) ticket = mix_hash(ticket, uintptr_t(frame.object(index)));
  return ticket;
}

// For a library that passes the handle's own pointer as the context of all its callbacks, as expat can.
inline uintptr_t pointer_as_ticket(PyObject* holder) {
  const Handle* handle = as_handle(holder);
  return handle ? uintptr_t(handle->pointer) : 0;
}

// One stored callable. The call holds it at first, and then hands it to a handle, as it does any argument with
// `keep_alive`. If several have one ticket, the first in the table is the one that runs.
class Stored : public Held, public TicketTableEntry<Stored, StoredSite> {
 public:
  // Reads the argument, and returns null for None. With `may_share`, the result may be one that the holder has already.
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

  // The setter has failed, so C presumably still wants the earlier callable.
  void was_refused() override {
    if (site_) move_last();
  }

  // The number of this ticket's thunk. Free thunks are taken in rotation, so that a call that comes too late is
  // unlikely to reach another callable.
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

  // Runs `body` with the GIL, for the callable that C means. It returns false if `body` raised or did not run.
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

  // Leaves the table, and frees the thunk unless another Stored has the same ticket.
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

// A pool of C functions with one signature, each of which calls `body` with its own number. `Tag` makes a separate pool
// for each site.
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

// The function pointer that C gets for `stored`, or null if that is null. `body` is a lambda without captures.
template <class Body>
auto thunk_for(const Reporter& reporter, Stored* stored, Body body) {
  return thunk_of<Body>(reporter, stored, +body);
}

}  // namespace cwrap
