// Registering and launching kernels, within the limits of an H100. One that has a twin is run on the host.
#include <cxxabi.h>
#include <string.h>

#include <algorithm>
#include <map>
#include <vector>

#include "emulation/twin.h"
#include "machine.h"

using namespace machine;

namespace {

constexpr int kSharedUnasked = 48 << 10;

struct Kernel {
  std::string name;
  std::vector<std::string> parameters;
  int shared[kGpus] = {kSharedUnasked, kSharedUnasked};
  bool allows_large_clusters = false;
};

struct State {
  std::map<const void*, Kernel> kernels;
  std::map<std::string, Twin> twins;
};

State& state() {
  static State& only = *new State;
  return only;
}

thread_local cudaLaunchConfig_t pushed;

bool is_pointer(const std::string& type) { return type.back() == '*'; }

// A kernel reaches only the memory of its own GPU.
bool can_reach_arguments(const Kernel& kernel, void** arguments) {
  for (const std::string& type : kernel.parameters) {
    void* address = is_pointer(type) ? *static_cast<void**>(*arguments) : nullptr;
    if (address && !reach(address)) return false;
    arguments++;
  }
  return true;
}

std::string argument_list(const Kernel& kernel, void** arguments) {
  std::ostringstream list;
  for (const std::string& type : kernel.parameters) {
    const void* value = *arguments++;
    list << (list.tellp() ? ", " : "");
    if (is_pointer(type) || type == "long" || type == "unsigned long") list << *static_cast<const int64_t*>(value);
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

// An SM has 32 blocks, 64 warps and 228 KiB, of which each block takes one for itself.
int blocks_per_multiprocessor(const Kernel& kernel, int threads, size_t shared) {
  if (shared > size_t(kernel.shared[current_gpu()])) return 0;
  return std::min({32, 64 / ((threads + 31) / 32), int((228 << 10) / (shared + 1024))});
}

const cudaLaunchAttributeValue* attribute_of(const cudaLaunchConfig_t& at, cudaLaunchAttributeID id) {
  for (unsigned i = 0; i < at.numAttrs; i++)
    if (at.attrs[i].id == id) return &at.attrs[i].val;
  return nullptr;
}

dim3 cluster_of(const cudaLaunchConfig_t& at, const Kernel& kernel) {
  auto* given = attribute_of(at, cudaLaunchAttributeClusterDimension);
  if (!given) return dim3(std::max(own_cluster(kernel), 1));
  return dim3(given->clusterDim.x, given->clusterDim.y, given->clusterDim.z);
}

// A cluster stays within a group of SMs, so some SMs are left over. Here they are four.
int resident_clusters(const cudaLaunchConfig_t& at, const Kernel& kernel) {
  dim3 block = at.blockDim, cluster = cluster_of(at, kernel);
  int size = cluster.x * cluster.y * cluster.z, usable = kMultiprocessors[current_gpu()] - (size > 1 ? 4 : 0);
  return usable * blocks_per_multiprocessor(kernel, block.x * block.y * block.z, at.dynamicSmemBytes) / size;
}

cudaError_t launch(const cudaLaunchConfig_t& at, const void* function, void** arguments) {
  if (settings.has_no_code) return failure(cudaErrorNoKernelImageForDevice);
  const Kernel& kernel = state().kernels.at(function);
  dim3 grid = at.gridDim, block = at.blockDim, cluster = cluster_of(at, kernel);
  int64_t threads = int64_t(block.x) * block.y * block.z;
  if (!grid.x || !grid.y || !grid.z || grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535 || !threads ||
      threads > most_threads(kernel) || block.z > 64 || at.dynamicSmemBytes > size_t(kernel.shared[current_gpu()]))
    return failure(cudaErrorInvalidValue);
  unsigned blocks = cluster.x * cluster.y * cluster.z;
  if (!blocks || blocks > (kernel.allows_large_clusters ? 16 : 8) || grid.x % cluster.x || grid.y % cluster.y)
    return failure(cudaErrorInvalidClusterSize);
  auto* together = attribute_of(at, cudaLaunchAttributeCooperative);
  auto* early = attribute_of(at, cudaLaunchAttributeProgrammaticStreamSerialization);
  bool is_cooperative = together && together->cooperative;
  if (is_cooperative && int64_t(grid.x) * grid.y * grid.z > resident_clusters(at, kernel) * blocks)
    return failure(cudaErrorCooperativeLaunchTooLarge);
  if (!settings.is_recording) return cudaSuccess;
  if (!can_reach_arguments(kernel, arguments)) return failure(cudaErrorIllegalAddress);
  auto twin = state().twins.find(kernel.name);
  std::function<void()> work = [] {};
  if (twin != state().twins.end()) work = twin->second(grid.x, block.x, cluster.x, arguments);
  if (cudaError_t status = enqueue(at.stream, work)) return status;
  if (kernel.name == "spin_kernel" && *static_cast<int64_t*>(arguments[0])) hold(at.stream);
  return record(kernel.name, "stream", uintptr_t(at.stream), "grid", grid, "block", block, "cluster", cluster, "shared",
                at.dynamicSmemBytes, "cooperative", is_cooperative, "programmatic",
                early && early->programmaticStreamSerializationAllowed, "arguments", argument_list(kernel, arguments));
}

}  // namespace

extern "C" {

// For the tests.

void add_twin(const char* name, Twin twin) { state().twins[name] = twin; }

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

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  if (settings.has_no_code) return failure(cudaErrorNoKernelImageForDevice);
  const Kernel& kernel = state().kernels.at(function);
  *attributes = {};
  attributes->maxThreadsPerBlock = most_threads(kernel);
  attributes->maxDynamicSharedSizeBytes = kernel.shared[current_gpu()];
  attributes->ptxVersion = settings.architecture;
  attributes->requiredClusterWidth = own_cluster(kernel);
  attributes->requiredClusterHeight = attributes->requiredClusterDepth = own_cluster(kernel) != 0;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  Kernel& kernel = state().kernels.at(function);
  if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) kernel.allows_large_clusters = value;
  else if (value > kSharedAtMost) return failure(cudaErrorInvalidValue);
  else kernel.shared[current_gpu()] = value;
  return record("set_attribute", "value", value);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* count, const void* function, int threads,
                                                          size_t shared) {
  *count = blocks_per_multiprocessor(state().kernels.at(function), threads, shared);
  return record("occupancy");
}

cudaError_t cudaOccupancyMaxActiveClusters(int* count, const void* function, const cudaLaunchConfig_t* config) {
  *count = resident_clusters(*config, state().kernels.at(function));
  return record("occupancy");
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return launch(*config, function, arguments);
}
}
