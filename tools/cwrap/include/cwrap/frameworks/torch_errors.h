// Hands a kernel's error to PyTorch, which takes it only as a C++ exception.
//
// On Linux, PyTorch is built with libstdc++. A module that is built with libc++, as Zig does, has another runtime for
// exceptions, and neither can unwind the other's frames. So an op catches its own error and returns it. libstdc++ then
// throws it, from frames that have nothing to clean up.
#pragma once
#include "kernel.h"
#include "torch_shim.h"

namespace CWRAP_HIDDEN cwrap {
namespace aten {

using Failure = Text*;  // null for success

CWRAP_COLD Failure current_failure() { return new Text(current_error_text()); }

#if defined(_LIBCPP_VERSION) && defined(__linux__)
[[noreturn]] CWRAP_COLD void throw_from_here(const char* message) { throw std::runtime_error(message); }

[[noreturn]] CWRAP_COLD void throw_to_pytorch(Failure failure) {
  char* message = strcpy(static_cast<char*>(__builtin_alloca(strlen(failure->c_str()) + 1)), failure->c_str());
  delete failure;
  // std::__throw_runtime_error, from among the libraries that PyTorch's depends on.
  if (void* function = dlsym(shim.library, "_ZSt21__throw_runtime_errorPKc"))
    reinterpret_cast<void (*)(const char*)>(function)(message);
  throw_from_here(message);
}
#else
[[noreturn]] CWRAP_COLD void throw_to_pytorch(Failure failure) {
  Finally freeing([&] { delete failure; });
  throw std::runtime_error(failure->c_str());
}
#endif

// What PyTorch calls for an op.
template <Failure (*Op)(Boxed*)>
void boxed(Boxed* values, uint64_t, uint64_t) {
  Failure (*volatile op)(Boxed*) = Op;  // inlined, its `catch` would make this a frame that libstdc++ cannot unwind
  if (Failure failure = op(values)) throw_to_pytorch(failure);
}

}  // namespace aten
}  // namespace cwrap
