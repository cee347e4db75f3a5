// The `base` of a view of C's memory. It is a capsule with a chain of all that keeps the memory valid, and it lets go
// of that chain when the last view or slice is gone.
#pragma once
#include "handle_object.h"

namespace CWRAP_HIDDEN cwrap {

inline char view_owner_name[] = "cwrap.view_owner";  // its address tells this module's capsules from any other

inline Kept* kept_by_view_owner(PyObject* owner) { return static_cast<Kept*>(PyCapsule_GetContext(owner)); }

CWRAP_SHARED Object new_view_owner() {
  return PyCapsule_New(view_owner_name, view_owner_name, [](PyObject* owner) {
    [[maybe_unused]] ModuleLock lock;
    Kept* kept = kept_by_view_owner(owner);
    // The collector may be what drops the view, and it must not wait for the turn.
    if (ModuleTurn::is_with_another_thread()) PostponedGarbage::add_chain(kept);
    else unless_ended([=] { release_kept(kept); });
  });
}

// Makes the owner hold an object. A handle then has one more user, so its pointer is not freed.
CWRAP_SHARED Kept* add_to_view_owner(PyObject* owner, PyObject* object) {
  Kept* kept = new Kept{kept_by_view_owner(owner), object, nullptr};
  Py_INCREF(object);
  if (Handle* handle = as_handle(object)) handle->users++;
  PyCapsule_SetContext(owner, kept);
  return kept;
}

// The owner behind a view or a slice of one. Null for any other object.
inline PyObject* view_owner_of(PyObject* object) {
  while (object && numpy::is_array(object)) object = numpy::fields_of(object).base;
  return object && PyCapsule_CheckExact(object) && PyCapsule_GetName(object) == view_owner_name ? object : nullptr;
}

}  // namespace cwrap
