// What a call holds on to until it ends: buffers, copies, scratch memory.
#pragma once
#include "../arrays/accept.h"
#include "../core/chains.h"
#include "../core/system.h"

namespace CWRAP_HIDDEN cwrap {

struct Held {
  Held* next = nullptr;
  int parameter = 0;
  const void* memory = nullptr;  // the same for two that keep the same memory alive

  virtual ~Held() = default;
  virtual void before_write() {}
  virtual void outlast_call() {}
  virtual void kept_by(void* /* handle */) {}         // null once that lets go of it
  virtual void was_refused() {}                       // the call that was to replace another with it has failed
  virtual void* referent() const { return nullptr; }  // the Python object that it holds, for the collector
};

CWRAP_SHARED void release_all(Held* held) noexcept {
  while (Held* last = held) {
    held = last->next;
    delete last;
  }
}

// For what a call has handed over to an object that lives on.
inline void outlast_call(Held* held) {
  for (Held* item = held; item; item = item->next) {
    item->before_write();
    item->outlast_call();
  }
}

struct HeldMemory : Held {
  void* block = nullptr;

  ~HeldMemory() override { free(block); }

  // Aligned to a cache line at least, which suits any vector instruction.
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
