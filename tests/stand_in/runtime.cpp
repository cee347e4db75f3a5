// A stand-in for the CUDA runtime, to which nvcc's objects link unchanged. It has two GPUs, whose memory is the host's.
// It does each piece of work at once, and records it as a line of JSON. Its limits are those of an H100.
#include <cuda_runtime_api.h>
#include <cxxabi.h>
#include <stdint.h>
#include <string.h>

#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "emulation/twin.h"

// What a test may change.
struct Settings {
  int is_recording = 1;
  int architecture = 90;
  int has_no_code = 0;
  int is_capturing = 0;
  int is_busy = 0;  // host functions wait for finish_work
};

namespace {

constexpr int kGpus = 2, kSharedUnasked = 48 << 10, kSharedAtMost = 227 << 10;

struct Kernel {
  std::string name;
  std::vector<std::string> parameters;
  int shared[kGpus] = {kSharedUnasked, kSharedUnasked};
  bool allows_large_clusters = false;
};

struct State {
  std::mutex mutex;
  std::string lines;
  std::map<const void*, Kernel> kernels;
  std::map<std::string, Twin> twins;
  std::vector<std::pair<cudaHostFn_t, void*>> waiting;
  std::map<const char*, std::pair<const char*, int>> memory;  // by start: its end and its GPU
};

State& state() {
  static State& only = *new State;
  return only;
}

thread_local int current;
thread_local cudaError_t pending;
thread_local cudaLaunchConfig_t pushed;

cudaError_t failure(cudaError_t status) { return pending = status; }

}  // namespace

extern "C" {
Settings settings;
}

namespace {

std::ostream& operator<<(std::ostream& out, dim3 sizes) {
  return out << '[' << sizes.x << ", " << sizes.y << ", " << sizes.z << ']';
}

void write_fields(std::ostream&) {}

template <class Value, class... Rest>
void write_fields(std::ostream& out, const char* key, const Value& value, const Rest&... rest) {
  write_fields(out << ", \"" << key << "\": " << value, rest...);
}

template <class... Fields>
cudaError_t record(const std::string& what, const Fields&... fields) {
  if (!settings.is_recording) return cudaSuccess;
  std::ostringstream line;
  line << "{\"what\": \"" << what << '"';
  write_fields(line, "device", current, fields...);
  std::lock_guard lock(state().mutex);
  state().lines += line.str() + "}\n";
  return cudaSuccess;
}

std::string argument_list(const Kernel& kernel, void** arguments) {
  std::ostringstream list;
  for (const std::string& type : kernel.parameters) {
    const void* value = *arguments++;
    list << (list.tellp() ? ", " : "");
    if (type.back() == '*' || type == "long" || type == "unsigned long") list << *static_cast<const int64_t*>(value);
    else if (type == "int") list << *static_cast<const int*>(value);
    else if (type == "float") list << *static_cast<const float*>(value);
    else if (type == "double") list << *static_cast<const double*>(value);
    else list << '"' << type << '"';
  }
  return '[' + list.str() + ']';
}

// A kernel tells its attributes by its name, since nvcc keeps them in the GPU's code.
int most_threads(const Kernel& kernel) { return kernel.name == "at_most_64" ? 64 : 1024; }
int own_cluster(const Kernel& kernel) { return kernel.name == "in_pairs" ? 2 : 0; }

cudaError_t launch(const cudaLaunchConfig_t& at, const void* function, void** arguments) {
  if (settings.has_no_code) return failure(cudaErrorNoKernelImageForDevice);
  const Kernel& kernel = state().kernels.at(function);
  dim3 grid = at.gridDim, block = at.blockDim, cluster(own_cluster(kernel) ? own_cluster(kernel) : 1);
  int64_t threads = int64_t(block.x) * block.y * block.z;
  if (!grid.x || !grid.y || !grid.z || grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535 || !threads ||
      threads > most_threads(kernel) || block.z > 64 || at.dynamicSmemBytes > size_t(kernel.shared[current]))
    return failure(cudaErrorInvalidValue);
  if (at.numAttrs) cluster = dim3(at.attrs->val.clusterDim.x, at.attrs->val.clusterDim.y, at.attrs->val.clusterDim.z);
  unsigned blocks = cluster.x * cluster.y * cluster.z;
  if (!blocks || blocks > (kernel.allows_large_clusters ? 16 : 8) || grid.x % cluster.x || grid.y % cluster.y)
    return failure(cudaErrorInvalidClusterSize);
  if (!settings.is_recording) return cudaSuccess;
  if (auto twin = state().twins.find(kernel.name); twin != state().twins.end())
    twin->second(grid.x, block.x, cluster.x, arguments);
  return record(kernel.name, "stream", uintptr_t(at.stream), "grid", grid, "block", block, "cluster", cluster, "shared",
                at.dynamicSmemBytes, "arguments", argument_list(kernel, arguments));
}

}  // namespace

