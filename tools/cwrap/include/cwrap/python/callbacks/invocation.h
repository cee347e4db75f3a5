// One call of a Python function by C, and what it is lent for that long.
#pragma once
#include "../handles/handles.h"
#include "../arrays/memory.h"
// After Python.h:
#include "../../core/stack.h"

namespace CWRAP_HIDDEN cwrap {

// `call` inside a callback: slot 0 is what the Python function returned.
class Invocation : public Arguments {
 public:
  // `wrapper` and `result_name` are for messages.
  Invocation(PyObject* function, const char* wrapper, const char* result_name)
      : Arguments(own_, &returned_, 1),
        function_(Object::borrow(function)),
        entry_{result_name},
        entries_{1, 1, &entry_, nullptr},
        own_{wrapper, "", {}, nullptr, nullptr, &entries_} {}

  void run(std::initializer_list<Object> arguments) {
    if (is_stack_nearly_full()) cwrap::fail("RecursionError", "callbacks are nested too deeply for the C stack");
    ModuleTurn::Pause pause;  // the Python function may wait for a thread that calls the module
    [[maybe_unused]] ModuleUnlock unlocked;
    result_ = PyObject_Call(function_.get(), Object(tuple(arguments)).get(), nullptr);
    returned_ = result_.get();
  }

 private:
  Object function_, result_;
  PyObject* returned_ = nullptr;
  Parameter entry_;
  Parameters entries_;
  Signature own_;
};

// Runs `action` with the GIL, on any thread, unless Python is gone. What C or Python had noted of an error stays.
template <class Action>
void with_python(Action action) noexcept {
  const bool is_c_thread = !PyGILState_GetThisThreadState();
  if (is_c_thread && !Py_IsInitialized()) return;
  int saved_errno = errno;
  if (is_c_thread) is_callback_on_c_thread = true;
  unless_ended([&] {
    PyGILState_STATE state = PyGILState_Ensure();
    {
      [[maybe_unused]] ModuleLock lock;
      SavedError pending = PyErr_Occurred() ? SavedError::take() : SavedError();  // a handle is freed amid one
      action();
      pending.restore();
    }
    PyGILState_Release(state);
  });
  if (is_c_thread) is_callback_on_c_thread = false;
  errno = saved_errno;
}

// Frees the handle of a call that has failed, with the GIL or without. That failure is the one to report.
template <class Free>
void free_after_failure(Free free) {
  with_python([&] {
    try {
      free_in_turn(free);
    } catch (...) {
      park_if_ended();
    }
  });
}

template <class Item>
int64_t count_until_null(const Item* items) {
  int64_t count = 0;
  while (items && items[count]) count++;
  return count;
}

// A list with `pack(item)` for each of C's pointers; None if there is no array.
template <class Item, class Pack>
PyObject* list_to_python(const Item* items, int64_t count, Pack pack) {
  if (!items) return Py_NewRef(Py_None);
  Object list = PyList_New(count);
  for (int64_t i = 0; i < count; i++) PyList_SetItem(list.get(), i, Object(pack(items[i])).release());
  return list.release();
}

// Python may keep the handles that a callback gets, so they are closed when it returns.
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

// Python gets a copy of C's array, since it may keep it; what it writes is copied back.
template <class T>
class LentArray {
 public:
  // Fortran's array is the transpose of one in C order, whose `lengths` are its own in reverse.
  LentArray(const Reporter& reporter, const void* data, Lengths lengths, bool is_transposed = false) : data_(data) {
    if (!data) {
      object_ = Object::borrow(Py_None);
    } else if (std::is_void_v<T> && std::is_const_v<T>) {
      object_ = copy_to_python<T>(reporter, data, lengths);
    } else {
      memory_ = array_over(reporter, Traits<T>::element, lengths, nullptr, bytes_);
      memcpy(numpy::fields_of(memory_.get()).data, data, bytes_);
      object_ = PyObject_CallMethod(memory_.get(), is_transposed ? "transpose" : "view",
                                    nullptr);  // a view cannot be resized
      if (std::is_const_v<T>) const_cast<numpy::Fields&>(numpy::fields_of(object_.get())).flags &= ~numpy::kWritable;
    }
  }

  PyObject* to_python() const { return Py_NewRef(object_.get()); }

  void copy_back() const {
    if (data_) memcpy(const_cast<void*>(data_), numpy::fields_of(memory_.get()).data, bytes_);
  }

 private:
  const void* data_;
  Object memory_, object_;
  int64_t bytes_ = 0;
};

}  // namespace cwrap
