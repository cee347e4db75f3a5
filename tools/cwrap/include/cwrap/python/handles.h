// Handles as arguments and results.
#pragma once
#include "handle_class.h"

namespace CWRAP_HIDDEN cwrap {

using Slots = std::initializer_list<int>;

CWRAP_SHARED void* read_pointer(const Frame& frame, int index, const HandleClass& kind) {
  PyObject* object = frame.object(index);
  if (type_of(object) != kind.type) {
    Object expected = attribute(kind.type, "__module__");
    frame.fail_type(index, (python_text("a %S.", expected.get()) << kind.name).c_str(), object);
  }
  Handle* handle = reinterpret_cast<Handle*>(object);
  if (handle->closed) frame.fail("ValueError", "%s must be an open %s, got a closed one", frame.name(index), kind.name);
  return handle->pointer;
}

template <class Pointer>
Pointer read_handle(const Frame& frame, int index, const HandleClass& kind) {
  return static_cast<Pointer>(read_pointer(frame, index, kind));
}

// Makes `owner` hold some arguments, and whatever memory C was given for them.
CWRAP_SHARED void keep_alive(Frame& frame, PyObject* owner, Slots slots) {
  Handle* handle = as_handle(owner);
  for (int index : slots) {
    PyObject* object = frame.object(index);
    if (object == Py_None || object == owner) continue;
    if (Handle* consumed = as_handle(object); consumed && consumed->closed && !consumed->owned) {
      while (Kept* kept = consumed->kept) {  // C's object lives on in the owner, and so does what it needs
        consumed->kept = kept->next;
        kept->next = handle->kept;
        handle->kept = kept;
        if (kept->object == owner) {
          handle->users--;
          kept->object = Py_NewRef(Py_None);
          Py_DecRef(owner);
        }
      }
      continue;
    }
    if (!handle->kept_keys) handle->kept_keys = Object(PySet_New(nullptr)).release();
    if (!frame.record_kept(index, handle->kept_keys)) continue;
    Kept* kept = handle->kept = new Kept{handle->kept, object, frame.hand_over(index)};
    Py_INCREF(object);
    if (Handle* parent = as_handle(object)) parent->users++;
    outlast_call(kept->memory);
  }
}

CWRAP_SHARED Object allocate_handle(const HandleClass& kind, const void* pointer) {
  Object object = PyType_GenericAlloc(as_type(kind.type), 0);
  Handle* handle = reinterpret_cast<Handle*>(object.get());
  handle->turn.create();
  handle->pointer = const_cast<void*>(pointer);
  return object;
}

inline PyObject* borrowed_handle(Frame& frame, const HandleClass& kind, const void* pointer, Slots kept = {}) {
  if (!pointer) return Py_NewRef(Py_None);
  Object object = allocate_handle(kind, pointer);
  keep_alive(frame, object.get(), kept);
  return object.release();
}

// Takes the pointer over from `guard`.
template <class Guard>
PyObject* owned_handle(Frame& frame, const HandleClass& kind, const void* pointer, Guard& guard, Free free,
                       Slots kept = {}) {
  PyObject* object = borrowed_handle(frame, kind, pointer, kept);
  if (Handle* handle = as_handle(object)) {
    handle->owned = true;
    handle->free = free;
  }
  guard.cancel();
  return object;
}

// For a wrapper of the handle's own `free`: if others still use it, closing will have to do.
inline bool close_if_in_use(const Frame& frame, int index) {
  Handle* handle = as_handle(frame.object(index));
  return handle && handle->owned && handle->users > 1 && (handle->closed = true);
}

CWRAP_SHARED void expect_consumable(const Frame& frame, int index) {
  Handle* handle = as_handle(frame.object(index));
  if (handle && (!handle->owned || handle->users > 1))
    frame.fail("ValueError", "%s cannot be handed over to C: it is %s", frame.name(index),
               handle->owned ? "still in use by another handle, argument or call" : "borrowed");
}

inline void consume(const Frame& frame, int index) {
  if (Handle* handle = as_handle(frame.object(index))) {
    handle->closed = true;
    handle->owned = false;
  }
}

}  // namespace cwrap
