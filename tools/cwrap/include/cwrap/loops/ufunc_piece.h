// What NumPy hands to a ufunc's inner loop: an address and steps for each operand. It is wrapped as a Python object,
// and that one object is passed as every argument of the ordinary wrapper. So a ufunc needs no second copy of the
// wrapper's code.
#pragma once
#include "../python/warnings.h"
#include "loop.h"

namespace CWRAP_HIDDEN cwrap {
namespace numpy {

// The start of PyUFuncObject, which is the same in NumPy 1.26 and 2.x.
struct Ufunc {
  using InnerLoop = void (*)(char** data, const int64_t* lengths, const int64_t* steps, void* context);
  PyObject_HEAD
  int inputs, outputs, operands, identity;
  InnerLoop* functions;
  void** contexts;
  int loops, reserved;
  const char *name, *types, *doc;
  void* memory;
  PyObject *owner, *user_loops;
  int has_core, core_names;
  int *core_ranks, *core_name_of, *core_offsets;
  char* core_signature;
  int (*resolve_types)(PyObject* ufunc, int casting, PyObject** operands, PyObject* wanted, PyObject** dtypes);
  void* unused;
  PyObject* (*vectorcall)(PyObject* ufunc, PyObject* const* args, size_t nargs, PyObject* kwnames);
};

}  // namespace numpy

// Counts the warnings of one call of a ufunc. NumPy splits the call into pieces, and each warning must come once for
// them all.
class WarningTally {
 public:
  explicit WarningTally(const void* ufunc) : ufunc_(ufunc), outer_(current_) { current_ = this; }
  WarningTally(const WarningTally&) = delete;
  ~WarningTally() {
    current_ = outer_;
    while (Entry* entry = first_) {
      first_ = entry->next;
      delete entry;
    }
  }

  static WarningTally* of(const void* ufunc) { return current_ && current_->ufunc_ == ufunc ? current_ : nullptr; }

  // After each piece, the wrapper calls this for every rule in order.
  void add(int rule, const Warning& warning, int64_t total) {
    Entry** link = &first_;
    while (rule--) link = &(*link)->next;
    if (!*link) *link = new Entry{{warning.type}};
    if (warning.count && !(*link)->warning.count) (*link)->warning.message << warning.message;
    (*link)->warning.count += warning.count;
    (*link)->total += total;
  }

  void warn() const {
    for (const Entry* entry = first_; entry; entry = entry->next)
      if (const Warning& each = entry->warning; each.count)
        cwrap::warn(each.type, with_count(each.message, each.count, entry->total));
  }

 private:
  struct Entry {
    Warning warning;
    int64_t total = 0;
    Entry* next = nullptr;
  }* first_ = nullptr;
  static inline thread_local WarningTally* current_;
  const void* ufunc_;
  WarningTally* outer_;
};

struct UfuncPiece {
  static inline PyTypeObject* type;  // null until a ufunc is made

  PyObject_HEAD
  const numpy::Ufunc* ufunc;
  char** data;
  const int64_t *lengths, *steps;
  const char* types;    // NumPy's number for each operand
  WarningTally* tally;  // null under `reduce` and the other methods

  // Whether each element's first input is the result of the one before, as under `reduce` and `accumulate`.
  bool feeds_back() const {
    return ufunc->inputs == 2 && ufunc->outputs == 1 && !ufunc->has_core && lengths[0] > 1 && steps[0] == steps[2] &&
           uintptr_t(data[0]) + steps[0] == uintptr_t(data[2]);
  }

  // Fills the operand's array from NumPy's piece. An output's slot is one more than its position, because of the slot
  // of `out`.
  void describe(Operand& operand) const {
    int position = operand.parameter - operand.is_output;
    Array& array = operand.array;
    operand.set_single(data[position]);
    operand.is_fed_back = position == 0 && feeds_back();
    if (operand.cast) {  // an integer may be wider than C's
      array.element = {numpy::kByTypeNumber[int(types[position])]};
      array.itemsize = info(array.element.dtype).size;
    }
    array.ndim = 1 + operand.spec.rank;
    array.shape[0] = lengths[0];
    array.stride[0] = steps[position];
    for (int axis = 0; axis < operand.spec.rank; axis++) {
      int entry = ufunc->core_offsets[position] + axis;
      array.shape[1 + axis] = lengths[1 + ufunc->core_name_of[entry]];
      array.stride[1 + axis] = steps[ufunc->operands + entry];
    }
  }
};

}  // namespace cwrap
