// The loop of a JAX or PyTorch kernel. It does what loops/python.h does, but is simpler: the framework supplies every
// array, there is no GIL to release, and an operand is seldom a plain number.
#pragma once
#include "../frameworks/records.h"
#include "../python/warnings.h"
#include "loop.h"

namespace CWRAP_HIDDEN cwrap {

template <class Framework>
class KernelLoop : public Walk {
 public:
  KernelLoop(Framework& call, Operand* operands) : Walk(call, operands), call_(call) {}

  void broadcast() { find_shape(); }

  void warn(const Warning& warning) const {
    if (warning.count)
      cwrap::warn(warning.type, ndim_ ? with_count(warning.message, warning.count, size_) : warning.message);
  }

 protected:
  bool is_absent(int index, bool) const { return call_.is_none(index); }
  static bool has_written_memory() { return true; }
  static bool refuses_overlap() { return true; }

  template <class T>
  bool read_number(int index, T& value) const {
    if (!call_.has_attribute(index)) return false;
    value = call_.template scalar<T>(index);
    return true;
  }

  CWRAP_SHARED_TEMPLATE void read(Operand& operand) {
    call_.describe_operand(operand.parameter, whole_spec(operand), operand.array);
    if (operand.record) fold(call_, operand.parameter, *operand.record, operand.array);
    if (!operand.array.data && operand.array.size()) fail_no_memory(call_, operand.parameter);
  }

  template <class T, int Rank, unsigned Flags>
  View<T, batched(Rank)> read_packed(int index) {
    return call_.template array<T, batched(Rank), C_order, Flags>(index);
  }

  CWRAP_SHARED_TEMPLATE void make(Operand& operand, Shape core) {
    JoinedShape whole(shape(), core);
    Shape bytes = operand.record ? Shape{&operand.record->size, 1} : Shape{};
    ArraySpec spec = whole_spec(operand);
    if (!core.ndim && !operand.record) spec.element = call_.scalar_result_type(operand.parameter, spec.element);
    spec.flags |= Uninitialized;
    call_.allocate_output(operand.parameter, spec, whole.shape(), bytes, operand.array);
    operand.array.set_dense_strides(operand.array.itemsize);
    if (operand.record) fold(call_, operand.parameter, *operand.record, operand.array);
  }

  template <class T, int Rank>
  View<T, batched(Rank)> make_packed(Operand& operand, Shape core) {
    return new_view<View<T, batched(Rank)>>(
        operand.parameter, spec_of<T, batched(Rank), C_order, 0>,
        [&](ArraySpec spec, Array& array) { call_.allocate_output(operand.parameter, spec, shape(), core, array); });
  }

  CWRAP_SHARED_TEMPLATE void walk(Piece piece) {
    if (!size_) return;
    try {
      if (is_short()) return walk_short_to(size_, piece);
      plan(true);
      walk_to(size_, piece);
    } catch (...) {
      if (!ndim_) throw;
      Error error = current_error();
      error.message << " (at index " << index_text(done_) << ")";
      throw error;
    }
  }

 private:
  // A framework's array is in C order, whatever the layout of one element.
  static ArraySpec whole_spec(const Operand& operand) {
    uint8_t flags = operand.is_written() ? Writable : operand.record ? 0 : Convert;
    return {operand.record ? Element{DType::uint8} : operand.spec.element, batched(0), C_order, flags};
  }

  Framework& call_;
};

template <int Count, class Framework>
Loop<KernelLoop<Framework>, Count> start_loop(Kernel<Framework>& call) {
  return Loop<KernelLoop<Framework>, Count>(static_cast<Framework&>(call));
}

// Rates the operands of an op that is called directly. The Python function has a finer rule, and calls an op that has
// only the overload which it chose.
template <class T, class Stack>
Match match_each(const Stack& call, std::initializer_list<int> slots, bool = false) {
  Match lowest = Match::exact;
  for (int index : slots)
    if (call.given(index)) lowest = worst({lowest, call.template array<T, Convert>(index)});
  return lowest;
}

template <class Stack>
Match match_each_struct(const Stack& call, int index, const StructClass& kind) {
  return call.given(index) ? match_records(call, index, kind, true) : Match::exact;
}

}  // namespace cwrap
