// PyTorch's stable C ABI. Its functions are looked up once PyTorch is imported, not linked, so
// that a module finds PyTorch wherever it is installed, and in whichever order the two are imported.
#pragma once
#include <dlfcn.h>

#include "../python/module.h"

namespace CWRAP_HIDDEN cwrap {
namespace aten {

// Declared here, since PyTorch's headers would take names such as `torch` from the kernels.
constexpr uint64_t kTargetVersion = 0x020A000000000000;  // 2.10
using Status = int32_t;                                  // zero for success
using Boxed = uint64_t;                                  // a value on an op's stack
using TensorHandle = struct OpaqueTensor*;
using StringHandle = struct OpaqueString*;
using ListHandle = struct OpaqueList*;
using LibraryHandle = struct OpaqueLibrary*;
using BoxedKernel = void (*)(Boxed* stack, uint64_t arguments, uint64_t results);

// clang-format off
#define CWRAP_TORCH_FUNCTIONS(X)                                                                              \
  X(aoti_torch_copy_, Status(TensorHandle, TensorHandle, int32_t))                                            \
  X(aoti_torch_delete_tensor_object, Status(TensorHandle))                                                    \
  X(aoti_torch_device_type_cpu, int32_t())                                                                    \
  X(aoti_torch_device_type_cuda, int32_t())                                                                   \
  X(aoti_torch_dtype_element_size, size_t(int32_t))                                                           \
  X(aoti_torch_empty_strided, Status(int64_t, const int64_t*, const int64_t*, int32_t, int32_t, int32_t, TensorHandle*)) \
  X(aoti_torch_get_data_ptr, Status(TensorHandle, void**))                                                    \
  X(aoti_torch_get_device_index, Status(TensorHandle, int32_t*))                                              \
  X(aoti_torch_get_device_type, Status(TensorHandle, int32_t*))                                               \
  X(aoti_torch_get_dim, Status(TensorHandle, int64_t*))                                                       \
  X(aoti_torch_get_dtype, Status(TensorHandle, int32_t*))                                                     \
  X(aoti_torch_get_sizes, Status(TensorHandle, int64_t**))                                                    \
  X(aoti_torch_get_strides, Status(TensorHandle, int64_t**))                                                  \
  X(aoti_torch_library_init_impl, Status(const char*, const char*, const char*, uint32_t, LibraryHandle*))    \
  X(torch_delete_list, Status(ListHandle))                                                                    \
  X(torch_delete_string, Status(StringHandle))                                                                \
  X(torch_get_const_data_ptr, Status(TensorHandle, const void**))                                             \
  X(torch_library_impl, Status(LibraryHandle, const char*, BoxedKernel, uint64_t))                            \
  X(torch_list_get_item, Status(ListHandle, size_t, Boxed*))                                                  \
  X(torch_list_size, Status(ListHandle, size_t*))                                                             \
  X(torch_string_c_str, Status(StringHandle, const char**))                                                   \
  X(torch_string_length, Status(StringHandle, size_t*))
// clang-format on

struct Shim {
#define CWRAP_DECLARE(name, type) std::add_pointer_t<type> name;
  CWRAP_TORCH_FUNCTIONS(CWRAP_DECLARE)
#undef CWRAP_DECLARE
  void* library;
  int32_t devices[2];  // by Device
  int32_t dtypes[int(DType::bytes)];
};

inline Shim shim;

CWRAP_COLD void load_shim(const char* library_path) {
  void* library = shim.library = dlopen(library_path, RTLD_NOW);
  if (!library) fail("ImportError", "cannot open PyTorch's library: %s", dlerror());
  auto find = [&](const char* name) {
    void* function = dlsym(library, name);
    if (!function) fail("ImportError", "this module needs PyTorch 2.10 or later, which has %s", name);
    return function;
  };
#define CWRAP_LOAD(name, type) shim.name = reinterpret_cast<decltype(shim.name)>(find(#name));
  CWRAP_TORCH_FUNCTIONS(CWRAP_LOAD)
#undef CWRAP_LOAD
  shim.devices[int(Device::cpu)] = shim.aoti_torch_device_type_cpu();
  shim.devices[int(Device::cuda)] = shim.aoti_torch_device_type_cuda();
  for (int i = 0; i < int(DType::bytes); i++) {
    const Text getter = Text().add("aoti_torch_dtype_%s", kDTypes[i].name);
    // Releases before 2.12 have these two dtypes, under the numbers of c10::ScalarType, but no such function for them.
    const int32_t known = DType(i) == DType::float8_e8m0fnu ? 44 : DType(i) == DType::float4_e2m1fn_x2 ? 45 : 0;
    const bool is_missing = known && !dlsym(library, getter.c_str());
    shim.dtypes[i] = is_missing ? known : reinterpret_cast<int32_t (*)()>(find(getter.c_str()))();
  }
}

// For messages: the name of a dtype that no kernel can take.
CWRAP_COLD Text foreign_dtype_name(int32_t dtype) {
  for (const char* name : {"float8_e5m2fnuz", "float8_e4m3fnuz", "complex32"}) {
    void* function = dlsym(shim.library, Text().add("aoti_torch_dtype_%s", name).c_str());
    if (function && reinterpret_cast<int32_t (*)()>(function)() == dtype) return Text() << name;
  }
  return Text() << "number " << dtype << " of PyTorch's";
}

inline void check(Status status) {
  if (CWRAP_UNLIKELY(status)) fail("RuntimeError", "a call into PyTorch failed");
}

// implement(library path, namespace, dispatch key, op name, capsule) makes the function in the capsule a kernel of
// the op. The embedded Python calls it, and its first call looks up the ABI.
inline PyObject* implement(PyObject*, PyObject* args) try {
  const char *path, *space, *key, *op;
  PyObject* capsule;
  if (!PyArg_ParseTuple(args, "ssssO", &path, &space, &key, &op, &capsule)) return nullptr;
  if (!shim.dtypes[int(DType::bytes) - 1]) load_shim(path);
  static struct Library {  // never freed, since freeing it would remove the kernel
    LibraryHandle handle;
    Library* next;
  }* libraries;
  libraries = new Library{nullptr, libraries};
  check(shim.aoti_torch_library_init_impl(space, key, __FILE__, __LINE__, &libraries->handle));
  auto* kernel = reinterpret_cast<BoxedKernel>(PyCapsule_GetPointer(capsule, nullptr));
  check(shim.torch_library_impl(libraries->handle, op, kernel, kTargetVersion));
  Py_RETURN_NONE;
} catch (...) {
  return raise_current();
}

}  // namespace aten
}  // namespace cwrap
