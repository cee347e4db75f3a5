// Reads arrays through DLPack 1.x, the protocol by which PyTorch, JAX, CuPy and others share memory.
//
// There are two ways in. Every producer has `__dlpack__`, which returns a capsule. Some also have a C exchange API,
// which is much quicker. The structs here mirror those of dlpack.h, so that a module builds without that header.
#pragma once
#include "../frame.h"

namespace CWRAP_HIDDEN cwrap {
namespace dlpack {

// DLTensor. Its strides count elements, and may be null for C order.
struct Tensor {
  char* data;
  int32_t device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
};

// DLManagedTensorVersioned.
struct Versioned {
  uint32_t major, minor;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

// DLPackExchangeAPI. `export_borrowed` describes an array without taking a reference to it.
struct ExchangeApi {
  uint32_t major, minor;
  const ExchangeApi* previous;
  void* allocate;
  int (*export_owned)(void* object, Versioned** out);
  void* import_owned;
  int (*export_borrowed)(void* object, Tensor* out);  // may be null
  int (*current_stream)(int32_t device_type, int32_t device_id, void** out);
};

enum DeviceType { kCpu = 1, kCuda = 2, kCudaPinned = 3, kRocmPinned = 11, kCudaManaged = 13 };
enum Code {
  kInt = 0,
  kUInt = 1,
  kFloat = 2,
  kBfloat = 4,
  kComplex = 5,
  kBool = 6,
  kFloat8E4m3fn = 10,
  kFloat8E5m2 = 12,
  kFloat8E8m0fnu = 14,
  kFloat4E2m1fn = 17
};
enum Flags { kReadOnly = 1, kCopied = 2, kPadded = 4 };

inline bool is_on(Device device, int32_t type) {
  if (device == Device::cuda) return type == kCuda || type == kCudaManaged;
  return type == kCpu || type == kCudaPinned || type == kRocmPinned;
}

CWRAP_COLD Text device_text(const Tensor& tensor) {
  if (is_on(Device::cpu, tensor.device_type)) return Text() << place_of(Device::cpu);
  if (is_on(Device::cuda, tensor.device_type)) return Text() << "cuda:" << tensor.device_id;
  return Text() << "DLPack device type " << tensor.device_type;
}

// What is asked of a producer.
struct Request {
  static constexpr intptr_t kNoOrdering = -1;
  Device device = Device::cpu;
  intptr_t stream = kNoOrdering;  // on a GPU: the one that is to wait for the array
};

// An exported array, which is given back to its producer when the call ends.
struct HeldTensor : Held {
  Versioned* tensor = nullptr;
  ~HeldTensor() override {
    if (tensor && tensor->deleter) unless_ended([this] { tensor->deleter(tensor); });
  }
};

inline Element element_of(const Tensor& tensor, uint64_t flags) {
  if (tensor.code == kFloat4E2m1fn && tensor.bits == 4) {
    if (flags & kPadded && tensor.lanes == 1) return {DType::other, 4, Kind::real};
    return {tensor.lanes == 2 && !(flags & kPadded) ? DType::float4_e2m1fn_x2 : DType::other};
  }
  if (tensor.lanes != 1) return {DType::other};
  if (tensor.bits < 8 && tensor.code <= kUInt && flags & kPadded)
    return {DType::other, tensor.bits, integer_kind(tensor.code == kInt)};
  if (tensor.bits % 8) return {DType::other};
  if (tensor.code == kBfloat) return {tensor.bits == 16 ? DType::bfloat16 : DType::other};
  if (tensor.code == kFloat8E4m3fn && tensor.bits == 8) return {DType::float8_e4m3fn};
  if (tensor.code == kFloat8E5m2 && tensor.bits == 8) return {DType::float8_e5m2};
  if (tensor.code == kFloat8E8m0fnu && tensor.bits == 8) return {DType::float8_e8m0fnu};
  constexpr Kind kinds[] = {Kind::signed_integer, Kind::unsigned_integer, Kind::real,   Kind::other,
                            Kind::other,          Kind::complex,          Kind::boolean};
  return {tensor.code <= kBool ? find_dtype(kinds[tensor.code], tensor.bits / 8) : DType::other};
}

constexpr Code code_of(DType dtype) {
  constexpr Code by_kind[] = {kBool, kUInt, kInt, kFloat, kComplex};
  if (dtype == DType::float8_e8m0fnu) return kFloat8E8m0fnu;
  if (is_float8(dtype)) return dtype == DType::float8_e5m2 ? kFloat8E5m2 : kFloat8E4m3fn;
  return dtype == DType::bfloat16 ? kBfloat : by_kind[int(info(dtype).kind)];
}

// Whether it is a non-empty, aligned, dense array of T on the device.
template <class T, int Rank>
CWRAP_INLINE bool is_dense(const Tensor& tensor, bool fortran, DeviceType device = kCpu) {
  constexpr Code code = code_of(Traits<T>::element.dtype);
  if (tensor.device_type != device || tensor.ndim != Rank || tensor.code != code || tensor.bits != 8 * sizeof(T) ||
      tensor.lanes != 1 || !tensor.data || uintptr_t(tensor.data) % alignof(T) || tensor.byte_offset || !tensor.strides)
    return false;
  int64_t step = 1;
  for (int depth = 0; depth < Rank; depth++) {
    int axis = fortran ? depth : Rank - 1 - depth;
    if (tensor.strides[axis] != step) return false;
    step *= tensor.shape[axis];
  }
  return true;
}

// Fills `array`. It raises if the tensor is not on `device`.
CWRAP_SHARED void describe(const Frame& frame, int index, const Tensor& tensor, uint64_t flags, Device device,
                           Array& array) {
  if (!is_on(device, tensor.device_type)) frame.fail_device(index, device, device_text(tensor));
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank)
    frame.fail("ValueError", "%s has %d dimensions, more than %d", frame.name(index), tensor.ndim, kMaxRank);
  if (tensor.bits * tensor.lanes % 8 && !(flags & kPadded))
    frame.fail("TypeError", "%s has packed %d-bit elements: pass its bytes as uint8", frame.name(index), tensor.bits);
  array.data = tensor.data ? tensor.data + tensor.byte_offset : nullptr;
  array.gpu = tensor.device_id;
  array.element = element_of(tensor, flags);
  array.itemsize = (tensor.bits * tensor.lanes + 7) / 8;
  array.readonly = flags & (kReadOnly | kCopied);  // writing to a copy would be lost
  array.set_shape(tensor.ndim, tensor.shape, tensor.strides, array.itemsize);
}

inline void describe(const Frame& frame, int index, const Versioned& versioned, Device device, Array& array) {
  if (versioned.major != 1)
    frame.fail("ValueError", "%s must use DLPack 1.x, got version %u", frame.name(index), versioned.major);
  describe(frame, index, versioned.tensor, versioned.flags, device, array);
}

// The producer has raised: it cannot hand this array over.
[[noreturn]] CWRAP_COLD void fail_export(const Frame& frame, int index, Device device) {
  if (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError)) throw_python_error();
  Text reason = take_python_error();
  frame.fail("ValueError", "%s must be a dense array on %s, but cannot be exported: %.*s", frame.name(index),
             place_of(device), int(strcspn(reason.c_str(), "\n")), reason.c_str());
}

// The exchange API of a Python class, or null if it has none of version 1.
CWRAP_SHARED const ExchangeApi* exchange_api(PyObject* type) {
  Object capsule = optional_attribute(type, "__dlpack_c_exchange_api__");
  if (!capsule || !PyCapsule_IsValid(capsule.get(), "dlpack_exchange_api")) return nullptr;
  auto* api = static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.get(), "dlpack_exchange_api"));
  while (api && api->major != 1) api = api->previous;
  return api;
}

