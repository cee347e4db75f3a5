// Turns a cudaError_t into an Error. For the failures that are a matter of setup, the message also says what to do.
#pragma once
#include <cuda_runtime_api.h>

#include "../core/reporter.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// The current GPU's compute capability as `archs` spells it, such as 90. It is zero if CUDA cannot say.
CWRAP_COLD int current_architecture() {
  int device = 0, major = 0, minor = 0;
  if (cudaGetDevice(&device) || cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) ||
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device))
    return 0;
  return 10 * major + minor;
}

CWRAP_COLD Text remedy_for(cudaError_t status) {
  Text text;
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    text << ". This machine has no NVIDIA driver, or none for CUDA " << CUDART_VERSION / 1000;
  } else if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    text << ". The module has no code for this GPU";
    if (int architecture = current_architecture()) text << ": build it with " << architecture << " among `archs`";
  } else if (status == cudaErrorInitializationError) {
    text << ". CUDA does not survive a fork: start workers with 'spawn'";
  }
  return text;
}

[[noreturn]] CWRAP_COLD void fail_status(const Reporter& reporter, cudaError_t status) {
  Text remedy = remedy_for(status);
  cudaGetLastError();  // a failure also stays pending, and would be blamed on the next launch
  reporter.fail("RuntimeError", "CUDA error %d: %s%s", int(status), cudaGetErrorString(status), remedy.c_str());
}

CWRAP_INLINE void check(const Reporter& reporter, cudaError_t status) {
  if (CWRAP_UNLIKELY(status != cudaSuccess)) fail_status(reporter, status);
}

// `f(), check_if_status(call)` checks a cudaError_t that the declaration has left out, and lets any other result go.
struct IfStatus {
  const Reporter& reporter;
};
inline IfStatus check_if_status(const Reporter& reporter) { return {reporter}; }
inline void operator,(cudaError_t status, IfStatus then) { check(then.reporter, status); }

// For destructors, which cannot raise. It clears a failure, so that the next launch is not blamed for it.
inline bool succeeds(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

}  // namespace cuda
}  // namespace cwrap
