// PyTorch's stable C ABI. Its functions are looked up once PyTorch is imported, not linked, so
// that a module finds PyTorch wherever it is installed, and in whichever order the two are imported.
#pragma once
#include <dlfcn.h>

#include "../python/module.h"

#ifndef TORCH_TARGET_VERSION
#define TORCH_TARGET_VERSION 0x020A000000000000  // 2.10
#endif
#include <torch/csrc/stable/c/shim.h>

namespace CWRAP_HIDDEN cwrap {
namespace aten {

// clang-format off
#define CWRAP_TORCH_FUNCTIONS(X)                                                                               \
  X(aoti_torch_delete_tensor_object) X(aoti_torch_device_type_cpu) X(aoti_torch_empty_strided)                 \
  X(aoti_torch_get_data_ptr) X(aoti_torch_get_device_type) X(aoti_torch_get_dim) X(aoti_torch_get_dtype)       \
  X(aoti_torch_get_sizes) X(aoti_torch_get_strides) X(aoti_torch_dtype_element_size)                           \
  X(aoti_torch_library_init_impl) X(torch_library_impl) X(torch_get_const_data_ptr) X(torch_delete_string)     \
  X(torch_string_c_str) X(torch_string_length)
// clang-format on

struct Shim {
#define CWRAP_DECLARE(name) decltype(&::name) name;
  CWRAP_TORCH_FUNCTIONS(CWRAP_DECLARE)
#undef CWRAP_DECLARE
  int32_t cpu;
  int32_t dtypes[int(DType::bytes)];
};

inline Shim shim;

CWRAP_COLD void load_shim(const char* library_path) {
  void* library = dlopen(library_path, RTLD_NOW);
  if (!library) fail("ImportError", "cannot open PyTorch's library: %s", dlerror());
  auto find = [&](const char* name) {
    void* function = dlsym(library, name);
    if (!function) fail("ImportError", "this module needs PyTorch 2.10 or later, which has %s", name);
    return function;
  };
#define CWRAP_LOAD(name) shim.name = reinterpret_cast<decltype(shim.name)>(find(#name));
  CWRAP_TORCH_FUNCTIONS(CWRAP_LOAD)
#undef CWRAP_LOAD
  shim.cpu = shim.aoti_torch_device_type_cpu();
  for (int i = 0; i < int(DType::bytes); i++)
    shim.dtypes[i] =
        reinterpret_cast<int32_t (*)()>(find(Text().add("aoti_torch_dtype_%s", kDTypes[i].name).c_str()))();
}

inline void check(AOTITorchError status) {
  if (CWRAP_UNLIKELY(status != AOTI_TORCH_SUCCESS)) fail("RuntimeError", "a call into PyTorch failed");
}

// implement(library path, namespace, dispatch key, op name, capsule), for the Python half.
inline PyObject* implement(PyObject*, PyObject* args) try {
  const char *path, *space, *key, *op;
  PyObject* capsule;
  if (!PyArg_ParseTuple(args, "ssssO", &path, &space, &key, &op, &capsule)) return nullptr;
  if (!shim.dtypes[int(DType::complex128)]) load_shim(path);
  static struct Library {  // never freed, since freeing it would remove the kernel
    TorchLibraryHandle handle;
    Library* next;
  }* libraries;
  libraries = new Library{nullptr, libraries};
  check(shim.aoti_torch_library_init_impl(space, key, __FILE__, __LINE__, &libraries->handle));
  auto* kernel = reinterpret_cast<void (*)(StableIValue*, uint64_t, uint64_t)>(PyCapsule_GetPointer(capsule, nullptr));
  check(shim.torch_library_impl(libraries->handle, op, kernel, TORCH_TARGET_VERSION));
  Py_RETURN_NONE;
} catch (...) {
  return raise_current();
}

inline PyMethodDef helpers[] = {{"implement", implement, METH_VARARGS, nullptr}, {}};

}  // namespace aten
}  // namespace cwrap
