// The floor: the least that a C API wrapper can do while it still checks its arguments.
// Each reader settles the usual argument inline and leaves the rest to a function that all wrappers share.
#pragma once
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/ndarrayobject.h>

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline, unused))
#define USUALLY(condition) __builtin_expect(!!(condition), 1)

COLD bool refuse(PyObject* type, const char* why) {
  PyErr_SetString(type, why);
  return false;
}

// Keywords. Every parameter's name is one letter, so "xy" lists two parameters.

enum { MAX_PARAMETERS = 6 };

// A call site passes the same tuple of names each time, so the answer for the last tuple is kept.
typedef struct {
  PyObject* kwnames;
  Py_ssize_t nargs;
  uint8_t source[MAX_PARAMETERS];  // for each parameter, its index among the call's arguments
} KeywordCache;

COLD bool learn_order(KeywordCache* cache, const char* letters, Py_ssize_t nargs, PyObject* kwnames) {
  Py_ssize_t count = strlen(letters);
  if (nargs + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0) != count) return refuse(PyExc_TypeError, "wrong count");
  Py_CLEAR(cache->kwnames);
  for (Py_ssize_t i = 0; i < count; i++) {
    const char name[] = {letters[i], 0};
    Py_ssize_t at = i < nargs ? i : nargs;
    if (i >= nargs) {
      while (at < count && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(kwnames, at - nargs), name)) at++;
      if (at == count) return refuse(PyExc_TypeError, "missing argument");
    }
    cache->source[i] = at;
  }
  cache->kwnames = Py_XNewRef(kwnames);
  cache->nargs = nargs;
  return true;
}

// Defines the vectorcall function `call_<name>`. The block that follows gets `args` in declared order.
#define FUNCTION(name, letters)                                                                              \
  HOT PyObject* body_##name(PyObject* const* args);                                                          \
  static PyObject* call_##name(PyObject* self, PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames) { \
    enum { count = sizeof(letters) - 1 };                                                                    \
    static KeywordCache cache;                                                                               \
    PyObject* ordered[MAX_PARAMETERS];                                                                       \
    if (!USUALLY(!kwnames && nargs == count)) {                                                              \
      bool known = kwnames && kwnames == cache.kwnames && nargs == cache.nargs;                              \
      if (!USUALLY(known) && !learn_order(&cache, letters, nargs, kwnames)) return NULL;                     \
      _Pragma("GCC unroll 6") for (int i = 0; i < count; i++) ordered[i] = args[cache.source[i]];            \
      args = ordered;                                                                                        \
    }                                                                                                        \
    return body_##name(args);                                                                                \
  }                                                                                                          \
  HOT PyObject* body_##name(PyObject* const* args)

// Scalars.

// Whether `object` is an int of one 30-bit digit, whose value needs no call to read.
HOT bool peek_int(PyObject* object, int64_t* value) {
  if (!PyLong_CheckExact(object)) return false;
  PyLongObject* number = (PyLongObject*)object;
#if PY_VERSION_HEX < 0x030C0000
  if (Py_SIZE(object) < -1 || Py_SIZE(object) > 1) return false;
  *value = Py_SIZE(object) * (int64_t)number->ob_digit[0];
#else
  if (!PyUnstable_Long_IsCompact(number)) return false;
  *value = PyUnstable_Long_CompactValue(number);
#endif
  return true;
}

COLD bool convert_int(PyObject* object, int64_t least, int64_t most, int64_t* value) {
  *value = PyLong_AsLongLong(object);
  if (*value == -1 && PyErr_Occurred()) return false;
  if (*value < least || *value > most) return refuse(PyExc_OverflowError, "out of range");
  return true;
}

COLD bool convert_real(PyObject* object, double* value) {
  *value = PyFloat_AsDouble(object);
  return !PyErr_Occurred();
}

// The slow paths write to a variable of their own, which lets the caller's stay in a register.
#define DEFINE_INT_READER(type, least, most)                                            \
  HOT bool read_##type(PyObject* object, type* value) {                                 \
    int64_t small, large;                                                               \
    if (USUALLY(peek_int(object, &small) && (least < 0 || small >= 0))) *value = small; \
    else if (convert_int(object, least, most, &large)) *value = large;                  \
    else return false;                                                                  \
    return true;                                                                        \
  }

#define DEFINE_REAL_READER(type)                                                 \
  HOT bool read_##type(PyObject* object, type* value) {                          \
    double converted;                                                            \
    if (USUALLY(PyFloat_CheckExact(object))) *value = PyFloat_AS_DOUBLE(object); \
    else if (convert_real(object, &converted)) *value = converted;               \
    else return false;                                                           \
    return true;                                                                 \
  }

DEFINE_INT_READER(int32_t, INT32_MIN, INT32_MAX)
DEFINE_INT_READER(int64_t, INT64_MIN, INT64_MAX)
DEFINE_INT_READER(uint32_t, 0, UINT32_MAX)
DEFINE_REAL_READER(float)
DEFINE_REAL_READER(double)

HOT bool read_bool(PyObject* object, bool* value) {
  *value = object == Py_True;
  return USUALLY(*value || object == Py_False) || refuse(PyExc_TypeError, "not a bool");
}

