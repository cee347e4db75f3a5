// `keep_alive`: keeps an argument alive for as long as C may use the pointer that it was given.
//
// The argument is held by a handle, its holder, until that handle's pointer is freed. The holder also takes over
// whatever the call made for the argument, such as a converted copy, since that is the memory which C really has. A
// handle must never hold itself, directly or through a pointer borrowed from it, or it could never be freed.
#pragma once
#include "handle_class.h"
#include "kept_memory.h"
#include "view_owner.h"

namespace CWRAP_HIDDEN cwrap {

// The slots of some arguments, as in `{0, 2}`.
using Slots = std::initializer_list<int>;

// The holder of last resort, for a function without a handle. It is no Python object, and is never freed.
inline Handle module_holder;

// The handle from a list that `item` holds, or null.
inline Handle* handle_in(const Held& item) {
  auto* object = static_cast<PyObject*>(item.referent());
  return object ? as_handle(object) : nullptr;
}

// Visits each handle that `handle` holds, including those that came in lists.
template <class Visit>
void for_each_parent(const Handle* handle, Visit visit) {
  handle->holdings.for_each([&](const Kept& kept) {
    if (Handle* parent = as_handle(kept.object)) visit(parent);
    for (const Held* item = kept.memory; item; item = item->next)
      if (Handle* parent = handle_in(*item)) visit(parent);
  });
}

// For `$Parent` in a `free`: the pointer of the first handle of this class that `child` came to hold.
CWRAP_SHARED void* parent_pointer(const Handle* child, const HandleClass& kind) {
  void* pointer = nullptr;
  for_each_parent(child, [&](Handle* parent) {
    if (type_of(&parent->ob_base) == kind.type) pointer = parent->pointer;
  });
  return pointer;
}

// The handle that must hold what C stores in `handle`. That is the handle itself if Python owns it. A borrowed pointer
// outlives its Python object, so there it is the handle that the pointer came from, or else the module.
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

// Whether `handle` is the holder itself, or was borrowed from it.
inline bool is_part_of(Handle* holder, Handle* handle) {
  if (!handle || holder == &module_holder) return false;
  return handle == holder || (holder->users && holder_of(handle) == holder);  // a part uses its holder
}

// Whether the object is a view of memory that lasts as long as the holder does, without being held.
CWRAP_SHARED bool is_own_view(Handle* holder, PyObject* object) {
  PyObject* owner = view_owner_of(object);
  for (const Kept* kept = owner ? kept_by_view_owner(owner) : nullptr; kept; kept = kept->next)
    if (!is_part_of(holder, as_handle(kept->object))) return false;
  return owner;
}

// Makes `holder` hold an argument, and whatever memory C was given for it, in one of its chains.
CWRAP_SHARED Kept* add_kept(Frame& frame, Handle* holder, int index, Kept*& chain) {
  PyObject* object = frame.object(index);
  Held* memory = frame.hand_over(index);
  bool is_list_of_handles = false;
  for (const Held* item = memory; item; item = item->next) is_list_of_handles |= handle_in(*item) != nullptr;
  if (is_list_of_handles) {  // neither the list nor its copy is needed, and either may have the holder in it
    move_nodes(memory, frame.held, [=](const Held& item) {
      return item.referent() && (!handle_in(item) || is_part_of(holder, handle_in(item)));
    });
  }
  if (is_list_of_handles || is_part_of(holder, as_handle(object)) ||
      (!needs_keeping(memory) && is_own_view(holder, object)))
    object = Py_None;
  Kept* kept = chain = new Kept{chain, object, memory};
  Py_INCREF(object);
  if (Handle* parent = as_handle(object)) parent->users++;
  kept->set_holder(holder);
  outlast_call(kept->memory);
  note_again(frame, kept->memory);
  return kept;
}

// C has built a consumed handle's object into the holder's. So the holder takes over what that handle kept alive.
CWRAP_SHARED void inherit_kept(Handle* holder, Handle* consumed) {
  Kept *inherited = consumed->holdings.take_all(), *needless = nullptr;
  while (Kept* kept = inherited) {
    inherited = kept->next;
    Held* parts = nullptr;
    move_nodes(kept->memory, parts, [=](const Held& item) { return is_part_of(holder, handle_in(item)); });
    if (parts) needless = new Kept{needless, Py_NewRef(Py_None), parts};
    bool is_needed = kept->memory ||
                     (!is_part_of(holder, as_handle(kept->object)) && holder->holdings.record(kept_key(kept->object)));
    Kept*& chain = is_needed ? holder->holdings.lasting : needless;
    kept->next = chain;
    chain = kept;
    if (is_needed) kept->set_holder(holder);
  }
  release_kept(needless);
}

inline bool was_consumed(const Handle* handle) { return handle && handle->closed && !handle->owned; }

// Makes `holder` hold an argument, unless it does already. With `is_new` it holds nothing yet, so the search is
// skipped.
CWRAP_SHARED void keep_once(Frame& frame, Handle* holder, int index, bool is_new = false) {
  PyObject* object = frame.object(index);
  if (was_consumed(as_handle(object))) return inherit_kept(holder, as_handle(object));
  if (!needs_keeping(frame.held, &index) && (object == Py_None || is_own_view(holder, object))) return;
  if (is_new || holder->holdings.record(kept_key(object, frame.held, index)))
    add_kept(frame, holder, index, holder->holdings.lasting);
}

// Refuses to keep a handle that C has only lent to a callback, unless `owner` is such a handle too.
inline void expect_lasting(const Frame& frame, const Handle* owner, int index) {
  if (owner && owner->lender) return;
  const Handle* given = as_handle(frame.object(index));
  bool is_lent = given && given->lender;
  for (const Held* item = frame.held; item; item = item->next)
    is_lent |= item->parameter == index && handle_in(*item) && handle_in(*item)->lender;
  if (is_lent)
    frame.fail("ValueError", "%s cannot be kept: it lasts only until its callback returns", frame.name(index));
}

// Has some arguments held for as long as the pointer of `owner` lasts. For None, the module holds them.
CWRAP_SHARED void keep_alive(Frame& frame, PyObject* owner, Slots slots) {
  for (int index : slots) expect_lasting(frame, as_handle(owner), index);
  Handle* holder = holder_of(as_handle(owner));
  for (int index : slots)
    if (!is_part_of(holder, as_handle(frame.object(index)))) keep_once(frame, holder, index);
}

// For an array with `copy` whose copy is a Python object. That is what C stores, so it is kept with the argument.
CWRAP_SHARED void hold_copy(Frame& frame, int index, const Object& copy) {
  if (!copy || copy.get() == frame.object(index)) return;
  frame.keep(index, Object::borrow(copy.get()));
  if (tensors::is_tensor(copy.get()) && !tensors::hold_storage(frame, index, copy.get())) throw_python_error();
}

}  // namespace cwrap
