// What a call holds on to until it ends, such as a buffer, a converted copy or scratch memory.
//
// Each such thing is a subclass of Held, on a chain that belongs to the call, and its destructor gives it back. Under
// `keep_alive`, the items of an argument pass to a handle, and so outlast the call.
#pragma once
#include "../arrays/accept.h"
#include "../core/chains.h"
#include "../core/system.h"

namespace CWRAP_HIDDEN cwrap {

struct Held {
  Held* next = nullptr;
  int parameter = 0;             // the slot of the argument that it is held for
  const void* memory = nullptr;  // the same for two that keep the same memory alive

  virtual ~Held() = default;
  // Every check has passed, and the kernel is about to run.
  virtual void before_write() {}
  // It is passing to a holder that lives on after the call.
  virtual void outlast_call() {}
  // The handle that holds it now, or null once that has let go.
  virtual void kept_by(void* /* handle */) {}
  // Under `keep_alive: latest`, the call that was to store it has failed.
  virtual void was_refused() {}
  // The Python object that it holds, if any, which the garbage collector must be told of.
  virtual void* referent() const { return nullptr; }
};

CWRAP_SHARED void release_all(Held* held) noexcept {
  while (Held* last = held) {
    held = last->next;
    delete last;
  }
}

// Prepares a chain that a call has handed over. It has left the call's own chain, so announce_writes() will not see it.
inline void outlast_call(Held* held) {
  for (Held* item = held; item; item = item->next) {
    item->before_write();
    item->outlast_call();
  }
}

struct HeldMemory : Held {
  void* block = nullptr;

  ~HeldMemory() override { free(block); }

  // The memory is aligned to at least a cache line, which suits any vector instruction.
  char* allocate(const Reporter& reporter, int64_t bytes, bool zeroed, size_t alignment = 1) {
    if (alignment < 64) alignment = 64;
    block = zeroed ? calloc(size_t(bytes) + alignment, 1) : malloc(size_t(bytes) + alignment);
    memory = block;
    if (!block)
      reporter.fail("MemoryError", "cannot allocate %lld bytes for %s", static_cast<long long>(bytes),
                    reporter.name(parameter));
    ask_for_huge_pages(block, size_t(bytes));
    return static_cast<char*>(block) + (-uintptr_t(block) & (alignment - 1));
  }
};

}  // namespace cwrap
