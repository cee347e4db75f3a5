// Broadcasts a loop's operands by NumPy's rules, and checks that none which is written shares memory with another.
#pragma once
#include "../calls/scope.h"
#include "operand.h"

namespace CWRAP_HIDDEN cwrap {

class Broadcast {
 public:
  CWRAP_INLINE Broadcast(Scope& scope, Operand* operands) : scope_(scope), operands_(operands) {}
  Broadcast(const Broadcast&) = delete;

  Operand* begin() const { return operands_; }
  Operand* end() const { return operands_ + count_; }

  Shape shape() const { return {shape_, ndim_}; }

  // The index of an element as Python would write it, such as "(1, 2)". `position` counts in C order.
  CWRAP_COLD Text index_text(int64_t position) const {
    int64_t index[kMaxRank];
    for (int axis = ndim_ - 1; axis >= 0; position /= shape_[axis--]) index[axis] = position % shape_[axis];
    return ndim_ == 1 ? Text() << index[0] : tuple_text(index, ndim_);
  }

 protected:
  // Finds the common shape of the leading dimensions. An array that is written in place must have all of that shape.
  CWRAP_SHARED void find_shape() {
    for (const Operand& operand : *this) ndim_ = operand.leading() > ndim_ ? operand.leading() : ndim_;
    for (int axis = 0; axis < ndim_; axis++) {
      const Operand* source = nullptr;
      shape_[axis] = 1;
      for (const Operand& operand : *this) {
        int64_t length = length_along(operand, axis);
        if (length == 1) continue;
        if (source && length != shape_[axis]) fail_to_broadcast(*source, operand);
        source = &operand;
        shape_[axis] = length;
      }
      if (multiply_overflows(size_, shape_[axis], size_)) size_ = -1;
    }
    if (CWRAP_UNLIKELY(size_ < 0))
      scope_.fail("OverflowError", "the broadcast shape %s is too large", tuple_text(shape_, ndim_).c_str());
    for (const Operand& operand : *this)
      if (operand.is_written() && operand.is_given) expect_full_shape(operand);
  }

  // The bytes between two elements along one of the common axes.
  int64_t step_along(const Operand& operand, int axis) const {
    return length_along(operand, axis) == 1 ? 0 : operand.array.stride[axis - (ndim_ - operand.leading())];
  }

  // Refuses an operand that is written and overlaps another. An output may be exactly an input, as in NumPy, and that
  // input is then buffered if need be. Without `refuses`, this only does the buffering.
  CWRAP_SHARED void refuse_overlap(bool may_alias, bool refuses) {
    for (Operand& written : *this) {
      if (!is_callers_memory(written) || !written.is_written()) continue;
      OperandRegion region(written);
      if (refuses && region.may_overlap_itself())
        scope_.fail("ValueError", "%s is written to, so its elements must not overlap each other",
                    scope_.name(written.parameter));
      for (Operand& other : *this) {
        if (&other == &written || !is_callers_memory(other) || (may_alias && !written.is_output && !other.is_output))
          continue;
        if (written.is_output && !other.is_written() && are_the_same(written, other) && copy_before_writing(other))
          continue;
        if (refuses && overlap(region, OperandRegion(other))) scope_.fail_overlap(written.parameter, other.parameter);
      }
    }
  }

  // Refuses overlap between the operands and an array that is not looped over.
  CWRAP_SHARED void refuse_overlap_with(const Region& whole, bool may_alias) const {
    for (const Operand& operand : *this) {
      if (!is_callers_memory(operand) || (may_alias && !operand.is_output)) continue;
      if (!(whole.is_written || operand.is_written()) || !overlap(whole, OperandRegion(operand))) continue;
      if (whole.is_written) scope_.fail_overlap(whole.parameter, operand.parameter);
      scope_.fail_overlap(operand.parameter, whole.parameter);
    }
  }

  Scope& scope_;
  Operand* operands_;
  int count_ = 0;
  int ndim_ = 0;
  int64_t size_ = 1;
  int64_t shape_[kMaxRank];

 private:
  static bool is_callers_memory(const Operand& operand) { return !operand.is_output || operand.is_supplied; }

  int64_t length_along(const Operand& operand, int axis) const {
    int own = axis - (ndim_ - operand.leading());
    return own < 0 ? 1 : operand.array.shape[own];
  }

  bool are_the_same(const Operand& a, const Operand& b) const {
    bool same = a.array.data == b.array.data && a.array.itemsize == b.array.itemsize && a.spec.rank == b.spec.rank;
    for (int axis = 0; same && axis < ndim_; axis++) same = step_along(a, axis) == step_along(b, axis);
    for (int axis = 0; same && axis < a.spec.rank; axis++)
      same = a.core().lengths[axis] == b.core().lengths[axis] &&
             a.array.stride[a.leading() + axis] == b.array.stride[b.leading() + axis];
    return same;
  }

  // Arranges that C gets a copy of each element of `input`, made before the output's element is written. A number or a
  // struct is copied anyway. It returns false if that cannot be done.
  static bool copy_before_writing(Operand& input) {
    if (input.is_buffered || (input.spec.rank == 0 && (input.cast || input.record))) return true;
    Array element;
    element.itemsize = input.itemsize;
    element.set_shape(input.spec.rank, input.core().lengths, input.array.stride + input.leading(), 1);
    return input.is_buffered = element.conform(input.spec.fortran() ? F_order : C_order);  // so the view fits a buffer
  }

  void expect_full_shape(const Operand& operand) const {
    if (operand.leading() == ndim_ && !memcmp(operand.array.shape, shape_, ndim_ * sizeof(int64_t))) return;
    scope_.fail("ValueError", "%s is written in place, so its shape must start with the broadcast shape %s, got %s",
                scope_.name(operand.parameter), tuple_text(shape_, ndim_).c_str(),
                tuple_text(operand.array.shape, operand.array.ndim).c_str());
  }

  [[noreturn]] CWRAP_COLD void fail_to_broadcast(const Operand& a, const Operand& b) const {
    Text leading;
    if (a.spec.rank || b.spec.rank)
      leading << ": their leading dimensions are " << tuple_text(a.array.shape, a.leading()) << " and "
              << tuple_text(b.array.shape, b.leading());
    scope_.fail("ValueError", "%s of shape %s and %s of shape %s do not broadcast%s", scope_.name(a.parameter),
                tuple_text(a.array.shape, a.array.ndim).c_str(), scope_.name(b.parameter),
                tuple_text(b.array.shape, b.array.ndim).c_str(), leading.c_str());
  }
};

}  // namespace cwrap
