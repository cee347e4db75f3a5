// `borrowed` on an array: finds what keeps C's memory valid, so that Python can have a view of it.
//
// The memory may belong to any handle of the call, so a view holds them all. It may also lie in another argument, which
// its address shows. So the wrapper lists those arguments before it makes its results:
//
//   cwrap::Views views(call, {cwrap::self});
//   views.add_array(view_x);
//   return array_result.to_python({&views});
//
// Where nothing can keep the memory valid, Python gets a read-only copy.
#pragma once
#include "../arrays/memory.h"
#include "handles.h"

namespace CWRAP_HIDDEN cwrap {

class Views final : public Lender {
 public:
  // `objects` are the slots of the call's handles, and of its objects of pybind11's.
  CWRAP_SHARED Views(Frame& frame, Slots objects) : frame_(frame), owner_(new_view_owner()) {
    for (int index : objects) hold(frame.object(index));
    for (const Held* item = frame.held; item; item = item->next)
      if (Handle* listed = handle_in(*item)) hold(&listed->ob_base);
  }
  Views(const Views&) = delete;

  // By now a new handle has taken the copies and buffers that it keeps, so the views can have the rest.
  CWRAP_SHARED ~Views() {
    while (Loan* loan = loans_) {
      loans_ = loan->next;
      if (loan->kept) outlast_call(loan->kept->memory = frame_.hand_over(loan->slot));
      delete loan;
    }
  }

  // An array of the call, which a view that points into it will hold.
  template <class V>
  void add_array(const V& view) {
    PyObject* object = frame_.object(view.parameter);
    if constexpr (std::is_base_of_v<Returned, V>) object = view.object.get();
    const bool is_read_only = std::is_const_v<std::remove_pointer_t<decltype(view.data)>> || PyBytes_Check(object);
    if (view.data && view.size) add(lowest_address(view), byte_span(view), view.parameter, object, is_read_only);
    add_temporary(&view, sizeof view);  // C may have got the address of its shape or its strides
  }

  // Memory that goes away with the call, such as a struct that C got by address.
  void add_temporary(const void* start, size_t bytes) { add(uintptr_t(start), bytes, 0, nullptr, true); }
  void add_text(const char* text) { add_temporary(text, text ? strlen(text) + 1 : 0); }

  // For memory that goes away with the call, but whose place only C knows. Any address may then lie in it.
  void add_unknown_temporary() { has_unknown_temporary_ = true; }

  template <class Descriptor>
  void add_descriptors(const Descriptor* first, int64_t count) {
    add_temporary(first, count * sizeof *first);
    if constexpr (!std::is_trivially_destructible_v<Descriptor>) add_unknown_temporary();
  }

  // For another result of the call that owns memory, such as a new handle. It returns that result.
  PyObject* also_hold(Object result) {
    hold(result.get());
    return result.release();
  }

  CWRAP_SHARED Object owner_of(const void* data, bool& is_read_only) override {
    for (Loan* loan = loans_; loan; loan = loan->next) {
      if (uintptr_t(data) - loan->start >= loan->bytes) continue;
      if (!loan->object) return {};
      is_read_only |= loan->is_read_only;
      if (!loan->kept) keep(*loan);
      return Object::borrow(owner_.get());
    }
    is_read_only |= has_const_handle_;
    if (has_unknown_temporary_) return {};
    is_read_only |= search_kept(data);
    return Object::borrow(owner_.get());
  }

 private:
  // The memory of one argument.
  struct Loan {
    Loan* next;
    uintptr_t start, bytes;
    int slot;
    Object object;  // empty if the memory cannot be kept
    bool is_read_only;
    Kept* kept = nullptr;  // set once a view points into it
  };

  // Pins an argument with `keep_alive: latest`. A view may show it, so it must outlast its replacement.
  struct Pin : Held {
    Kept* stored;
    explicit Pin(Kept* pinned) : stored(pinned) { stored->views++; }
    ~Pin() override {
      if (--stored->views || !stored->is_released) return;
      stored->next = nullptr;
      release_kept(stored);
    }
  };

  CWRAP_SHARED void add(uintptr_t start, uintptr_t bytes, int slot, PyObject* object, bool is_read_only) {
    loans_ = new Loan{loans_, start, bytes, slot, object ? Object::borrow(object) : Object(), is_read_only};
  }

  CWRAP_SHARED void keep(Loan& loan) {
    PyObject* object = loan.object.get();
    // `resize_` would take an output's storage away. The call holds an input's already.
    if (tensors::is_tensor(object) && !tensors::hold_storage(frame_, loan.slot, object)) throw_python_error();
    loan.kept = add_to_view_owner(owner_.get(), object);
  }

  CWRAP_SHARED void hold(PyObject* object) {
    if (object == Py_None) return;
    add_to_view_owner(owner_.get(), object);
    Handle* handle = as_handle(object);
    if (!handle) return;
    has_const_handle_ |= handle->is_const;
    has_unknown_temporary_ |= handle->lender != nullptr;  // its memory lasts only until a callback returns
    for (Setting* setting = holder_of(handle)->holdings.settings; setting; setting = setting->next)
      for (Kept* stored = setting->kept; stored; stored = stored->next) pin(stored);
  }

  // Looks for `data` in what earlier calls have left with this call's handles, with all that those hold, and with the
  // module. It pins what may be replaced, and returns whether that memory is read-only.
  CWRAP_SHARED bool search_kept(const void* data) {
    bool is_read_only = false;
    auto contains = [&](const Kept& kept) {
      bool is_found = false;
      for (const Held* item = kept.memory; item; item = item->next) {
        const KeptMemory* note = KeptMemory::in(*item);
        if (!note || uintptr_t(data) - note->start >= note->bytes) continue;
        is_found = true;
        is_read_only |= note->is_read_only;
      }
      return is_found;
    };
    Object parents, seen;  // made only if there are any. Handles may hold each other
    auto search = [&](const Handle* handle) {
      handle->holdings.for_each(contains);
      for (Setting* setting = handle->holdings.settings; setting; setting = setting->next)
        for (Kept* stored = setting->kept; stored; stored = stored->next)
          if (contains(*stored)) pin(stored);
      for_each_parent(handle, [&](Handle* parent) {
        if (!parents) parents = PyList_New(0), seen = PySet_New(nullptr);
        if (add_new_key(seen.get(), kept_key(&parent->ob_base)))
          check_status(PyList_Append(parents.get(), &parent->ob_base));
      });
    };
    for (const Kept* kept = kept_by_view_owner(owner_.get()); kept; kept = kept->next)
      if (Handle* handle = as_handle(kept->object)) search(handle);
    search(&module_holder);
    for (Py_ssize_t i = 0; parents && i < PyList_Size(parents.get()); i++)
      search(as_handle(PyList_GetItem(parents.get(), i)));
    return is_read_only;
  }

  void pin(Kept* stored) {
    if ((stored->object == Py_None && !stored->memory) || PyCallable_Check(stored->object)) return;
    Kept* kept = add_to_view_owner(owner_.get(), Py_None);
    kept->memory = new Pin(stored);
  }

  Frame& frame_;
  Object owner_;
  Loan* loans_ = nullptr;
  bool has_const_handle_ = false, has_unknown_temporary_ = false;
};

}  // namespace cwrap