// Vectors: contiguous, aligned arrays of rank 1, in host memory.

typedef enum { FLOAT32, FLOAT64, INT32, INT64, DTYPE_COUNT } Dtype;

typedef struct {
  void* data;
  int64_t length;
} Vector;

static PyTypeObject* ndarray;
static PyArray_Descr* descriptors[DTYPE_COUNT];

// DLPack's DLTensor and DLPackExchangeAPI, as far as they are needed. Version 1 fixes their layout.
typedef struct {
  char* data;
  int32_t device_type, device_id, ndim;
  uint8_t type_code, type_bits;
  uint16_t type_lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} Tensor;

typedef struct {
  uint32_t major_version, minor_version;
  void *older_api, *allocate, *export_owned, *import_owned;
  int (*describe)(void* object, Tensor* tensor);
} ExchangeApi;

enum { DLPACK_CPU = 1, DLPACK_INT = 0, DLPACK_FLOAT = 2 };

static PyTypeObject* tensor_type;  // the last one seen
static const ExchangeApi* tensor_api;

COLD bool learn_tensor_type(PyTypeObject* type) {
  PyObject* capsule = PyObject_GetAttrString((PyObject*)type, "__dlpack_c_exchange_api__");
  const ExchangeApi* api = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
  Py_XDECREF(capsule);
  if (!api || api->major_version != 1 || !api->describe) return refuse(PyExc_TypeError, "not an array");
  Py_XSETREF(tensor_type, (PyTypeObject*)Py_NewRef(type));
  tensor_api = api;
  return true;
}

HOT bool is_vector(PyArrayObject* array) {
  return PyArray_NDIM(array) == 1 && PyArray_CHKFLAGS(array, NPY_ARRAY_CARRAY_RO);
}

COLD bool convert_vector(PyObject* object, Dtype dtype, Vector* vector) {
  if (Py_TYPE(object) != tensor_type) {
    if (PyArray_Check(object)) {
      PyArrayObject* array = (PyArrayObject*)object;
      if (!PyArray_EquivTypes(PyArray_DESCR(array), descriptors[dtype])) return refuse(PyExc_TypeError, "wrong dtype");
      if (!is_vector(array)) return refuse(PyExc_ValueError, "wrong layout");
      *vector = (Vector){PyArray_DATA(array), PyArray_DIM(array, 0)};
      return true;
    }
    if (!learn_tensor_type(Py_TYPE(object))) return false;
  }
  Tensor tensor;
  if (tensor_api->describe(object, &tensor)) return false;
  int code = dtype == FLOAT32 || dtype == FLOAT64 ? DLPACK_FLOAT : DLPACK_INT;
  int bytes = dtype == FLOAT32 || dtype == INT32 ? 4 : 8;
  if (tensor.type_code != code || tensor.type_bits != 8 * bytes || tensor.type_lanes != 1)
    return refuse(PyExc_TypeError, "wrong dtype");
  char* data = tensor.data + tensor.byte_offset;
  if (tensor.device_type != DLPACK_CPU || tensor.ndim != 1 || ((uintptr_t)data & (bytes - 1)) ||
      (tensor.strides && tensor.strides[0] != 1 && tensor.shape[0] > 1))
    return refuse(PyExc_ValueError, "wrong layout");
  *vector = (Vector){data, tensor.shape[0]};
  return true;
}

// NumPy shares one descriptor among the arrays of a built-in dtype, so a pointer tells type and byte order.
HOT bool peek_vector(PyObject* object, Dtype dtype, Vector* vector) {
  PyArrayObject* array = (PyArrayObject*)object;
  if (Py_TYPE(object) != ndarray || PyArray_DESCR(array) != descriptors[dtype] || !is_vector(array)) return false;
  *vector = (Vector){PyArray_DATA(array), PyArray_DIM(array, 0)};
  return true;
}

HOT bool read_vector(PyObject* object, Dtype dtype, Vector* vector) {
  Vector converted;
  if (USUALLY(peek_vector(object, dtype, vector))) return true;
  if (!convert_vector(object, dtype, &converted)) return false;
  *vector = converted;
  return true;
}

HOT bool same_length(Vector x, Vector y) {
  return USUALLY(x.length == y.length) || refuse(PyExc_ValueError, "unequal lengths");
}

// The module.

#define ENTRY(name) {#name, (PyCFunction)(void (*)(void))call_##name, METH_FASTCALL | METH_KEYWORDS}

#define MODULE(name, ...)                                                              \
  PyMODINIT_FUNC PyInit_##name(void) {                                                 \
    static PyMethodDef entries[] = {__VA_ARGS__, {NULL}};                              \
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, #name, NULL, -1, entries}; \
    import_array();                                                                    \
    ndarray = &PyArray_Type;                                                           \
    descriptors[FLOAT32] = PyArray_DescrFromType(NPY_FLOAT32);                         \
    descriptors[FLOAT64] = PyArray_DescrFromType(NPY_FLOAT64);                         \
    descriptors[INT32] = PyArray_DescrFromType(NPY_INT32);                             \
    descriptors[INT64] = PyArray_DescrFromType(NPY_INT64);                             \
    return PyModule_Create(&definition);                                               \
  }
