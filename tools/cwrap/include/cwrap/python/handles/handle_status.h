// Raises when a handle's `free` fails. `fclose`, for example, writes a file's last bytes, and only its result says
// whether it could. The error comes out of close(); when the object is merely collected, it is unraisable.
#pragma once
#include "../raise.h"

namespace CWRAP_HIDDEN cwrap {

// Calls `free`, and gives its result, if it has one, to `check`.
template <bool NeedsResult = false, class Free, class Check>
void free_and_check(Free free, [[maybe_unused]] Check check) {
  constexpr bool has_result = !std::is_void_v<decltype(free())>;
  static_assert(has_result || !NeedsResult, "this handle's `free` returns void, so its type can have no `raises`");
  errno = 0;
  if constexpr (has_result) check(free());
  else free();
}

// The check for a type that has no `raises`: a negative result is a failure.
struct NegativeFails {
  const char* function;

  template <class Result>
  void operator()([[maybe_unused]] const Result& result) const {
    if constexpr (std::is_enum_v<Result>) {
      (*this)(static_cast<std::underlying_type_t<Result>>(result));
    } else if constexpr (std::is_integral_v<Result> && std::is_signed_v<Result>) {
      if (result < 0) report(result, errno);
    }
  }

  [[noreturn]] CWRAP_COLD void report(long long result, int error_number) const {
    Text message = Text() << function << " failed with result " << result;
    if (error_number) fail("OSError", message << ": " << strerror(error_number), error_number);
    fail("RuntimeError", message << "; if that is no failure, write `raises: []` on the handle's type");
  }
};

// While close() runs, it gets the first failure of any `free`: the handle's own, or that of a parent which only this
// handle held. Any other failure has nobody to be raised to.
class Closing {
 public:
  Closing() { innermost_ = this; }
  Closing(const Closing&) = delete;
  ~Closing() { innermost_ = outer_; }

  // Takes Python's exception, which came from freeing a handle of the class `type`.
  static void report(PyObject* type) {
    if (innermost_ && !innermost_->failure_) innermost_->failure_ = SavedError::take();
    else unless_ended([=] { PyErr_WriteUnraisable(type); });
  }

  // What close() returns.
  PyObject* outcome() {
    if (!failure_) return Py_NewRef(Py_None);
    failure_.restore();
    return nullptr;
  }

 private:
  static inline thread_local Closing* innermost_;

  Closing* outer_ = innermost_;
  SavedError failure_;
};

}  // namespace cwrap
