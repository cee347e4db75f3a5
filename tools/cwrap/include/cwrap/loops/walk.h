// Goes through the elements in C order, a piece of a row at a time, with buffers for what C cannot take as it is.
#pragma once
#include "broadcast.h"

namespace CWRAP_HIDDEN cwrap {

class Walk : public Broadcast {
 public:
  using Broadcast::Broadcast;

 protected:
  // Runs the body for `count` elements, at each operand's `data` and `step`. If that throws, it sets `failed`.
  struct Piece {
    void (*run)(const void* body, int64_t count, bool is_dense, int64_t& failed);
    const void* body;
  };

  // Whether there are a few elements in one row, which C can use where they are. They need no plan.
  CWRAP_INLINE bool is_short() const {
    bool is_buffered = false;
    for (const Operand& operand : *this) is_buffered |= operand.is_buffered;
    return ndim_ <= 1 && size_ <= kLongestShort && !is_buffered;
  }

  CWRAP_INLINE void walk_short(Piece piece) {
    bool is_dense = true;
    for (Operand& operand : *this) {
      operand.data = operand.array.data;
      operand.step = ndim_ ? step_along(operand, 0) : 0;
      is_dense &= operand.step == operand.itemsize;
      if (is_zeroed(operand)) zero(operand, size_);
    }
    piece.run(piece.body, size_, is_dense, done_);
  }

  // Joins the axes that it can, and gives the buffers their memory. `spreads` lets a repeated number become a dense
  // row.
  CWRAP_SHARED void plan(bool spreads) {
    join_axes();
    piece_limit_ = lengths_[rank_ - 1];
    is_dense_ = true;
    spreads = spreads && piece_limit_ >= kShortestSpread;
    for (Operand& operand : *this) {
      int64_t step = row_step(operand);
      bool is_spread = spreads && step == 0 && operand.cast && !operand.is_written();
      is_dense_ &= !operand.spec.rank && (step == operand.itemsize || (operand.is_buffered && step) || is_spread);
    }
    int64_t bytes = 0;
    for (Operand& operand : *this) {
      operand.position = operand.array.data;
      operand.is_buffered |= is_dense_ && row_step(operand) == 0;
      if (operand.is_buffered || is_zeroed(operand)) bytes += is_held_once(operand) ? 0 : operand.core_bytes;
    }
    if (bytes && piece_limit_ > kPieceBytes / bytes) piece_limit_ = bytes < kPieceBytes ? kPieceBytes / bytes : 1;
    for (Operand& operand : *this) {
      if (!operand.is_buffered) continue;
      int64_t room = operand.core_bytes * (is_held_once(operand) ? 1 : piece_limit_);
      operand.buffer = scope_.hold<HeldMemory>(operand.parameter).allocate(scope_, room, false);
      operand.repeated = nullptr;
    }
  }

  // Goes on until `end` elements are done.
  CWRAP_SHARED void walk_to(int64_t end, Piece piece) {
    const int last = rank_ - 1;
    while (done_ < end) {
      int64_t count = lengths_[last] - counters_[last];
      if (count > piece_limit_) count = piece_limit_;
      if (count > end - done_) count = end - done_;
      for (Operand& operand : *this) prepare(operand, count);
      int64_t failed = 0;
      try {
        piece.run(piece.body, count, is_dense_, failed);
      } catch (...) {
        finish(failed);
        done_ += failed;
        throw;
      }
      finish(count);
      done_ += count;
      if (done_ < size_) advance(count);
    }
  }

  int64_t done_ = 0;  // after an exception, the position of the element that it came from

 private:
  static constexpr int64_t kPieceBytes = 1 << 14;  // of all buffers together, which stay in the first cache
  static constexpr int64_t kLongestShort = 16;
  static constexpr int64_t kShortestSpread = 64;

  int64_t row_step(const Operand& operand) const { return operand.steps[rank_ - 1]; }

  static bool is_zeroed(const Operand& operand) { return operand.is_output && operand.spec.starts_as_zeros(); }

  bool is_held_once(const Operand& operand) const {
    return !is_dense_ && row_step(operand) == 0 && !(operand.spec.flags & Writable);
  }

  void join_axes() {
    rank_ = 0;
    for (int axis = 0; axis < ndim_; axis++) {
      if (shape_[axis] == 1) continue;
      bool joins = rank_ > 0;
      for (const Operand& operand : *this)
        joins = joins && operand.steps[rank_ - 1] == step_along(operand, axis) * shape_[axis];
      lengths_[rank_ - joins] = joins ? lengths_[rank_ - 1] * shape_[axis] : shape_[axis];
      rank_ += !joins;
      counters_[rank_ - 1] = 0;
      for (Operand& operand : *this) operand.steps[rank_ - 1] = step_along(operand, axis);
    }
    if (rank_) return;
    lengths_[rank_++] = 1;
    counters_[0] = 0;
    for (Operand& operand : *this) operand.steps[0] = 0;
  }

