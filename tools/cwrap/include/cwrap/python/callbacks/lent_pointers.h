// The pointers that C passes to a callback: handles, and tables of handles or text.
#pragma once
#include "../handles/handles.h"

namespace CWRAP_HIDDEN cwrap {

// C's pointers are valid only during the callback, but Python may keep the handles that it gets for them. So those
// handles are closed when the callback returns.
class LentHandles {
 public:
  LentHandles() : handles_(PyList_New(0)) {}

  ~LentHandles() {
    unless_ended([this] {
      for (Py_ssize_t i = 0; i < PyList_Size(handles_.get()); i++)
        close_in_turn(as_handle(PyList_GetItem(handles_.get(), i)), /* interruptible */ false);
    });
  }

  template <class T>
  PyObject* lend(const HandleClass& kind, T* pointer) {
    if (!pointer) return Py_NewRef(Py_None);
    Object object = allocate_handle(kind, pointer, std::is_const_v<T>);
    as_handle(object.get())->lender = as_handle(object.get());
    check_status(PyList_Append(handles_.get(), object.get()));
    return object.release();
  }

 private:
  Object handles_;
};

template <class Item>
int64_t count_until_null(const Item* items) {
  int64_t count = 0;
  while (items && items[count]) count++;
  return count;
}

// A list with `pack(item)` for each of C's pointers, or None if the table itself is null.
template <class Item, class Pack>
PyObject* list_to_python(const Item* items, int64_t count, Pack pack) {
  if (!items) return Py_NewRef(Py_None);
  Object list = PyList_New(count);
  for (int64_t i = 0; i < count; i++) PyList_SetItem(list.get(), i, Object(pack(items[i])).release());
  return list.release();
}

}  // namespace cwrap
