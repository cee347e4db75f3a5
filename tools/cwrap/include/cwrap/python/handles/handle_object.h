// The Python object behind a handle, and the rules for freeing its C pointer.
//
// Closing and freeing are two steps. close(), `with` and the garbage collector only mark a handle as closed. The
// pointer is freed once it is closed and has no users, which are the calls in progress on it, and the handles and
// views that hold it. So C never sees a pointer that has been freed, and never frees one twice.
#pragma once
#include "handle_status.h"
#include "holdings.h"
#include "../threads/turn.h"

namespace CWRAP_HIDDEN cwrap {

struct Handle;

// It throws if C says that it has failed. It gets the handle too, since C may need that one's parent.
using Free = void (*)(void* pointer, const Handle* handle);

struct Handle {
  PyObject_HEAD
  void* pointer;
  Free free;
  void* storage;  // what `pointer` points to, if cwrap has allocated that
  bool owned;     // Python is to free the pointer; false if it is borrowed, or C has taken it over
  bool closed;
  bool has_callbacks;  // C may call Python through it at any time
  bool is_const;       // C gave a pointer to const, which may lie in read-only memory
  uintptr_t serial;    // tells it from an earlier handle at its address; zero until a callback needs it
  bool is_garbage;     // the collector is about to clear what it keeps
  Handle* lender;      // set if it is valid only while that handle, which it keeps, is lent to a callback
  Py_ssize_t users;    // calls in progress, and handles and views that keep this one alive
  Holdings holdings;   // what it keeps alive
  PyObject* weak_references;
  Turn turn;  // see handle_turns.h

  bool is_closed() const { return closed || (lender && lender->closed); }
};

// A stored callback that this thread is running, and the handle that holds it. Nested ones form a chain.
struct RunningCallback {
  const Handle* handle;
  const RunningCallback* outer;

  static inline thread_local const RunningCallback* innermost;

  // Whether this thread is inside a callback that `wanted` holds.
  static bool is_held_by(const Handle* wanted) {
    const RunningCallback* running = innermost;
    while (running && running->handle != wanted) running = running->outer;
    return running;
  }
};

inline void deallocate_handle(PyObject* object);

// Null unless the object is one of this module's handles, whose classes all share one deallocator.
inline Handle* as_handle(PyObject* object) {
  bool is_handle =
      object != Py_None && PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) == reinterpret_cast<void*>(deallocate_handle);
  return is_handle ? reinterpret_cast<Handle*>(object) : nullptr;
}

inline void free_if_unused(Handle* handle) noexcept;

// Lets go of everything in a chain. That may free a handle which holds others in turn, and such a line of handles may
// be longer than the stack is deep. So the work goes through a queue, and not through recursion.
inline void release_kept(Kept* first) {
  static thread_local Kept* queue;
  static thread_local bool draining;
  while (Kept* kept = first) {
    first = kept->next;
    kept->set_holder(nullptr);
    kept->is_released = true;
    if (kept->views) continue;
    kept->next = queue;
    queue = kept;
  }
  if (draining) return;
  draining = true;
  while (Kept* kept = queue) {
    queue = kept->next;
    if (Handle* parent = as_handle(kept->object)) {
      parent->users--;
      free_if_unused(parent);
    }
    release_all(kept->memory);
    Py_DecRef(kept->object);
    delete kept;
  }
  draining = false;
}

// Lets go of what `keep_alive: latest` has replaced, now that no call can be using it.
CWRAP_SHARED void release_replaced(Handle* holder) {
  Kept* replaced = holder->holdings.replaced;
  holder->holdings.replaced = nullptr;
  release_kept(replaced);
}

// Frees the pointer, and then lets go of what the handle holds. A failure goes to Closing::report().
inline void free_now(Handle* handle) {
  void* pointer = handle->pointer;
  handle->pointer = nullptr;
  try {
    if (handle->owned && handle->free) free_in_turn([=] { handle->free(pointer, handle); });
  } catch (...) {
    park_if_ended();
    SavedError pending = SavedError::take();
    raise_current();
    Closing::report(type_of(&handle->ob_base));
    pending.restore();
  }
  free(handle->storage);
  handle->storage = nullptr;
  handle->lender = nullptr;
  release_kept(handle->holdings.take_all());
}

inline void free_if_unused(Handle* handle) noexcept {
  if (handle->closed && !handle->users && handle->pointer) unless_ended([=] { free_now(handle); });
}

// The tp_clear slot, which closes the handle.
inline int clear_handle(PyObject* object) {
  [[maybe_unused]] ModuleLock lock;
  Handle* handle = reinterpret_cast<Handle*>(object);
  handle->closed = true;
  free_if_unused(handle);
  return 0;
}

// The collector runs on any thread, even one that the call which has the module's turn is waiting for. So it does not
// wait. The handle comes back to life, and is freed at the end of that turn.
class PostponedGarbage {
 public:
  static void add(PyObject* handle) {
    first_ = new Kept{first_, Py_NewRef(handle), nullptr};
    ModuleTurn::postponed = free_all;
  }

  // For what a view has held.
  static void add_chain(Kept* chain) {
    prepend(chain, unreleased_);
    ModuleTurn::postponed = free_all;
  }

 private:
  static void free_all() {
    ModuleTurn::postponed = nullptr;
    Kept* chain = unreleased_;
    unreleased_ = nullptr;
    release_kept(chain);
    while (Kept* garbage = first_) {
      first_ = garbage->next;
      clear_handle(garbage->object);
      Py_DecRef(garbage->object);
      delete garbage;
    }
  }

  static inline Kept* first_;
  static inline Kept* unreleased_;
};

// The tp_finalize slot. The collector runs it before it clears anything of a cycle. A handle with callbacks is freed
// here, while C can still call them from its `free`.
inline void finalize_handle(PyObject* object) {
  [[maybe_unused]] ModuleLock lock;
  Handle* handle = reinterpret_cast<Handle*>(object);
  if (handle->pointer && ModuleTurn::is_with_another_thread()) return PostponedGarbage::add(object);
  if (!handle->has_callbacks) return;
  clear_handle(object);
  handle->is_garbage = true;
}

// The tp_traverse slot, through which the collector finds cycles, such as a callback that refers to its own handle.
inline int traverse_handle(PyObject* object, visitproc visit, void* arg) {
  Py_VISIT(type_of(object));
  int status = 0;
  reinterpret_cast<Handle*>(object)->holdings.for_each([&](const Kept& kept) {
    if (!status) status = visit(kept.object, arg);
    for (const Held* item = kept.memory; item && !status; item = item->next)
      if (void* referent = item->referent()) status = visit(static_cast<PyObject*>(referent), arg);
  });
  return status;
}

inline void deallocate_handle(PyObject* object) {
  PyObject* type = type_of(object);
  PyObject_GC_UnTrack(object);
  PyObject_ClearWeakRefs(object);
  clear_handle(object);
  PyObject_GC_Del(object);
  Py_DecRef(type);
}

}  // namespace cwrap
