// Makes NumPy arrays of memory that C has returned. The array is a copy, unless the declaration names a `free`: then it
// takes the memory over.
#pragma once
#include "../module.h"
#include "../threads/module_turn.h"

namespace CWRAP_HIDDEN cwrap {

// A NumPy array over `data`; without `data`, over new memory. Packed elements count as bytes.
CWRAP_SHARED Object array_over(const Reporter& reporter, Element element, Lengths lengths, const void* data,
                               int64_t& bytes) {
  static Signature result{"", "result"};
  Signature unnamed = result.on_behalf_of(reporter.signature);
  Array array;
  bytes = plan_array(Reporter(unnamed), 0, {element, 1, C_order, 0}, {}, shape_of(lengths), array);
  DType dtype = element.dtype == DType::bytes ? DType::uint8 : element.dtype;
  return numpy::new_array(dtype, array.ndim, array.shape, false, false, const_cast<void*>(data));
}

// A new array, or `bytes` if T is void.
template <class T>
PyObject* copy_to_python(const Reporter& reporter, const void* data, Lengths lengths) {
  if constexpr (std::is_void_v<T>) return PyBytes_FromStringAndSize(static_cast<const char*>(data), *lengths.begin());
  int64_t bytes;
  Object array = array_over(reporter, Traits<T>::element, lengths, nullptr, bytes);
  if (bytes) memcpy(numpy::fields_of(array.get()).data, data, bytes);
  return array.release();
}

// For `borrowed`. A write to the copy would never reach C's memory, so it is read-only.
template <class T>
PyObject* read_only_copy(const Reporter& reporter, const void* data, Lengths lengths) {
  Object copy = copy_to_python<T>(reporter, data, lengths);
  if constexpr (!std::is_void_v<T>) numpy::make_read_only(copy.get());
  return copy.release();
}

// Makes an array over C's memory, and cancels the `guard` that would have freed it. The array calls `free` when its
// last view is gone.
template <class T, class Guard>
PyObject* adopt_array(const Reporter& reporter, const void* data, Lengths lengths, Guard& guard, void (*free)(void*)) {
  int64_t bytes;
  Object array = array_over(reporter, Traits<T>::element, lengths, data, bytes);
  if (!data) return array.release();
  Object owner = PyCapsule_New(const_cast<void*>(data), nullptr, nullptr);
  PyCapsule_SetContext(owner.get(), reinterpret_cast<void*>(free));
  PyCapsule_SetDestructor(owner.get(), [](PyObject* capsule) {
    [[maybe_unused]] ModuleLock lock;
    auto release = reinterpret_cast<void (*)(void*)>(PyCapsule_GetContext(capsule));
    void* memory = PyCapsule_GetPointer(capsule, nullptr);
    unless_ended([=] { free_in_turn([=] { release(memory); }); });
  });
  guard.cancel();
  check_status(numpy::entry<int(PyObject*, PyObject*)>(numpy::kSetBaseObject)(array.get(), owner.release()));
  if (std::is_const_v<T>) numpy::make_read_only(array.get());
  return array.release();
}

}  // namespace cwrap
