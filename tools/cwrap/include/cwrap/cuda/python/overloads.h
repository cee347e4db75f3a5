// Chooses among the overloads of a CPython function that has some for a GPU. It adds the device to the ratings of
// python/overloads.h, so that arrays on a GPU go to a CUDA overload, and others to one for the CPU.
#pragma once
#include "../../python/overloads.h"
#include "producers.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

class Candidate : public cwrap::Candidate {
 public:
  using cwrap::Candidate::Candidate;

  template <class T, unsigned Flags = 0>
  Match array(int index) {
    if (!given(index)) return Match::exact;
    if constexpr (!(Flags & OnCuda)) {
      bool converts_on_cpu = Flags & Convert && !is_on_gpu(args[index]);
      if (is_list(args[index]) || converts_on_cpu) return cwrap::Candidate::array<T, Flags>(index);
    }
    return match_anywhere(index, args[index], spec_of<T, 1, C_order, Flags>);
  }

  template <class T, unsigned Flags = 0>
  Match out(int index, int position, int outputs) {
    PyObject* item = out_item(index, position, outputs);
    return item == Py_None ? Match::exact : match_anywhere(index, item, spec_of<T, 1, C_order, Flags>);
  }

 private:
  CWRAP_SHARED Match match_anywhere(int index, PyObject* object, ArraySpec spec) {
    bool is_wanted_on_cpu = spec.device == Device::cpu;
    bool is_on_both = is_wanted_on_cpu && numpy::is_array(object);  // Numba's managed arrays are NumPy's too
    if (!is_on_both && is_on_gpu(object)) return match_array(element_on_gpu(*this, index, object), Device::cuda, spec);
    Match match = match_producer(index, object, spec);
    return is_wanted_on_cpu || match == Match::none ? match : Match::other_device;
  }
};

using Overload = OverloadOf<Candidate>;

// The dtype of a positional argument that is a tensor on a GPU or a CuPy array, else `other`.
CWRAP_SHARED DType dtype_at(int index, PyObject* const* args, Py_ssize_t nargs) try {
  [[maybe_unused]] ModuleLock lock;
  if (index >= nargs) return DType::other;
  PyObject* object = args[index];
  if (Py_TYPE(object) == cupy::array_type) return cupy::element_of(object).dtype;
  return Py_TYPE(object) == numpy::array_type ? DType::other : tensor_dtype_on(Device::cuda, object);
} catch (const PythonError&) {
  PyErr_Clear();  // it comes again when the array is read
  return DType::other;
}

}  // namespace cuda
}  // namespace cwrap
