// Describes any Python array as an Array. The library that made the array is called its producer: NumPy, PyTorch, or
// anything with the buffer protocol or DLPack. Nothing here compares the array with the declaration; arrays/accept.h
// does that.
#pragma once
#include "numpy.h"
#include "new_tensors.h"

namespace CWRAP_HIDDEN cwrap {

struct HeldBuffer : Held {
  Py_buffer buffer{};
  void* referent() const override { return buffer.obj; }
  ~HeldBuffer() override {
    unless_ended([this] { PyBuffer_Release(&buffer); });
  }
};

// From a format of the struct module, such as "<f" or "Zd".
inline Kind buffer_kind(const char* format) {
  if (format[0] == 'Z') return format[1] && !format[2] ? Kind::complex : Kind::other;
  if (!format[0] || format[1]) return Kind::other;
  return strchr("bhilqn", *format)    ? Kind::signed_integer
         : strchr("BHILQNc", *format) ? Kind::unsigned_integer
         : strchr("efd", *format)     ? Kind::real
         : strchr("FD", *format)      ? Kind::complex
         : *format == '?'             ? Kind::boolean
                                      : Kind::other;
}

// Whether a buffer's format has Python objects in it. The name of a field stands between colons, as in "T{<i:GPIO:}",
// and does not count.
inline bool holds_objects(const char* format) {
  for (bool in_name = false; *format; format++) {
    if (*format == ':') in_name = !in_name;
    if (*format == 'O' && !in_name) return true;
  }
  return false;
}

// It returns false, with Python's error set, if the object refuses to export a buffer.
inline bool describe_buffer(Frame& frame, int index, PyObject* object, Array& array) {
  HeldBuffer& held = frame.hold<HeldBuffer>(index);
  Py_buffer& buffer = held.buffer;
  if (PyObject_GetBuffer(object, &buffer, PyBUF_RECORDS_RO) != 0) {
    buffer.obj = nullptr;
    return false;
  }
  held.memory = buffer.buf;
  const char* format = buffer.format ? buffer.format : "B";
  array.swapped = buffer.itemsize > 1 && (PY_LITTLE_ENDIAN ? *format == '>' || *format == '!' : *format == '<');
  if (*format && strchr("@=<>!", *format)) format++;
  if (holds_objects(format) || buffer.ndim > kMaxRank) frame.fail_type(index, "an array of numbers", object);
  array.data = static_cast<char*>(buffer.buf);
  array.element = {find_dtype(buffer_kind(format), buffer.itemsize)};
  array.itemsize = buffer.itemsize;
  array.readonly = buffer.readonly;
  array.set_shape(buffer.ndim, reinterpret_cast<int64_t*>(buffer.shape), reinterpret_cast<int64_t*>(buffer.strides), 1);
  return true;
}

enum class Producer { none, numpy, torch, other };

// Fills `array`, or returns `none` if the object is no array. The frame holds whatever keeps the memory valid.
CWRAP_SHARED Producer describe_array(Frame& frame, int index, PyObject* object, Array& array) {
  if (Py_TYPE(object) != tensors::tensor_type) {
    if (!PyBytes_CheckExact(object) && numpy::is_array(object)) {
      if (numpy::is_masked(object)) frame.fail_type(index, "an array without a mask", object);
      numpy::describe(object, array);
      if (array.element.dtype == DType::other && is_true(attribute(attribute(object, "dtype").get(), "hasobject")))
        frame.fail("TypeError", "%s must hold numbers, got an array of dtype object", frame.name(index));
      return Producer::numpy;
    }
    if (PyObject_CheckBuffer(object)) {
      if (describe_buffer(frame, index, object, array)) return Producer::other;
      Text reason = take_python_error();  // JAX has no buffer format for bfloat16, but DLPack has
      if (dlpack::read(frame, index, object, array)) return Producer::other;
      frame.fail("ValueError", "%s cannot be read as a buffer: %s", frame.name(index), reason.c_str());
    }
    if (!tensors::is_tensor(object))
      return dlpack::read(frame, index, object, array) ? Producer::other : Producer::none;
  }
  tensors::describe(frame, index, object, array);
  return Producer::torch;
}

}  // namespace cwrap
