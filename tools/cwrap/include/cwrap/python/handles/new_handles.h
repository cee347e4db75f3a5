// Makes the Python object for a pointer that C has returned.
//
// Three things must be decided. If the pointer is that of a handle of the call, Python gets that very object, so that
// it is not freed twice. Otherwise a new handle holds the arguments that it may point into. And the declaration says
// whether Python is to free it.
#pragma once
#include "latest.h"

namespace CWRAP_HIDDEN cwrap {

// An argument with `keep_alive: latest`.
struct LatestSlot {
  int index;
  const char* role;
};

// The arguments that a new handle may be equal to, or must keep alive.
struct Relatives {
  Slots given = {};    // the handles of the call, since C may return one of them
  Slots parents = {};  // those that the result may point into
  Slots stored = {};   // whatever has `keep_alive: true` or `consumes`
  std::initializer_list<LatestSlot> latest = {};
};

// Stands in place of a slot, to mark a handle that this call has made already.
constexpr int kEarlierResult = self - 1;

// A handle that owns and holds nothing yet.
CWRAP_SHARED Object allocate_handle(const HandleClass& kind, const void* pointer, bool is_const = false) {
  Object object = PyType_GenericAlloc(as_type(kind.type), 0);
  Handle* handle = reinterpret_cast<Handle*>(object.get());
  handle->turn.create();
  handle->pointer = const_cast<void*>(pointer);
  handle->is_const = is_const;
  return object;
}

// The handle of the call that has this pointer, by preference one of the class `kind`. What was consumed does not
// count, since C may have freed it and used its address again.
inline Handle* find_handle(const Frame& frame, const HandleClass& kind, const void* pointer, Slots given) {
  Handle* found = nullptr;
  auto consider = [&](Handle* handle) {
    if (!handle || handle->pointer != pointer || was_consumed(handle)) return;
    if (!found || type_of(&found->ob_base) != kind.type) found = handle;
  };
  for (int index : given) consider(as_handle(frame.object(index)));
  for (const Held* item = frame.held; item; item = item->next) consider(handle_in(*item));
  return found;
}

inline void hold_parent(Handle* child, Handle* parent) {
  child->holdings.lasting = new Kept{child->holdings.lasting, Py_NewRef(&parent->ob_base), nullptr};
  parent->users++;
}

// Only one handle can own a copy or a buffer that C was given, so a later result of the call holds that handle.
inline void share_memory_of_earlier_results(const Frame& frame, Handle* made) {
  for (const Held* item = frame.held; item; item = item->next) {
    Handle* earlier = item->parameter == kEarlierResult ? handle_in(*item) : nullptr;
    bool has_memory = false;
    if (earlier) earlier->holdings.for_each([&](const Kept& kept) { has_memory |= needs_keeping(kept.memory); });
    if (has_memory) hold_parent(made, earlier);
  }
}

// C has returned a handle that Python has already, as a setter does. That handle then holds the stored arguments.
inline void store_in_known(Frame& frame, Handle* known, const Relatives& relatives) {
  keep_alive(frame, &known->ob_base, relatives.stored);
  for (LatestSlot slot : relatives.latest) Latest(frame, &known->ob_base, slot.index, slot.role).drop_earlier();
}

enum class Ownership {
  borrowed,  // the pointer stays C's
  owned,     // it is Python's to free, unless it is a handle of the call
  counted,   // it is Python's to free even then: C counts references, and has added one
};

// The Python object for a pointer that C has returned: a new handle, or the one of the call that has this pointer.
CWRAP_SHARED PyObject* new_handle(Frame& frame, const HandleClass& kind, const void* pointer, bool is_const,
                                  const Relatives& relatives, Ownership ownership, Free free) {
  if (!pointer) return Py_NewRef(Py_None);
  Handle* same = ownership == Ownership::counted ? nullptr : find_handle(frame, kind, pointer, relatives.given);
  if (same) store_in_known(frame, same, relatives);
  if (same && type_of(&same->ob_base) == kind.type) return Py_NewRef(&same->ob_base);
  Object object = allocate_handle(kind, pointer, is_const);
  Handle* made = reinterpret_cast<Handle*>(object.get());
  if (same) hold_parent(made, same);  // one C object under two classes, which must not both free it
  for (int index : relatives.parents) keep_once(frame, made, index, /* new */ true);
  if (!same) {
    for (int index : relatives.stored) keep_once(frame, made, index, /* new */ true);
    for (LatestSlot slot : relatives.latest) keep_once(frame, made, slot.index, /* new */ true);
  }
  share_memory_of_earlier_results(frame, made);
  for_each_parent(made, [&](Handle* parent) {
    if (parent->lender) made->lender = parent->lender;
  });
  made->owned = ownership != Ownership::borrowed && !same;
  made->free = free;
  return object.release();
}

template <class T>
PyObject* borrowed_handle(Frame& frame, const HandleClass& kind, T* pointer, const Relatives& relatives = {}) {
  return new_handle(frame, kind, pointer, std::is_const_v<T>, relatives, Ownership::borrowed, nullptr);
}

// `guard` frees the pointer if the call fails. It is cancelled once a handle has taken the pointer over.
template <class T, class Guard>
PyObject* owned_handle(Frame& frame, const HandleClass& kind, T* pointer, Guard& guard, Free free,
                       const Relatives& relatives = {}) {
  PyObject* object = new_handle(frame, kind, pointer, std::is_const_v<T>, relatives, Ownership::owned, free);
  guard.cancel();
  return object;
}

// For a result whose declaration says that the caller must free it, as that of a `ref()` does. If a handle of the call
// owns the pointer already, Python gets that handle, and `guard` gives the extra reference back.
template <class T, class Guard>
PyObject* counted_handle(Frame& frame, const HandleClass& kind, T* pointer, Guard& guard, Free free,
                         const Relatives& relatives = {}) {
  const Handle* same = find_handle(frame, kind, pointer, relatives.given);
  if (same && same->owned) return borrowed_handle(frame, kind, pointer, relatives);
  PyObject* object = new_handle(frame, kind, pointer, std::is_const_v<T>, relatives, Ownership::counted, free);
  guard.cancel();
  return object;
}

// For a call that makes several handles, so that the later ones can find this one.
inline PyObject* note_result(Frame& frame, Object handle) {
  return Py_NewRef(frame.keep(kEarlierResult, handle.release()));
}

// For the guard that frees a result when the call fails: whether the pointer is already some handle's to free.
inline bool has_handle(const Frame& frame, const HandleClass& kind, const void* pointer, Slots given) {
  return find_handle(frame, kind, pointer, given);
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

  // Makes the handle own the memory, and returns it.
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

}  // namespace cwrap