  void advance(int64_t count) {
    for (int axis = rank_ - 1;; axis--, count = 1) {
      bool wraps = counters_[axis] + count == lengths_[axis];
      int64_t move = wraps ? -counters_[axis] : count;
      counters_[axis] += move;
      for (Operand& operand : *this) operand.position += move * operand.steps[axis];
      if (!wraps) return;
    }
  }

  CWRAP_INLINE void prepare(Operand& operand, int64_t count) {
    operand.data = operand.position;
    operand.step = row_step(operand);
    if (operand.is_buffered) fill_buffer(operand, count);
    if (is_zeroed(operand)) zero(operand, count);
  }

  CWRAP_SHARED static void zero(const Operand& operand, int64_t count) {
    if (!operand.core_bytes) return;
    if (operand.step == operand.core_bytes) return void(memset(operand.data, 0, count * operand.core_bytes));
    for (int64_t i = 0; i < count; i++) memset(operand.data + i * operand.step, 0, operand.core_bytes);
  }

  CWRAP_SHARED void fill_buffer(Operand& operand, int64_t count) {
    const int64_t step = row_step(operand);
    operand.data = operand.buffer;
    operand.step = is_held_once(operand) ? 0 : operand.core_bytes;
    if (operand.is_output) return;
    if (step == 0 && !(operand.spec.flags & Writable)) {
      if (operand.repeated == operand.position) return;
      operand.repeated = operand.position;
      count = is_held_once(operand) ? 1 : piece_limit_;
    }
    if (!operand.spec.rank) {
      if (int64_t fitting = convert(operand, operand.position, step, operand.buffer, count); fitting < count)
        fail_to_fit(operand, operand.position + fitting * step, fitting);
      return;
    }
    for (int64_t i = 0; i < count; i++) {
      operand.for_each_line([&](int64_t offset, int64_t index, int64_t length, int64_t line_step) {
        const char* source = operand.position + i * step + offset;
        char* target = operand.buffer + i * operand.core_bytes + index * operand.itemsize;
        if (int64_t fitting = convert(operand, source, line_step, target, length); fitting < length)
          fail_to_fit(operand, source + fitting * line_step, i);
      });
    }
  }

  static int64_t convert(const Operand& operand, const char* source, int64_t step, char* target, int64_t count) {
    if (operand.cast) return operand.cast(operand.array, source, step, target, count);
    copy_row(source, step, target, operand.itemsize, count, operand.itemsize);
    return count;
  }

  [[noreturn]] CWRAP_COLD void fail_to_fit(const Operand& operand, const char* item, int64_t element) {
    done_ += element;
    scope_.fail_range(scope_.name(operand.parameter), operand.spec.element,
                      number_text(load_number(operand.array, item), operand.array.element).c_str());
  }

  CWRAP_INLINE void finish(int64_t count) {
    for (const Operand& operand : *this)
      if (operand.is_buffered && operand.is_written()) empty_buffer(operand, count);
  }

  CWRAP_SHARED void empty_buffer(const Operand& operand, int64_t count) {
    const int64_t step = row_step(operand), size = operand.itemsize;
    if (!operand.has_c_type()) return empty_narrowing(operand, count);
    if (!operand.spec.rank) return copy_row(operand.buffer, size, operand.position, step, count, size);
    for (int64_t i = 0; i < count; i++) {
      operand.for_each_line([&](int64_t offset, int64_t index, int64_t length, int64_t line_step) {
        const char* source = operand.buffer + i * operand.core_bytes + index * size;
        copy_row(source, size, operand.position + i * step + offset, line_step, length, size);
      });
    }
  }

  // Unless JAX has 64-bit types on, it asks for results in 32 bits.
  CWRAP_SHARED void empty_narrowing(const Operand& operand, int64_t count) {
    Element from = operand.spec.element, type = operand.array.element;
    for (int64_t i = 0; i < count; i++) {
      Number number = load_native(from, operand.buffer + i * operand.itemsize);
      bool fits = is_integer(type.kind()) ? integer_fits(number, from, type)
                                          : real_fits(number.real, type.dtype) && real_fits(number.imag, type.dtype);
      if (!fits) {
        done_ += i;
        scope_.fail_range("without jax_enable_x64, a result", type, number_text(number, from).c_str());
      }
      store_number(type, operand.position + i * row_step(operand), 0, number);
    }
  }

  int rank_;  // of the joined axes
  int64_t lengths_[kMaxRank];
  int64_t counters_[kMaxRank];
  int64_t piece_limit_;
  bool is_dense_;  // every operand is a row of single items without gaps
};

}  // namespace cwrap
