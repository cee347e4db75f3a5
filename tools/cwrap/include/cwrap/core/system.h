// What the runtime needs of the operating system: threads, a clock, aligned memory and a mutex.
//
// Each is written twice. The version in standard C++ serves Windows. The POSIX version serves everywhere else, since
// its headers compile much faster.
#pragma once
#include <stdlib.h>

#include "config.h"
#ifdef __linux__
#include <sys/mman.h>
#endif

namespace CWRAP_HIDDEN cwrap {

// Asks Linux for huge pages, as NumPy does. The first write to a large block otherwise spends most of its time on page
// faults.
inline void ask_for_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kPage = 4096, kLarge = 4 << 20;
  size_t skipped = -uintptr_t(block) & (kPage - 1);
  if (bytes >= kLarge) madvise(static_cast<char*>(block) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
}

}  // namespace cwrap

#if defined(_WIN32) || defined(CWRAP_STANDARD_CPP)
#include <chrono>
#include <mutex>
#include <new>
#include <thread>

namespace CWRAP_HIDDEN cwrap {

using Thread = std::thread::id;
inline Thread this_thread() { return std::this_thread::get_id(); }
inline bool is_this_thread(Thread thread) { return thread == this_thread(); }
inline int in_forked_child(void (*)()) { return 0; }
inline void sleep_a_millisecond() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

[[noreturn]] inline void sleep_for_ever() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

inline int64_t coarse_milliseconds() {
  auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

constexpr size_t kMostAlignment = 16;
inline void* allocate_aligned(size_t, size_t bytes) { return malloc(bytes); }

class Mutex {
 public:
  void create() { new (storage_) std::mutex; }
  void lock() { get().lock(); }
  void unlock() { get().unlock(); }

 private:
  std::mutex& get() { return *std::launder(reinterpret_cast<std::mutex*>(storage_)); }

  alignas(std::mutex) unsigned char storage_[sizeof(std::mutex)];
};

}  // namespace cwrap
#else
#include <pthread.h>
#include <time.h>
#include <unistd.h>

namespace CWRAP_HIDDEN cwrap {

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__)) && (__GNUC__ >= 11 || __clang_major__ >= 14)
using Thread = const void*;
CWRAP_INLINE Thread this_thread() { return __builtin_thread_pointer(); }  // one instruction, and each call needs it
inline bool is_this_thread(Thread thread) { return thread == this_thread(); }
#else
using Thread = pthread_t;
inline Thread this_thread() { return pthread_self(); }
inline bool is_this_thread(Thread thread) { return pthread_equal(thread, this_thread()); }
#endif
// Registers a function to run in the child of each fork. The result is there so that a static variable can make the
// call.
inline int in_forked_child(void (*action)()) { return pthread_atfork(nullptr, nullptr, action); }
inline void sleep_a_millisecond() { usleep(1000); }

[[noreturn]] inline void sleep_for_ever() {
  while (true) pause();
}

inline int64_t coarse_milliseconds() {
  timespec now;
#ifdef CLOCK_MONOTONIC_COARSE
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
#else
  clock_gettime(CLOCK_MONOTONIC, &now);
#endif
  return int64_t(now.tv_sec) * 1000 + now.tv_nsec / 1000000;
}

// Memory that `free` takes.
constexpr size_t kMostAlignment = SIZE_MAX;
inline void* allocate_aligned(size_t alignment, size_t bytes) {
  void* block;
  return posix_memalign(&block, alignment, bytes) ? nullptr : block;
}

// It has no constructor, so that a forked child can create it again, and no destructor, so that it outlasts exit.
class Mutex {
 public:
  void create() { pthread_mutex_init(&mutex_, nullptr); }
  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_;
};

}  // namespace cwrap
#endif
