// Handles as arguments. It includes all else that a wrapper needs for handles.
#pragma once
#include "latest.h"
#include "new_handles.h"

namespace CWRAP_HIDDEN cwrap {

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

// What Python owns it may hand over or free, even if C gave it as a const pointer.
template <class Pointer>
Pointer read_handle(const Frame& frame, int index, const HandleClass& kind, bool is_consumed = false) {
  const bool may_change = !std::is_const_v<std::remove_pointer_t<Pointer>> && !is_consumed;
  return static_cast<Pointer>(read_pointer(frame, index, kind, may_change));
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
               handle->owned
                   ? "still in use by a call, or by a handle that was made from it or keeps it: close that first"
                   : "borrowed");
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
