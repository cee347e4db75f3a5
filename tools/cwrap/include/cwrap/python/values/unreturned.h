// Keeps a Python object that C has returned from leaking when the call fails afterwards, as when `raises` fires.
//
// cwrap cannot know whether the pointer is a new reference: only the `pack` of its type says so. A failing call
// therefore still packs the object, and then drops the result.
#pragma once
#include "../raise.h"
// After Python.h:
#include <exception>

namespace CWRAP_HIDDEN cwrap {

template <class Pointer, class Pack>
class ReturnedObject {
 public:
  ReturnedObject(const Pointer& pointer, Pack pack) : pointer_(pointer), pack_(pack) {}
  ReturnedObject(const ReturnedObject&) = delete;

  // A hook that returns by itself has decided what becomes of the object.
  ~ReturnedObject() {
    if (CWRAP_UNLIKELY(!is_packed_) && pointer_ && std::uncaught_exceptions()) unless_ended([this] { drop(); });
  }

  PyObject* pack() {
    is_packed_ = true;
    return pack_();
  }

 private:
  CWRAP_COLD_TEMPLATE void drop() {
    SavedError pending = SavedError::take();
    try {
      Py_DecRef(pack_());
    } catch (...) {  // the exception that is already on its way is the one to report
      park_if_ended();
    }
    PyErr_Clear();
    pending.restore();
  }

  const Pointer& pointer_;
  Pack pack_;
  bool is_packed_ = false;
};

}  // namespace cwrap
