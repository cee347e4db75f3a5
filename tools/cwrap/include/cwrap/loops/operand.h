// One input or output of a loop. Its last dimensions, called its core, are what C gets for one element. Those before
// them are its leading dimensions, which are broadcast and looped over. A number has a core of rank 0.
#pragma once
#include "../arrays/bools.h"
#include "../arrays/overlap.h"
#include "../numbers/cast_rows.h"

namespace CWRAP_HIDDEN cwrap {

struct StructClass;

struct Operand {
  Array array;     // as it was given or made; its strides stay in bytes
  ArraySpec spec;  // of one element
  int parameter;
  int64_t itemsize;  // of C's type
  int64_t alignment;
  CastRow cast;                   // null unless it holds numbers
  StructClass* record = nullptr;  // set if it holds structs
  bool is_given = true;           // false for an input that was left out, or is None
  bool is_output = false;
  bool holds_characters = false;  // an output of `char`, whose arrays have the dtype S1
  bool is_fed_back = false;       // under `reduce` or `accumulate`: an input that is an earlier element's output
  bool is_supplied = false;       // it came through `out=`
  bool is_buffered = false;       // C gets a dense copy of a few elements at a time
  int64_t core_bytes;             // of one dense element
  int64_t steps[kMaxRank];        // along the loop's axes
  char* position;                 // of the next element in `array`
  char* buffer;
  const char* repeated;  // the element that fills the buffer, where the step is zero
  char* data;            // the piece that C gets
  int64_t step;
  alignas(16) char single[16];  // a number that is no array

  int leading() const { return array.ndim - spec.rank; }
  Shape core() const { return {array.shape + leading(), spec.rank}; }
  bool is_written() const { return spec.flags & Writable && !(spec.flags & Copy); }
  bool has_c_type() const { return !cast || (array.element.dtype == spec.element.dtype && !array.swapped); }

  // Points the operand at `memory`, with C's own element type. It is one value, unless the caller then gives it a
  // shape.
  CWRAP_INLINE void set_single(void* memory) {
    array.data = static_cast<char*>(memory);
    array.element = spec.element;
    array.itemsize = core_bytes = itemsize;
  }

  bool is_aligned() const {
    uint64_t starts = uintptr_t(array.data), items = 0;  // of each element, and within one
    for (int axis = 0; axis < array.ndim; axis++)
      (axis < leading() ? starts : items) |= array.shape[axis] > 1 ? array.stride[axis] : 0;
    return ((starts | items) & (alignment - 1)) == 0 && (starts & (spec.alignment() - 1)) == 0;
  }

  // Decides whether C can use the array itself, or needs a buffer.
  CWRAP_INLINE void settle() {
    is_buffered =
        spec.flags & Copy || !has_c_type() || !is_aligned() || (!is_fed_back && reads_invalid_bools(spec, array));
    core_bytes = itemsize * Array::size_of(core());
  }

  // The same for an operand with a core. It also describes one element as C gets it, with strides that count items.
  CWRAP_SHARED void settle(Array& element) {
    settle();
    element.data = array.data ? array.data : no_elements;
    element.itemsize = itemsize;
    element.set_shape(spec.rank, core().lengths, array.stride + leading(), 1);
    is_buffered = is_buffered || !element.conform(spec.layout);
    is_buffered = is_buffered || (is_output && !element.has_dense_strides(spec.fortran()));  // zeroing needs that
    if (is_buffered) element.set_dense_strides(1, spec.fortran());
  }

  // Calls visit(offset in the array, index in a dense element, length, step) for each innermost line of the core.
  template <class Visit>
  void for_each_line(Visit visit) const {
    auto axis_at = [&](int depth) { return spec.fortran() ? leading() + depth : array.ndim - 1 - depth; };
    int64_t length = array.shape[axis_at(0)], items = core_bytes / itemsize;
    for (int64_t index = 0, line = 0; index < items; index += length, line++) {
      int64_t offset = 0, rest = line;
      for (int depth = 1; depth < spec.rank; rest /= array.shape[axis_at(depth++)])
        offset += rest % array.shape[axis_at(depth)] * array.stride[axis_at(depth)];
      visit(offset, index, length, array.stride[axis_at(0)]);
    }
  }
};

// An operand's memory, with its strides made positive.
struct OperandRegion : Region {
  int64_t magnitudes[kMaxRank];

  explicit OperandRegion(const Operand& operand) : Region{0, 0, nullptr, nullptr, 0, 0, 0, 0, false} {
    const Array& array = operand.array;
    start = end = uintptr_t(array.data);
    for (int axis = 0; axis < array.ndim; axis++) {
      magnitudes[axis] = unsigned_step(array.stride[axis]);
      (array.stride[axis] < 0 ? start : end) += array.stride[axis] * (array.shape[axis] - 1);
    }
    end = array.data && array.size() ? end + array.itemsize : start;
    shape = array.shape;
    stride = magnitudes;
    ndim = array.ndim;
    itemsize = array.itemsize;
    unit = 1;
    parameter = operand.parameter;
    is_written = operand.is_written();
  }
  OperandRegion(const OperandRegion&) = delete;

  // Whether two elements may share memory; see Array::may_overlap_itself. Here the strides are in bytes.
  bool may_overlap_itself() const {
    for (int axis = 0; axis < ndim && start != end; axis++) {
      int64_t reach = itemsize;
      for (int other = 0; other < ndim; other++)
        if (other != axis && stride[other] <= stride[axis]) reach += stride[other] * (shape[other] - 1);
      if (shape[axis] > 1 && reach > stride[axis]) return true;
    }
    return false;
  }
};

}  // namespace cwrap
