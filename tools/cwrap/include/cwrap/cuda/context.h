// Makes a GPU current for a call, and then leaves the thread as it was.
//
// A thread's device is that of its context. A new thread has none, though cudaGetDevice says 0 there: the runtime's
// functions would bind one, but the driver's fail. And cudaSetDevice creates a context, which takes hundreds of
// megabytes on a GPU that the program may never use.
#pragma once
#include "status.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// The runtime cannot tell about contexts. The driver's functions are looked up, so that a module imports without one.
class Driver {
 public:
  // Null until `get` has run.
  static const Driver* known() { return __atomic_load_n(&known_, __ATOMIC_ACQUIRE); }

  // The first use may start the runtime on the current device, so that must be one which the call needs.
  static CWRAP_INLINE const Driver& get(const Reporter& reporter) {
    const Driver* driver = known();
    return CWRAP_LIKELY(driver) ? *driver : load(reporter);
  }

  void* current_context() const {
    void* context = nullptr;
    get_context_(&context);
    return context;
  }

  void set_context(void* context) const { set_context_(context); }

  bool has_primary_context(int gpu) const {
    unsigned flags;
    int is_active = 0;
    return get_primary_state_(gpu, &flags, &is_active) == 0 && is_active;
  }

 private:
  template <class Function>
  static void find(const Reporter& reporter, const char* name, Function*& function) {
    void* address = nullptr;
#if CUDART_VERSION >= 12050
    check(reporter, cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault));
#else
    check(reporter, cudaGetDriverEntryPoint(name, &address, cudaEnableDefault));
#endif
    if (!address) reporter.fail("RuntimeError", "the CUDA driver has no %s", name);
    function = reinterpret_cast<Function*>(address);
  }

  static CWRAP_COLD const Driver& load(const Reporter& reporter) {
    Driver found;
    find(reporter, "cuCtxGetCurrent", found.get_context_);
    find(reporter, "cuCtxSetCurrent", found.set_context_);
    find(reporter, "cuDevicePrimaryCtxGetState", found.get_primary_state_);
    static const Driver driver = found;
    __atomic_store_n(&known_, &driver, __ATOMIC_RELEASE);
    return driver;
  }

  static inline const Driver* known_;

  int (*get_context_)(void**);
  int (*set_context_)(void*);
  int (*get_primary_state_)(int, unsigned*, int*);
};

// Makes a device current, and at its end restores the thread's earlier context, or the lack of one.
class DeviceGuard {
 public:
  DeviceGuard() = default;
  DeviceGuard(const DeviceGuard&) = delete;

  CWRAP_INLINE ~DeviceGuard() {
    if (CWRAP_UNLIKELY(before_ != device_)) restore();
  }

  // Negative until `enter`.
  int device() const { return device_; }

  // If `wanted` is negative, it keeps the current device, but still makes sure that the thread has a context.
  CWRAP_INLINE void enter(const Reporter& reporter, int wanted) {
    int current;
    check(reporter, cudaGetDevice(&current));
    if (CWRAP_LIKELY((wanted < 0 || wanted == current) && Driver::get(reporter).current_context()))
      before_ = device_ = current;
    else bind(reporter, wanted, current);
  }

 private:
  CWRAP_SHARED void bind(const Reporter& reporter, int wanted, int current) {
    if (const Driver* driver = Driver::known()) {
      context_before_ = driver->current_context();
      if (!context_before_) current = 0;  // the runtime may remember the device of an earlier call
    }
    int device = wanted < 0 ? current : wanted;
    check(reporter, cudaSetDevice(device));
    Driver::get(reporter);
    before_ = current;
    device_ = device;
  }

  CWRAP_SHARED void restore() {
    const Driver& driver = *Driver::known();
    if (!context_before_ && driver.has_primary_context(before_)) succeeds(cudaSetDevice(before_));
    else driver.set_context(context_before_);
  }

  int device_ = -1, before_ = -1;
  void* context_before_ = nullptr;
};

}  // namespace cuda
}  // namespace cwrap
