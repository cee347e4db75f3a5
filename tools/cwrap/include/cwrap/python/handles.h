// Handles as arguments and results.
#pragma once
#include "keeping.h"

namespace CWRAP_HIDDEN cwrap {

CWRAP_SHARED void* read_pointer(const Frame& frame, int index, const HandleClass& kind) {
  PyObject* object = frame.object(index);
  if (type_of(object) != kind.type) {
    Object expected = attribute(kind.type, "__module__");
    frame.fail_type(index, (python_text("a %S.", expected.get()) << kind.name).c_str(), object);
  }
  Handle* handle = reinterpret_cast<Handle*>(object);
  if (handle->is_closed())
    frame.fail("ValueError", "%s must be an open %s, got a closed one", frame.name(index), kind.name);
  return handle->pointer;
}

template <class Pointer>
Pointer read_handle(const Frame& frame, int index, const HandleClass& kind) {
  return static_cast<Pointer>(read_pointer(frame, index, kind));
}

CWRAP_SHARED Object allocate_handle(const HandleClass& kind, const void* pointer) {
  Object object = PyType_GenericAlloc(as_type(kind.type), 0);
  Handle* handle = reinterpret_cast<Handle*>(object.get());
  handle->turn.create();
  handle->pointer = const_cast<void*>(pointer);
  return object;
}

inline PyObject* new_handle(Frame& frame, const HandleClass& kind, const void* pointer, Slots kept, bool is_borrowed) {
  if (!pointer) return Py_NewRef(Py_None);
  Object object = allocate_handle(kind, pointer);
  Handle *made = as_handle(object.get()), *same = nullptr;  // a setter may return its own object
  for (int index : kept)
    if (Handle* given = as_handle(frame.object(index)); is_borrowed && given && given->pointer == pointer) same = given;
  for (int index : kept) keep_once(frame, same && !as_handle(frame.object(index)) ? holder_of(same) : made, index);
  for_each_parent(made, [&](Handle* parent) {
    if (parent->lender) made->lender = parent->lender;
  });
  return object.release();
}

inline PyObject* borrowed_handle(Frame& frame, const HandleClass& kind, const void* pointer, Slots kept = {}) {
  return new_handle(frame, kind, pointer, kept, true);
}

// Takes the pointer over from `guard`.
template <class Guard>
PyObject* owned_handle(Frame& frame, const HandleClass& kind, const void* pointer, Guard& guard, Free free,
                       Slots kept = {}) {
  PyObject* object = new_handle(frame, kind, pointer, kept, false);
  if (Handle* handle = as_handle(object)) {
    handle->owned = true;
    handle->free = free;
  }
  guard.cancel();
  return object;
}

// For `output` on a handle: a zeroed T that never moves, and that C could free itself.
template <class Pointer, class T = std::remove_pointer_t<Pointer>>
class Storage {
 public:
  explicit Storage(const Reporter& reporter) : block_(allocate_aligned(kAlignment, kBytes)) {
    if (!block_) reporter.fail("MemoryError", "cannot allocate %zu bytes for a handle", kBytes);
    memset(block_, 0, kBytes);
  }
  Storage(const Storage&) = delete;
  ~Storage() { free(block_); }

  Pointer get() const { return static_cast<Pointer>(block_); }

  PyObject* give_to(PyObject* handle) {
    as_handle(handle)->storage = block_;
    block_ = nullptr;
    return handle;
  }

 private:
  static_assert(sizeof(T) > 0, "cwrap can allocate only a type that the headers define; if C does, write `T**`");
  static constexpr size_t kAlignment = alignof(T) > 16 ? alignof(T) : 16;
  static_assert(kAlignment <= kMostAlignment, "on this platform, cwrap aligns a handle to at most 16 bytes");
  static constexpr size_t kBytes = (sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;

  void* block_;
};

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

// Unless the function is the handle's own `free`, C may go on using any storage of cwrap's, or free it.
inline void consume(const Frame& frame, int index, bool is_own_free = false) {
  if (Handle* handle = as_handle(frame.object(index))) {
    if (!is_own_free) handle->storage = nullptr;
    handle->closed = true;
    handle->owned = false;
  }
}

}  // namespace cwrap
