// `keep_alive`: which handle holds what C has stored, and for how long.
#pragma once
#include "handle_class.h"

namespace CWRAP_HIDDEN cwrap {

using Slots = std::initializer_list<int>;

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

// The handles that it keeps, those from lists too.
template <class Visit>
void for_each_parent(const Handle* handle, Visit visit) {
  for (Kept* kept = handle->kept; kept; kept = kept->next) {
    if (Handle* parent = as_handle(kept->object)) visit(parent);
    for (Held* item = kept->memory; item; item = item->next)
      if (auto* object = static_cast<PyObject*>(item->referent()); object && as_handle(object))
        visit(as_handle(object));
  }
}

// A borrowed pointer outlives its Python object, so the handle that it came from holds for it, or else the module.
CWRAP_SHARED Handle* holder_of(Handle* handle) {
  if (handle && handle->closed) return handle;  // C has taken it over
  while (handle && !handle->owned) {
    Handle* source = nullptr;
    for_each_parent(handle, [&](Handle* parent) {
      if (!source || source->pointer != handle->pointer) source = parent;
    });
    handle = source;
  }
  return handle ? handle : &module_holder;
}

// Whether it is the holder or a part of that, which must not hold itself.
inline bool is_part_of(Handle* holder, PyObject* object) {
  Handle* handle = as_handle(object);
  return handle && (handle == holder || (holder != &module_holder && holder_of(handle) == holder));
}

CWRAP_SHARED void keep_once(Frame& frame, Handle* holder, int index) {
  PyObject* object = frame.object(index);
  if (object == Py_None) return;
  if (Handle* consumed = as_handle(object); consumed && consumed->closed && !consumed->owned)
    return inherit_kept(holder, consumed);
  if (!holder->kept_keys) holder->kept_keys = Object(PySet_New(nullptr)).release();
  if (frame.record_kept(index, holder->kept_keys)) add_kept(frame, holder, index, object);
}

inline void expect_lasting(const Frame& frame, const Handle* owner, int index) {
  const Handle* given = as_handle(frame.object(index));
  if (given && given->lender && !(owner && owner->lender))
    frame.fail("ValueError", "%s cannot be kept: it lasts only until its callback returns", frame.name(index));
}

// Has some arguments held for as long as the pointer of `owner` lasts. For None, the module holds them.
CWRAP_SHARED void keep_alive(Frame& frame, PyObject* owner, Slots slots) {
  for (int index : slots) expect_lasting(frame, as_handle(owner), index);
  Handle* holder = holder_of(as_handle(owner));
  for (int index : slots)
    if (!is_part_of(holder, frame.object(index))) keep_once(frame, holder, index);
}

// `keep_alive: latest`. C may use either object until it has returned, and the earlier one if it fails.
class Latest {
 public:
  // `role` names the function and the argument.
  Latest(Frame& frame, PyObject* owner, int index, const char* role) : holder_(holder_of(as_handle(owner))) {
    PyObject* object = frame.object(index);
    expect_lasting(frame, as_handle(owner), index);
    own_ = add_kept(frame, holder_, index, is_part_of(holder_, object) ? Py_None : object);
    own_->role = role;
    own_->target = as_handle(owner) ? as_handle(owner)->pointer : nullptr;
    own_->is_pending = true;
    for (Kept* kept = own_->next; kept; kept = kept->next)
      if (kept->is_pending && kept->has_role_of(*own_)) kept->is_contested = own_->is_contested = true;
  }
  Latest(const Latest&) = delete;

  ~Latest() {
    park_if_ended();
    if (!own_) return;
    own_->is_pending = false;
    for (Held* item = own_->memory; item; item = item->next) item->was_refused();
  }

  // Unless another call may have had the last word. They then go with the next call's.
  void drop_earlier() {
    Kept* own = own_;
    own_ = nullptr;
    own->is_pending = false;
    if (own->is_contested) return;
    for (Kept* kept = own->next; kept; kept = kept->next)
      if (kept->has_role_of(*own)) kept->is_replaced = holder_->has_replaced = true;
    if (!holder_->turn.is_taken()) return release_replaced(holder_);
    if (PyCallable_Check(own->object)) release_replaced(holder_, own);  // it answers for them from now on
  }

 private:
  Handle* holder_;
  Kept* own_;
};

}  // namespace cwrap
