// Python callables as C function pointers, valid for the length of one call.
#pragma once
#include "memory.h"

namespace CWRAP_HIDDEN cwrap {

// One callback argument of one wrapper. Its address tells C's calls apart where there is no userdata.
struct CallbackSite {
  const char* result_name;
  bool nullable;
};

class Callback {
 public:
  Callback(const Frame& frame, int index, const CallbackSite& site)
      : frame_(frame), site_(site), function_(frame.object(index)), next_(active_) {
    if (!PyCallable_Check(function_) && !(frame.is_none(index) && site.nullable))
      frame.fail_type(index, "callable", function_);
    for (const Callback* each = active_; each; each = each->next_)
      if (&each->frame_ == &frame) ticket_ = each->ticket_;  // C often has one context for several callbacks
    [[maybe_unused]] static int watching = pthread_atfork(nullptr, nullptr, forget_other_threads);
    active_ = this;
  }
  Callback(const Callback&) = delete;

  ~Callback() {
    park_if_ended();
    Callback** link = &active_;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
  }

  // A number, not an address, so that a call that comes too late can be recognised.
  void* userdata() const { return reinterpret_cast<void*>(ticket_); }

  void raise_pending() {
    if (error_) {
      error_.restore();
      throw_python_error();
    }
  }

  // Finds the call that C means, and runs `body` for it with the GIL. `userdata` is null if the type has none.
  template <class Body>
  static void invoke(const CallbackSite& site, const void* const* userdata, Body body) noexcept;

 private:
  friend class Invocation;

  template <class Body>
  void run(Body& body);

  CWRAP_SHARED static Callback* find(const CallbackSite& site, const void* const* userdata) {
    Callback* some = nullptr;
    int count = 0;
    for (Callback* each = active_; each; each = each->next_) {
      if (&each->site_ != &site) continue;
      if (userdata ? each->userdata() == *userdata : pthread_equal(each->thread_, pthread_self())) return each;
      some = each;
      count++;
    }
    if (count == 1 && !userdata) return some;  // from a thread of C's own, with only one call to choose from
    for (Callback* each = active_; each; each = each->next_) {
      if (&each->site_ != &site || each->error_) continue;
      PyErr_SetString(PyExc_RuntimeError, userdata ? "C called a callback with the wrong userdata"
                                                   : "C called a callback without userdata from a thread of its own, "
                                                     "while several calls were in progress");
      each->error_ = SavedError::take();
    }
    if (!count) {
      PyErr_SetString(PyExc_RuntimeError, "C called a callback after the call that it was passed to");
      PyErr_WriteUnraisable(nullptr);
    }
    return nullptr;
  }

  // In a forked child their calls never end, and their stacks are used again.
  static void forget_other_threads() {
    for (Callback** link = &active_; Callback* each = *link;) {
      if (pthread_equal(each->thread_, pthread_self())) link = &each->next_;
      else *link = each->next_;
    }
  }

  // One exception stops all the callbacks of the call.
  bool stopped() const {
    for (const Callback* each = active_; each; each = each->next_)
      if (&each->frame_ == &frame_ && each->error_) return true;
    return false;
  }

  static inline Callback* active_;  // newest first; guarded by the GIL
  static inline uintptr_t tickets_;

  const Frame& frame_;
  const CallbackSite& site_;
  PyObject* function_;
  Callback* next_;
  uintptr_t ticket_ = ++tickets_;
  pthread_t thread_ = pthread_self();
  SavedError error_;
};

// `call` inside a callback: slot 0 is what the Python function returned.
class Invocation : public Arguments {
 public:
  Invocation(const Callback& callback, Signature& described)
      : Arguments(described, &returned_, 1), function_(callback.function_) {}

  void run(std::initializer_list<Object> arguments) {
    [[maybe_unused]] ModuleUnlock unlocked;
    result_ = PyObject_Call(function_, Object(tuple(arguments)).get(), nullptr);
    returned_ = result_.get();
  }

 private:
  PyObject* function_;
  Object result_;
  PyObject* returned_ = nullptr;
};

template <class Body>
void Callback::invoke(const CallbackSite& site, const void* const* userdata, Body body) noexcept {
  int saved_errno = errno;
  unless_ended([&] {
    PyGILState_STATE state = PyGILState_Ensure();
    {
      [[maybe_unused]] ModuleLock lock;
      Callback* callback = find(site, userdata);
      if (callback && !callback->stopped()) callback->run(body);
    }
    PyGILState_Release(state);
  });
  errno = saved_errno;
}

template <class Body>
void Callback::run(Body& body) try {
  Parameter entry{site_.result_name};
  Parameters result{1, 1, &entry, nullptr};
  Signature signature{frame_.signature.function, "", {}, nullptr, nullptr, &result};
  Invocation call(*this, signature);
  body(call);
} catch (...) {
  raise_current();
  if (stopped()) PyErr_Clear();  // another thread got there first
  else error_ = SavedError::take();
}

// Python gets a copy of C's array, since it may keep it; what it writes is copied back.
template <class T>
class LentArray {
 public:
  LentArray(const Reporter& reporter, const void* data, Lengths lengths) : data_(data) {
    if (!data) {
      object_ = Object::borrow(Py_None);
    } else if (std::is_void_v<T> && std::is_const_v<T>) {
      object_ = copy_to_python<T>(reporter, data, lengths);
    } else {
      memory_ = array_over(reporter, Traits<T>::element, lengths, nullptr, bytes_);
      memcpy(numpy::fields_of(memory_.get()).data, data, bytes_);
      object_ = PyObject_CallMethod(memory_.get(), "view", nullptr);  // a view cannot be resized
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
