// Reads handles as arguments. This is the header that generated code includes for handles. The others in this folder
// are:
//
//   handle_object.h  the object, and when its pointer is freed
//   handle_turns.h   keeps two calls from using one handle at once
//   handle_class.h   the Python class, and handle_fields.h its attributes
//   handle_status.h  raises when `free` fails
//   new_handles.h    handles as results
//   views.h          arrays that point into a handle, with view_owner.h
//   keeping.h        `keep_alive`, with latest.h and holdings.h
#pragma once
#include "latest.h"
#include "new_handles.h"

namespace CWRAP_HIDDEN cwrap {

// Raises unless the argument is an open handle of the class `kind`. With `may_change`, it must not be read-only.
CWRAP_SHARED void* read_pointer(const Frame& frame, int index, const HandleClass& kind, bool may_change) {
  PyObject* object = frame.object(index);
  if (type_of(object) != kind.type) {
    Object expected = attribute(kind.type, "__module__");
    frame.fail_type(index, (python_text("a %S.", expected.get()) << kind.name).c_str(), object);
  }
  Handle* handle = reinterpret_cast<Handle*>(object);
  if (handle->is_closed())
    frame.fail("ValueError", "%s must be an open %s, got a closed one", frame.name(index), kind.name);
  if (may_change && handle->is_const)
    frame.fail("TypeError",
               "%s is a read-only %s, which C gave as a const pointer. If this function only reads it, declare the "
               "argument `const`",
               frame.name(index), kind.name);
  return handle->pointer;
}

// A consumed handle may be read-only: Python can hand over or free what it owns, even if C gave it as a const pointer.
template <class Pointer>
Pointer read_handle(const Frame& frame, int index, const HandleClass& kind, bool is_consumed = false) {
  const bool may_change = !std::is_const_v<std::remove_pointer_t<Pointer>> && !is_consumed;
  return static_cast<Pointer>(read_pointer(frame, index, kind, may_change));
}

// For a wrapper of the handle's own `free`. If others still use the handle, this only closes it and returns true, and
// the last of them will free it.
inline bool close_if_in_use(const Frame& frame, int index) {
  Handle* handle = as_handle(frame.object(index));
  return handle && handle->owned && handle->users > 1 && (handle->closed = true);
}

// For `consumes`: Python must own the pointer, and this call must be its only user.
CWRAP_SHARED void expect_consumable(const Frame& frame, int index) {
  Handle* handle = as_handle(frame.object(index));
  if (handle && (!handle->owned || handle->users > 1))
    frame.fail("ValueError", "%s cannot be handed over to C: it is %s", frame.name(index),
               handle->owned
                   ? "still in use by a call, or by a handle that was made from it or keeps it: close that first, "
                     "and delete any view of its memory"
                   : "borrowed");
}

// Closes the handle without freeing it, since C is taking it over. If cwrap allocated the struct, C takes that memory
// too, unless the function is the handle's own `free`.
inline void consume(const Frame& frame, int index, bool is_own_free = false) {
  if (Handle* handle = as_handle(frame.object(index))) {
    if (!is_own_free) handle->storage = nullptr;
    handle->closed = true;
    handle->owned = false;
  }
}

}  // namespace cwrap
