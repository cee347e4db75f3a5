// How a CPython wrapper reads an argument with `list`.
//
// calls/lists.h builds the table that C gets, on every target. This file gives it the items of a Python list or tuple,
// and adds what only Python objects need: comparing their labels, and taking the turns of handles.
#pragma once
#include "../arrays/labels.h"
#include "../handles/handles.h"
// After Python.h:
#include "../../calls/lists.h"

namespace CWRAP_HIDDEN cwrap {

inline bool is_list_or_tuple(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object); }

// The items as a tuple. A list is copied, since reading one item may run code that changes it.
inline Object items_of(PyObject* list) { return PyList_Check(list) ? PyList_AsTuple(list) : Py_NewRef(list); }

// While this exists, one item at a time takes the place of its list in the call's slots. So the code that reads a
// single argument can read an item too.
class ItemInSlot {
 public:
  ItemInSlot(Frame& call, int index) : call_(call), index_(index), own_(call.args) {
    if (!is_list_or_tuple(call.object(index))) call.fail_type(index, "a list or a tuple", call.object(index));
    items_ = call.keep(index, items_of(call.object(index)));
    slots_ = allocate_items<PyObject*>(call, index, call.count);
    memcpy(slots_, call.args, call.count * sizeof *slots_);
    call.args = slots_;
  }
  ItemInSlot(const ItemInSlot&) = delete;
  ~ItemInSlot() { call_.args = own_; }

  int64_t count() const { return tuple_size(items_); }
  void turn_to(int64_t i) { slots_[index_] = tuple_item(items_, i); }

 private:
  Frame& call_;
  int index_;
  PyObject* const* own_;
  PyObject* items_;
  PyObject** slots_;
};

inline ItemInSlot items_in(Frame& call, int index) { return {call, index}; }

inline bool has_items(const Frame& call, int index) { return is_list_or_tuple(call.object(index)); }

inline Text item_name(const Parameter& list, Py_ssize_t position) {
  return Text() << list.name << "[" << int64_t(position) << "]";
}

// Compares one item of the list `index` with every other array: in another list, with the item at its position.
CWRAP_COLD void expect_item_aligned(const Frame& call, int index, Py_ssize_t position, const Labels& labels) {
  for (int slot = 0; slot < call.count; slot++) {
    const Parameter& other = call.parameter(slot);
    if (slot == index || !other.shape) continue;
    PyObject* argument = call.object(slot);
    const bool is_list = is_list_or_tuple(argument);
    if (is_list && position >= PySequence_Size(argument)) continue;
    Object array = is_list ? PySequence_GetItem(argument, position) : Py_NewRef(argument);
    if (numpy::is_array(array.get()) || labels.is_aligned_with(Labels(array.get(), other.shape))) continue;
    fail_labels(call.signature.function, item_name(call.parameter(index), position).c_str(),
                is_list ? item_name(other, position).c_str() : other.name);
  }
}

// Refuses pandas and xarray objects in the list `index` that C would pair wrongly (see labels.h). `shared` names the
// dimensions that all its items have in common, as "[n]". Along any other, the items have nothing to do with each
// other.
CWRAP_SHARED void expect_aligned_items(const Frame& call, int index, const char* shared) {
  if (call.is_none(index) || !(loaded_module("pandas") || loaded_module("xarray"))) return;
  const Parameter& list = call.parameter(index);
  const Object items = items_of(call.object(index));
  Py_ssize_t first = -1;  // the position of the first item with labels
  for (Py_ssize_t i = 0; i < tuple_size(items.get()); i++) {
    if (numpy::is_array(tuple_item(items.get(), i))) continue;
    Labels labels(tuple_item(items.get(), i), list.shape);
    if (!labels) continue;
    expect_item_aligned(call, index, i, labels);
    if (first < 0) first = i;
    Labels first_labels(tuple_item(items.get(), first), list.shape);
    labels.keep_only(shared);
    first_labels.keep_only(shared);
    if (!first_labels.is_aligned_with(labels))
      fail_labels(call.signature.function, item_name(list, first).c_str(), item_name(list, i).c_str());
  }
}

// Any number of handles. It holds a reference to each, since another thread may take one out of the caller's list.
class HandleTable {
 public:
  HandleTable() : objects_(PyList_New(0)) {}
  HandleTable(const HandleTable&) = delete;
  ~HandleTable() { delete[] sorted_; }

  void add_if_handle(PyObject* object) {
    if (as_handle(object)) check_status(PyList_Append(objects_.get(), object));
  }

  // Sorts the handles by address, and returns how many there are. Only then can they be indexed.
  int sort() {
    const int count = int(PyList_Size(objects_.get()));
    sorted_ = new Handle*[count + 1];
    for (int i = 0; i < count; i++) sorted_[i] = as_handle(PyList_GetItem(objects_.get(), i));
    qsort(sorted_, count, sizeof *sorted_, [](const void* a, const void* b) {
      uintptr_t first = *static_cast<const uintptr_t*>(a), second = *static_cast<const uintptr_t*>(b);
      return (first > second) - (first < second);
    });
    return count;
  }

  Handle* operator[](int position) const { return sorted_[position]; }

 private:
  Object objects_;
  Handle** sorted_ = nullptr;
};

// Does what Turns does, for a call in which some of the objects may be lists of handles.
class ManyTurns : OrderedTurns<HandleTable> {
 public:
  explicit ManyTurns(std::initializer_list<PyObject*> objects) {
    for (PyObject* object : objects) {
      Object items = is_list_or_tuple(object) ? items_of(object) : Object(PyTuple_Pack(1, object));
      for (Py_ssize_t i = 0; i < tuple_size(items.get()); i++) handles_.add_if_handle(tuple_item(items.get(), i));
    }
    take(handles_.sort());
  }
};

// A handle from a list, counted as one of that handle's users. If C stores the list, this passes to the holder, and
// keeps the handle from being freed.
struct HeldHandle : HeldObject {
  ~HeldHandle() override {
    park_if_ended();
    as_handle(object.get())->users--;
    free_if_unused(as_handle(object.get()));
  }
};

// Reads one item of a list of handles. ManyTurns has taken its turn, unless the list has changed since.
template <class Pointer>
Pointer read_listed_handle(Frame& call, int index, const HandleClass& kind) {
  Pointer pointer = read_handle<Pointer>(call, index, kind);
  if (!as_handle(call.object(index))->turn.is_mine())
    call.fail("RuntimeError", "%s was put into its list during the call", call.name(index));
  HeldHandle& held = call.hold<HeldHandle>(index);
  held.object = Object::borrow(call.object(index));
  held.memory = held.object.get();
  as_handle(held.object.get())->users++;
  return pointer;
}

}  // namespace cwrap
