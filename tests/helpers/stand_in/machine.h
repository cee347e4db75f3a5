// A machine with two GPUs, for a stand-in of the CUDA runtime to which nvcc's objects link unchanged.
//
// Its rules are CUDA's, or stricter: a fault that hardware would report later is an error of the call that causes it.
// Each piece of work is recorded as a line of JSON, and is done as soon as its stream allows.
#pragma once
#include <cuda_runtime_api.h>
#include <stdint.h>

#include <functional>
#include <mutex>
#include <sstream>
#include <string>

#include "addresses.h"

// What a test may read and change.
struct Settings {
  int is_recording = 1;
  int architecture = 90;
  int has_no_code = 0;
  int contexts = 0;  // a bit for each GPU that has its primary context
};
extern "C" Settings settings;

namespace machine {

constexpr int kGpus = 2, kSharedAtMost = 227 << 10;

constexpr int kMultiprocessors[kGpus] = {132, 114};

// Every entry point that touches shared state holds this.
std::unique_lock<std::recursive_mutex> lock();

// Returns the status, and leaves it pending too.
cudaError_t failure(cudaError_t status);

// This thread's GPU. As with the runtime's functions, a thread without a context gets one.
int current_gpu();

// The host's address for one on the current GPU; null for any other.
template <class T>
T* reach(T* address) {
  return gpu_of(address) == current_gpu() ? on_host(address) : nullptr;
}

// Fails for another GPU's stream. Under capture, the work is done at each replay instead.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

// Keeps later work of the stream waiting, until the host synchronises.
cudaError_t hold(cudaStream_t stream);

bool is_capturing(cudaStream_t stream);

// For a call that is an error while any stream is captured, and ruins that capture.
cudaError_t forbid_under_capture();

void add_record(const std::string& what, const std::string& fields);

inline std::ostream& operator<<(std::ostream& out, dim3 sizes) {
  return out << '[' << sizes.x << ", " << sizes.y << ", " << sizes.z << ']';
}

inline void write_fields(std::ostream&) {}

template <class Value, class... Rest>
void write_fields(std::ostream& out, const char* key, const Value& value, const Rest&... rest) {
  write_fields(out << ", \"" << key << "\": " << value, rest...);
}

// `fields` are keys and values in turn.
template <class... Fields>
cudaError_t record(const std::string& what, const Fields&... fields) {
  if (!settings.is_recording) return cudaSuccess;
  std::ostringstream text;
  write_fields(text, fields...);
  add_record(what, text.str());
  return cudaSuccess;
}

}  // namespace machine