// Calls `__dlpack__`, and tries again without `max_version` for a producer that does not know that keyword. It returns
// null, with Python's error set, if the producer refuses.
inline PyObject* export_capsule(PyObject* method, Request request) {
  Object none = PyTuple_New(0), keywords = Py_BuildValue("{s(ii)}", "max_version", 1, 1);
  if (request.device != Device::cpu)
    check_status(PyDict_SetItemString(keywords.get(), "stream", Object(PyLong_FromSsize_t(request.stream)).get()));
  PyObject* capsule = PyObject_Call(method, none.get(), keywords.get());
  if (capsule || !PyErr_ExceptionMatches(PyExc_TypeError)) return capsule;
  PyErr_Clear();
  check_status(PyDict_DelItemString(keywords.get(), "max_version"));
  return PyObject_Call(method, none.get(), keywords.get());
}

// Describes an array, and holds its memory until the call ends. It returns false if the object knows nothing of DLPack.
CWRAP_SHARED bool read(Frame& frame, int index, PyObject* object, Array& array, Request request = {}) {
  Device device = request.device;
  if (const ExchangeApi* api = exchange_api(type_of(object))) {
    HeldTensor& held = frame.hold<HeldTensor>(index);
    if (api->export_owned(object, &held.tensor) != 0) fail_export(frame, index, device);
    describe(frame, index, *held.tensor, device, array);
    held.memory = array.data;
    return true;
  }
  Object method = optional_attribute(object, "__dlpack__");
  if (!method) return false;
  PyObject* capsule = export_capsule(method.get(), request);
  if (!capsule) fail_export(frame, index, device);
  frame.keep(index, capsule);  // left unconsumed, so dropping it runs the producer's deleter
  if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
    describe(frame, index, *static_cast<Versioned*>(PyCapsule_GetPointer(capsule, "dltensor_versioned")), device,
             array);
  } else if (auto* legacy = static_cast<Tensor*>(PyCapsule_GetPointer(capsule, "dltensor"))) {
    describe(frame, index, *legacy, kReadOnly, device, array);  // it has no flag to say that writing is allowed
  } else {
    fail_export(frame, index, device);
  }
  frame.held->memory = array.data;  // each capsule is new, even for the same memory
  return true;
}

}  // namespace dlpack
}  // namespace cwrap
