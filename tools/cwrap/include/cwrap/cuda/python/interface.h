// Reads an array through `__cuda_array_interface__`, a dict that Numba and others offer. It does not say which GPU has
// the array, so `Array::gpu` stays unknown.
#pragma once
#include "../../python/arrays/inputs.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

class ArrayInterface {
 public:
  // The result is false if the object has no such dict, or refuses to give it, as JAX does for bfloat16.
  explicit ArrayInterface(PyObject* object) {
    if (PyObject* found = PyObject_GetAttrString(object, "__cuda_array_interface__")) entries_ = found;
    else if (PyErr_ExceptionMatches(PyExc_Exception)) PyErr_Clear();
    else throw_python_error();
  }

  explicit operator bool() const { return entries_ && PyDict_Check(entries_.get()); }

  // Whether it names the stream on which the array is being worked on.
  bool has_stream() const { return *this && entry("stream") != Py_None; }

  void* stream(const Frame& frame, int index) const {
    return reinterpret_cast<void*>(whole(frame, index, "stream", entry("stream")));
  }

  // Whether the dict says that the array is writable and lies at `address`. The address shows that DLPack gave this
  // very memory, and not a copy.
  bool allows_writes_at(const void* address) const {
    PyObject* data = entry("data");
    if (!PyTuple_Check(data) || tuple_size(data) != 2 || tuple_item(data, 1) != Py_False) return false;
    void* own = PyLong_AsVoidPtr(tuple_item(data, 0));
    if (!own) PyErr_Clear();  // an empty array may have None there
    return own == address;
  }

  CWRAP_SHARED void describe(const Frame& frame, int index, Array& array) const {
    if (entry("mask") != Py_None) frame.fail("TypeError", "%s must be an array without a mask", frame.name(index));
    describe_element(frame, index, array);
    int64_t shape[kMaxRank], strides[kMaxRank], data[kMaxRank];
    int rank = numbers(frame, index, "shape", shape);
    bool is_dense = entry("strides") == Py_None;
    if (!is_dense && numbers(frame, index, "strides", strides) != rank) fail_entry(frame, index, "strides");
    if (numbers(frame, index, "data", data) != 2) fail_entry(frame, index, "data");
    for (int axis = 0; axis < rank; axis++)
      if (shape[axis] < 0) fail_entry(frame, index, "shape");
    array.data = reinterpret_cast<char*>(data[0]);
    array.readonly = data[1];
    array.set_shape(rank, shape, is_dense ? nullptr : strides, 1);
  }

 private:
  PyObject* entry(const char* key) const {
    PyObject* value = PyDict_GetItemString(entries_.get(), key);
    return value ? value : Py_None;
  }

  [[noreturn]] static CWRAP_COLD void fail_entry(const Frame& frame, int index, const char* key) {
    frame.fail("ValueError", "%s has a faulty '%s' in its __cuda_array_interface__", frame.name(index), key);
  }

  static int64_t whole(const Frame& frame, int index, const char* key, PyObject* number) {
    int64_t value = PyLong_AsLongLong(number);
    if (value == -1 && PyErr_Occurred()) {
      PyErr_Clear();
      fail_entry(frame, index, key);
    }
    return value;
  }

  // Reads the tuple of integers under `key`, and returns their count.
  int numbers(const Frame& frame, int index, const char* key, int64_t* values) const {
    if (!PyTuple_Check(entry(key)) && !PyList_Check(entry(key))) fail_entry(frame, index, key);
    Object items = PySequence_Tuple(entry(key));
    Py_ssize_t count = tuple_size(items.get());
    if (count > kMaxRank) fail_entry(frame, index, key);
    for (int i = 0; i < count; i++) values[i] = whole(frame, index, key, tuple_item(items.get(), i));
    return int(count);
  }

  // From a text such as "<f4".
  void describe_element(const Frame& frame, int index, Array& array) const {
    PyObject* given = entry("typestr");
    const char* text = PyUnicode_Check(given) ? PyUnicode_AsUTF8AndSize(given, nullptr) : nullptr;
    if (!text || strlen(text) < 3 || (array.itemsize = atoi(text + 2)) < 1) {
      PyErr_Clear();
      fail_entry(frame, index, "typestr");
    }
    const char *letters = "buifc", *letter = strchr(letters, text[1]);  // by Kind
    array.element = {letter ? find_dtype(Kind(letter - letters), array.itemsize) : DType::other};
    array.swapped = array.itemsize > 1 && text[0] == (PY_LITTLE_ENDIAN ? '>' : '<');
  }

  Object entries_;
};

}  // namespace cuda
}  // namespace cwrap