extern "C" {

// For the tests.

const char* take_records() {
  static std::string taken;
  std::lock_guard lock(state().mutex);
  taken.clear();
  taken.swap(state().lines);
  return taken.c_str();
}

void finish_work() {
  for (auto [function, data] : std::exchange(state().waiting, {})) function(data);
}

void add_twin(const char* name, Twin twin) { state().twins[name] = twin; }
void claim_memory(const char* start, size_t bytes, int gpu) { state().memory[start] = {start + bytes, gpu}; }

// For the code that nvcc 13 generates.

void** __cudaRegisterFatBinary(void*) {
  static void* handle;
  return &handle;
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterVar() {}
char __cudaInitModule(void**) { return 1; }

void __cudaRegisterFunction(void**, const char* address, char*, const char* symbol) {
  char* demangled = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
  std::string text = demangled ? demangled : symbol + std::string("()");
  free(demangled);
  if (text.rfind("void ", 0) == 0) text.erase(0, 5);
  size_t open = text.rfind('(');
  Kernel& kernel = state().kernels[address];
  kernel.name = text.substr(0, open);
  std::istringstream parameters(text.substr(open + 1, text.size() - open - 2));
  for (std::string type; std::getline(parameters >> std::ws, type, ',');) kernel.parameters.push_back(type);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pushed = {grid, block, shared, stream, nullptr, 0};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  *grid = pushed.gridDim;
  *block = pushed.blockDim;
  *shared = pushed.dynamicSmemBytes;
  *stream = pushed.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* address) {
  *kernel = address;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t stream) {
  return launch({grid, block, shared, stream, nullptr, 0}, kernel, arguments);
}

// CUDA's API.

cudaError_t cudaGetLastError() {
  cudaError_t status = pending;
  pending = cudaSuccess;
  return status;
}

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorInvalidValue ? "invalid argument" : "another error";
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = current;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) {
  if (gpu < 0 || gpu >= kGpus) return failure(cudaErrorInvalidDevice);
  current = gpu;
  return record("set_device");
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = settings.architecture / 10; break;
    case cudaDevAttrComputeCapabilityMinor: *value = settings.architecture % 10; break;
    case cudaDevAttrClusterLaunch: *value = settings.architecture >= 90; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = kSharedAtMost; break;
    default: return failure(cudaErrorInvalidValue);
  }
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  if (settings.has_no_code) return failure(cudaErrorNoKernelImageForDevice);
  const Kernel& kernel = state().kernels.at(function);
  *attributes = {};
  attributes->maxThreadsPerBlock = most_threads(kernel);
  attributes->maxDynamicSharedSizeBytes = kernel.shared[current];
  attributes->ptxVersion = settings.architecture;
  attributes->requiredClusterWidth = own_cluster(kernel);
  attributes->requiredClusterHeight = attributes->requiredClusterDepth = own_cluster(kernel) != 0;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  Kernel& kernel = state().kernels.at(function);
  if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) kernel.allows_large_clusters = value;
  else if (value > kSharedAtMost) return failure(cudaErrorInvalidValue);
  else kernel.shared[current] = value;
  return record("set_attribute", "value", value);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return launch(*config, function, arguments);
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  memset(memory, value, bytes);
  return record("memset", "stream", uintptr_t(stream), "bytes", bytes);
}

cudaError_t cudaMemset2DAsync(void* memory, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  if (width > pitch) return failure(cudaErrorInvalidPitchValue);
  for (size_t row = 0; row < height; row++) memset(static_cast<char*>(memory) + row * pitch, value, width);
  return record("memset", "stream", uintptr_t(stream), "bytes", width * height);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
  memcpy(to, from, bytes);
  return record("memcpy", "stream", uintptr_t(stream), "bytes", bytes);
}

cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t stream) {
  if (bytes >> 32) return failure(cudaErrorMemoryAllocation);
  *memory = memset(malloc(bytes), 0x7f, bytes);
  return record("malloc", "stream", uintptr_t(stream), "bytes", bytes);
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  free(memory);
  return record("free", "stream", uintptr_t(stream));
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  *attributes = {};
  for (auto& [start, rest] : state().memory) {
    if (address < start || address >= rest.first) continue;
    attributes->type = cudaMemoryTypeDevice;
    attributes->device = rest.second;
  }
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  *status = settings.is_capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

// An event is the stream on which it was recorded.
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  *event = reinterpret_cast<cudaEvent_t>(new uintptr_t);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *reinterpret_cast<uintptr_t*>(event) = uintptr_t(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return record("wait", "stream", uintptr_t(stream), "after", *reinterpret_cast<uintptr_t*>(event));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t function, void* data) {
  state().waiting.emplace_back(function, data);
  if (!settings.is_busy) finish_work();
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete reinterpret_cast<uintptr_t*>(event);
  return cudaSuccess;
}
}
