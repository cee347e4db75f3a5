// The life of a handle: its pointer is freed once, when it is closed and nothing uses it.
#pragma once
#include <pthread.h>

#include "frame.h"

namespace CWRAP_HIDDEN cwrap {

using Free = void (*)(void*);

// Something that a handle keeps alive, with any buffer or copy that C was given for it.
struct Kept {
  Kept* next;
  PyObject* object;
  Held* memory;
};

struct Handle {
  PyObject_HEAD
  void* pointer;
  Free free;
  bool owned;
  bool closed;
  Py_ssize_t users;  // calls in progress, and handles that keep this one alive
  Kept* kept;
  PyObject* weak_references;
  pthread_mutex_t turn;  // recursive, since a callback may use the handle that called it
};

inline void deallocate_handle(PyObject* object);

inline Handle* as_handle(PyObject* object) {
  bool is_handle = PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) == reinterpret_cast<void*>(deallocate_handle);
  return is_handle ? reinterpret_cast<Handle*>(object) : nullptr;
}

CWRAP_SHARED void free_if_unused(Handle* handle) noexcept {
  if (!handle->closed || handle->users || !handle->pointer) return;
  void* pointer = handle->pointer;
  handle->pointer = nullptr;
  try {
    if (handle->owned && handle->free) handle->free(pointer);
  } catch (...) {
    SavedError pending = SavedError::take();
    raise_current();
    PyErr_WriteUnraisable(type_of(&handle->ob_base));
    pending.restore();
  }

  // A queue, not recursion: a chain of handles may be longer than the stack is deep.
  static thread_local Kept* queue;
  static thread_local bool draining;
  while (Kept* kept = handle->kept) handle->kept = kept->next, kept->next = queue, queue = kept;
  if (draining) return;
  draining = true;
  while (Kept* kept = queue) {
    queue = kept->next;
    if (Handle* parent = as_handle(kept->object)) parent->users--, free_if_unused(parent);
    release_all(kept->memory);
    Py_DecRef(kept->object);
    delete kept;
  }
  draining = false;
}

inline int clear_handle(PyObject* object) {
  [[maybe_unused]] ModuleLock lock;
  Handle* handle = reinterpret_cast<Handle*>(object);
  handle->closed = true;
  free_if_unused(handle);
  return 0;
}

inline int traverse_handle(PyObject* object, visitproc visit, void* arg) {
  Py_VISIT(type_of(object));
  for (Kept* kept = reinterpret_cast<Handle*>(object)->kept; kept; kept = kept->next) {
    Py_VISIT(kept->object);
    for (Held* item = kept->memory; item; item = item->next) Py_VISIT(static_cast<PyObject*>(item->referent()));
  }
  return 0;
}

inline void deallocate_handle(PyObject* object) {
  PyObject* type = type_of(object);
  PyObject_GC_UnTrack(object);
  PyObject_ClearWeakRefs(object);
  clear_handle(object);
  pthread_mutex_destroy(&reinterpret_cast<Handle*>(object)->turn);
  PyObject_GC_Del(object);
  Py_DecRef(type);
}

CWRAP_SHARED void take_turn(Handle* handle) {
  if (pthread_mutex_trylock(&handle->turn) != 0) {
    ReleaseGil gil;
    pthread_mutex_lock(&handle->turn);
  }
  handle->users++;
}

CWRAP_SHARED void end_turn(Handle* handle) noexcept {
  handle->users--;
  pthread_mutex_unlock(&handle->turn);
  free_if_unused(handle);
}

// Has the handles among some objects to itself. It waits in the order of their addresses, so that
// f(a, b) and f(b, a) cannot deadlock.
template <int Count>
class Turns {
 public:
  template <class... Objects>
  explicit Turns(Objects*... objects) {
    for (Handle* handle : {as_handle(objects)...}) {
      if (!handle) continue;
      int at = count_++;
      for (; Count > 1 && at > 0 && handles_[at - 1] > handle; at--) handles_[at] = handles_[at - 1];
      handles_[at] = handle;
    }
    for (int i = 0; i < count_; i++) take_turn(handles_[i]);
  }
  Turns(const Turns&) = delete;

  ~Turns() {
    while (count_) end_turn(handles_[--count_]);
  }

 private:
  Handle* handles_[Count] = {};
  int count_ = 0;
};

template <class... Objects>
Turns(Objects*...) -> Turns<sizeof...(Objects)>;

}  // namespace cwrap
