// NumPy's C API, found at run time, so that a module builds and imports without NumPy.
// The fields and table entries used here are the same in NumPy 1.x and 2.x.
#pragma once
#include "../../arrays/array.h"
#include "../../core/error.h"
#include "../object.h"

namespace CWRAP_HIDDEN cwrap {
namespace numpy {

// The start of PyArray_Descr, which is a dtype.
struct Descr {
  PyObject_HEAD
  PyTypeObject* scalar_type;
  char kind, code, byte_order, unused;
  int type_number;
};

// The start of PyArrayObject_fields, after its header. The strides are in bytes.
struct Fields {
  char* data;
  int ndim;
  int64_t* shape;
  int64_t* strides;
  PyObject* base;
  Descr* descr;
  int flags;
};

struct NdArray {
  PyObject_HEAD
  Fields fields;
};

enum Flags { kCContiguous = 0x1, kFContiguous = 0x2, kAligned = 0x100, kWritable = 0x400 };
constexpr unsigned kWarnOnWrite = 1u << 31;

// Positions in NumPy's table of functions and types, `_ARRAY_API`.
enum ApiEntry {
  kAbiVersion = 0,
  kArrayType = 2,
  kDescrType = 3,
  kScalarType = 10,
  kDescrFromType = 45,
  kDescrFromScalar = 57,
  kNewFromDescr = 94,
  kZeros = 183,
  kSetBaseObject = 282,
  kFailUnlessWriteable = 286,
};

// By NumPy's type number. 13 and 16 are long doubles; 17 to 22 are objects, strings and times.
inline constexpr DType kByTypeNumber[] = {DType::boolean,    DType::int8,      DType::uint8,
                                          DType::int16,      DType::uint16,    DType::int32,
                                          DType::uint32,     dtype_of<long>(), dtype_of<unsigned long>(),
                                          DType::int64,      DType::uint64,    DType::float32,
                                          DType::float64,    DType::other,     DType::complex64,
                                          DType::complex128, DType::other,     DType::other,
                                          DType::other,      DType::other,     DType::other,
                                          DType::other,      DType::other,     DType::float16};
constexpr int kVoid = 20;  // the type number of every structured dtype
constexpr unsigned kTypeNumbers = sizeof kByTypeNumber;

inline void** api;
inline PyTypeObject* array_type;    // null until NumPy has been met
inline Descr* descrs[kDTypeCount];  // the usual dtype object of each element type

CWRAP_INLINE const Fields& fields_of(PyObject* array) { return reinterpret_cast<NdArray*>(array)->fields; }

inline void make_read_only(PyObject* array) { reinterpret_cast<NdArray*>(array)->fields.flags &= ~kWritable; }

template <class Function>
Function* entry(ApiEntry index) {
  return reinterpret_cast<Function*>(api[index]);
}

CWRAP_COLD void load_api(PyObject* module) {
  Object capsule = optional_attribute(module, "_ARRAY_API");
  if (!capsule) return;  // NumPy is in the middle of its own import
  auto** table = static_cast<void**>(PyCapsule_GetPointer(capsule.get(), nullptr));
  if (!table) throw_python_error();
  unsigned version = reinterpret_cast<unsigned (*)()>(table[kAbiVersion])();
  if (version >> 24 > 2)
    fail("ImportError", "this module knows NumPy 1.x and 2.x, not ABI %#x: rebuild it with a newer cwrap", version);
  api = table;
  for (int number = kTypeNumbers - 1; number >= 0; number--)  // backwards, so that `long` wins over `long long`
    if (kByTypeNumber[number] != DType::other)
      descrs[int(kByTypeNumber[number])] = entry<Descr*(int)>(kDescrFromType)(number);
  array_type = static_cast<PyTypeObject*>(table[kArrayType]);
}

inline PyObject* core_module() {
  PyObject* module = loaded_module("numpy._core._multiarray_umath");
  return module ? module : loaded_module("numpy.core._multiarray_umath");
}

// Whether the program has imported NumPy. If not, no argument can be one of its objects.
CWRAP_SHARED bool in_use() {
  if (array_type) return true;
  if (PyObject* module = core_module()) load_api(module);
  return array_type;
}

inline bool is_array(PyObject* object) { return in_use() && PyObject_TypeCheck(object, array_type); }

inline bool is_scalar(PyObject* object) {
  return in_use() && PyObject_TypeCheck(object, static_cast<PyTypeObject*>(api[kScalarType]));
}

inline bool is_descr(PyObject* object) {
  return in_use() && PyObject_TypeCheck(object, static_cast<PyTypeObject*>(api[kDescrType]));
}

// Gives NumPy's own warning if the array came from np.broadcast_arrays, and so should not be written to.
inline void warn_of_shared_memory(PyObject* object, const char* name) {
  constexpr unsigned flags = kWarnOnWrite | kWritable;
  if (is_array(object) && (fields_of(object).flags & flags) == flags)
    check_status(entry<int(PyObject*, const char*)>(kFailUnlessWriteable)(object, name));
}

inline bool is_masked(PyObject* array) {
  PyObject* module = Py_TYPE(array) == array_type ? nullptr : loaded_module("numpy.ma");
  return module && check_status(PyObject_IsInstance(array, attribute(module, "MaskedArray").get()));
}

// The dtypes that NumPy has only through ml_dtypes.
inline constexpr DType kRegistered[] = {DType::bfloat16, DType::float8_e4m3fn, DType::float8_e5m2,
                                        DType::float8_e8m0fnu};

// ml_dtypes registers its types at run time, so only their names tell them apart.
CWRAP_COLD Element registered_element(Descr* descr) {
  Text name = python_text("%U", Object(PyType_GetName(descr->scalar_type)).get());
  for (DType dtype : kRegistered) {
    if (strcmp(name.c_str(), info(dtype).name)) continue;
    Descr*& usual = descrs[int(dtype)];
    if (!usual && descr->byte_order == '=') Py_INCREF(&(usual = descr)->ob_base);
    return {dtype};
  }
  if (!strcmp(name.c_str(), "float4_e2m1fn")) return {DType::other, 4, Kind::real};
  bool is_signed = name.c_str()[0] != 'u';
  const char* rest = name.c_str() + !is_signed;
  if (!strncmp(rest, "int", 3) && rest[3] >= '1' && rest[3] <= '7' && !rest[4])
    return {DType::other, uint8_t(rest[3] - '0'), integer_kind(is_signed)};
  return {DType::other};
}

inline Element element_of(Descr* descr) {
  if (unsigned(descr->type_number) < kTypeNumbers) return {kByTypeNumber[descr->type_number]};
  for (DType dtype : kRegistered)
    if (descr == descrs[int(dtype)]) return {dtype};
  return registered_element(descr);
}

inline Element scalar_element(PyObject* scalar) {
  Object descr = entry<PyObject*(PyObject*)>(kDescrFromScalar)(scalar);
  return element_of(reinterpret_cast<Descr*>(descr.get()));
}

// Fills `array`, with strides in bytes.
inline void describe(PyObject* object, Array& array) {
  const Fields& fields = fields_of(object);
  array.data = fields.data;
  array.element = element_of(fields.descr);
  array.itemsize = array.element.dtype != DType::other ? info(array.element.dtype).size
                                                       : PyLong_AsLongLong(attribute(object, "itemsize").get());
  array.readonly = !(fields.flags & kWritable);
  array.swapped = fields.descr->byte_order == (PY_LITTLE_ENDIAN ? '>' : '<') && array.itemsize > 1;
  array.set_shape(fields.ndim, fields.shape, fields.strides, 1);
}

// An attribute of `numpy`, which this imports.
CWRAP_COLD Object function(const char* name) { return attribute(Object(PyImport_ImportModule("numpy")).get(), name); }

// A borrowed reference to a dtype. This imports NumPy, and ml_dtypes if the dtype needs it.
CWRAP_COLD Descr* import_descr(DType dtype) {
  Object module = PyImport_ImportModule("numpy");
  if (!in_use()) fail("ImportError", "NumPy's C API was not found");
  if (!descrs[int(dtype)]) {
    Object scalar_type = attribute(Object(PyImport_ImportModule("ml_dtypes")).get(), info(dtype).name);
    element_of(
        reinterpret_cast<Descr*>(Object(PyObject_CallMethod(module.get(), "dtype", "O", scalar_type.get())).get()));
  }
  return descrs[int(dtype)];
}

CWRAP_INLINE Descr* descr_of(DType dtype) {
  return CWRAP_LIKELY(descrs[int(dtype)]) ? descrs[int(dtype)] : import_descr(dtype);
}

using NewFromDescr = PyObject*(PyTypeObject*, Descr*, int, const int64_t*, const int64_t*, void*, int, PyObject*);
constexpr int kOwnAlignment = 16;

// A new dense array: over `data` if that is given, else with memory of its own.
CWRAP_INLINE PyObject* new_array(DType dtype, int ndim, const int64_t* shape, bool fortran, bool zeroed,
                                 void* data = nullptr) {
  Descr* descr = descr_of(dtype);
  Py_INCREF(&descr->ob_base);  // both functions take this reference
  if (zeroed) return entry<PyObject*(int, const int64_t*, Descr*, int)>(kZeros)(ndim, shape, descr, fortran);
  int flags = (fortran ? kFContiguous : 0) | (data ? kWritable : 0);
  return entry<NewFromDescr>(kNewFromDescr)(array_type, descr, ndim, shape, nullptr, data, flags, nullptr);
}

// For an alignment beyond that of NumPy's own memory. The result is a view into a longer array of bytes.
CWRAP_SHARED Object new_aligned_array(Object descr, Shape shape, bool fortran, bool zeroed, int64_t bytes,
                                      int64_t alignment, const int64_t* strides = nullptr) {
  int64_t room = bytes + alignment;
  Object memory = new_array(DType::uint8, 1, &room, false, zeroed);
  char* data = fields_of(memory.get()).data;
  Object array = entry<NewFromDescr>(kNewFromDescr)(array_type, reinterpret_cast<Descr*>(descr.release()), shape.ndim,
                                                    shape.lengths, strides, data + (-uintptr_t(data) & (alignment - 1)),
                                                    (fortran ? kFContiguous : 0) | kWritable, nullptr);
  check_status(entry<int(PyObject*, PyObject*)>(kSetBaseObject)(array.get(), memory.release()));
  return array;
}

// A new dense array with the planned strides, which count elements and may be in any order.
CWRAP_SHARED Object new_strided_array(const Array& planned, bool zeroed, int64_t alignment) {
  int64_t strides[kMaxRank];
  for (int axis = 0; axis < planned.ndim; axis++) strides[axis] = planned.stride[axis] * planned.itemsize;
  const int64_t bytes = planned.size() * planned.itemsize;
  Object descr = Object::borrow(&descr_of(planned.element.dtype)->ob_base);
  if (alignment > kOwnAlignment)
    return new_aligned_array(static_cast<Object&&>(descr), {planned.shape, planned.ndim}, false, zeroed, bytes,
                             alignment, strides);
  Object array = entry<NewFromDescr>(kNewFromDescr)(array_type, reinterpret_cast<Descr*>(descr.release()), planned.ndim,
                                                    planned.shape, strides, nullptr, 0, nullptr);
  if (zeroed) memset(fields_of(array.get()).data, 0, bytes);
  return array;
}

}  // namespace numpy
}  // namespace cwrap
