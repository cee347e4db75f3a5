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
  if (handle->is_closed())
    frame.fail("ValueError", "%s must be an open %s, got a closed one", frame.name(index), kind.name);
  return handle->pointer;
}

template <class Pointer>
Pointer read_handle(const Frame& frame, int index, const HandleClass& kind) {
  return static_cast<Pointer>(read_pointer(frame, index, kind));
}

// Holds what has no handle to hold it. It is no Python object, and is never freed.
inline Handle module_holder;

// Makes `holder` hold an argument, and whatever memory C was given for it.
inline Kept* add_kept(Frame& frame, Handle* holder, int index, PyObject* object) {
  Kept* kept = holder->kept = new Kept{holder->kept, object, frame.hand_over(index)};
  Py_INCREF(object);
  if (Handle* parent = as_handle(object)) parent->users++;
  kept->tell(holder);
  outlast_call(kept->memory);
  return kept;
}

// C's object lives on in the holder, and so does what it needs.
inline void inherit_kept(Handle* holder, Handle* consumed) {
  while (Kept* kept = consumed->kept) {
    consumed->kept = kept->next;
    kept->next = holder->kept;
    kept->role = nullptr;
    kept->tell(holder);
    holder->kept = kept;
    if (kept->object == &holder->ob_base) {
      holder->users--;
      kept->object = Py_NewRef(Py_None);
      Py_DecRef(&holder->ob_base);
    }
  }
}

// The module holds for None, which may stand for a nullable handle.
inline Handle* holder_of(PyObject* owner) { return owner == Py_None ? &module_holder : as_handle(owner); }

// Makes `owner` hold some arguments, each once.
CWRAP_SHARED void keep_alive(Frame& frame, PyObject* owner, Slots slots) {
  Handle* holder = holder_of(owner);
  for (int index : slots) {
    PyObject* object = frame.object(index);
    if (object == Py_None || object == owner) continue;
    if (Handle* consumed = as_handle(object); consumed && consumed->closed && !consumed->owned) {
      inherit_kept(holder, consumed);
      continue;
    }
    if (!holder->kept_keys) holder->kept_keys = Object(PySet_New(nullptr)).release();
    if (frame.record_kept(index, holder->kept_keys)) add_kept(frame, holder, index, object);
  }
}

// `keep_alive: latest`. C may use either object until it has returned, and the earlier one if it fails.
class Latest {
 public:
  // `role` names the function and the argument.
  Latest(Frame& frame, PyObject* owner, int index, const char* role) : holder_(holder_of(owner)) {
    PyObject* object = frame.object(index);
    for (Kept* kept = holder_->kept; kept; kept = kept->next)
      if (kept->is_pending && !strcmp(kept->role, role)) kept->is_contested = is_contested_ = true;
    own_ = add_kept(frame, holder_, index, object == owner ? Py_None : object);
    own_->role = role;
    own_->is_pending = true;
  }
  Latest(const Latest&) = delete;

  ~Latest() {
    park_if_ended();
    own_->is_pending = false;
  }

  // Unless another call may be using them, or may have had the last word. They then go with the next call's.
  void drop_earlier() {
    if (is_contested_ || own_->is_contested || holder_->turn.is_nested()) return;
    Kept* dropped = nullptr;
    for (Kept** link = &own_->next; Kept* kept = *link;) {
      if (!kept->role || strcmp(kept->role, own_->role)) {
        link = &kept->next;
        continue;
      }
      *link = kept->next;
      kept->next = dropped;
      dropped = kept;
    }
    release_kept(dropped);
  }

 private:
  Handle* holder_;
  Kept* own_;
  bool is_contested_ = false;
};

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
  for (int index : kept)
    if (Handle* parent = as_handle(frame.object(index)); parent && parent->lender)
      as_handle(object.get())->lender = parent->lender;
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

// For `output` on a handle: a zeroed T that never moves, and that C could free itself.
template <class Pointer, class T = std::remove_pointer_t<Pointer>>
class Storage {
 public:
  explicit Storage(const Reporter& reporter) : block_(aligned_alloc(kAlignment, kBytes)) {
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
