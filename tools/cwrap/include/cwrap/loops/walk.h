// Goes through a loop's elements in C order, and hands them to the kernel's loop a piece at a time.
//
// A piece is a part of the last axis, so each operand has one step within it. Axes are first joined wherever every
// operand's strides allow, so that contiguous arrays make one long row. If some operand needs a buffer, the pieces are
// kept short enough for the buffers to stay in the processor's first cache.
#pragma once
#include "broadcast.h"
#include "buffer.h"

namespace CWRAP_HIDDEN cwrap {

class Walk : public Broadcast {
 public:
  using Broadcast::Broadcast;

 protected:
  // The wrapper's innermost loop, without its type. `run` calls the body for `count` elements, at each operand's `data`
  // and `step`. If the body throws, it adds the finished elements to `done`.
  struct Piece {
    void (*run)(const void* body, int64_t count, bool is_dense, int64_t& done);
    const void* body;
  };

  // Whether there are a few elements in one row, which C can use where they are. They need no plan.
  CWRAP_INLINE bool is_short() const {
    bool is_buffered = false;
    for (const Operand& operand : *this) is_buffered |= operand.is_buffered;
    return ndim_ <= 1 && size_ <= kLongestShort && !is_buffered;
  }

  // Goes on until `end` elements are done, in a loop that is_short().
  CWRAP_INLINE void walk_short_to(int64_t end, Piece piece) {
    bool is_dense = true;
    for (Operand& operand : *this) {
      operand.step = ndim_ ? step_along(operand, 0) : 0;
      operand.data = operand.array.data + done_ * operand.step;
      is_dense &= operand.step == operand.itemsize;
      if (is_zeroed(operand)) zero(operand, end - done_);
    }
    piece.run(piece.body, end - done_, is_dense, done_);
    done_ = end;
  }

  // Joins the axes, decides how long a piece is, and allocates the buffers. With `spreads`, a number that is the same
  // for a whole row is repeated in a buffer, so that every operand is dense and the loop can use vector instructions.
  CWRAP_SHARED void plan(bool spreads) {
    join_axes();
    if (spreads && has_short_rows()) return plan_whole_rows();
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
    for (const Operand& operand : *this)  // only the first element of a buffer would have the declared alignment
      if (operand.is_buffered && operand.core_bytes % operand.spec.alignment()) piece_limit_ = 1;
    for (Operand& operand : *this)
      if (operand.is_buffered) allocate_buffer(operand, is_held_once(operand) ? 1 : piece_limit_);
  }

  // Goes on until `end` elements are done.
  CWRAP_SHARED void walk_to(int64_t end, Piece piece) {
    const int last = rank_ - 1;
    while (done_ < end) {
      int64_t count = lengths_[last] - counters_[last];
      if (count > piece_limit_) count = piece_limit_;
      if (count * unit_ > end - done_) count = unit_ == 1 ? end - done_ : (end - done_ + unit_ - 1) / unit_;
      for (Operand& operand : *this) prepare(operand, count);
      int64_t failed = 0;
      try {
        piece.run(piece.body, count * unit_, is_dense_, failed);
      } catch (...) {
        finish(failed);
        done_ += failed;
        throw;
      }
      finish(count);
      done_ += count * unit_;
      if (done_ < size_) advance(count);
    }
  }

  int64_t done_ = 0;  // after an exception, the position of the element that it came from

 private:
  static constexpr int64_t kPieceBytes = 1 << 14;  // of all buffers together, which stay in the first cache
  static constexpr int64_t kLongestShort = 16;
  static constexpr int64_t kShortestSpread = 64;
  static constexpr int64_t kLongestShortRow = 32;

  int64_t row_step(const Operand& operand) const { return operand.steps[rank_ - 1]; }

  static bool is_zeroed(const Operand& operand) { return operand.is_output && operand.spec.starts_as_zeros(); }

  // Whether one copy in the buffer serves a whole piece, because the operand does not move along the row.
  bool is_held_once(const Operand& operand) const {
    return !is_dense_ && row_step(operand) == 0 && !(operand.spec.flags & Writable);
  }

  // Drops the axes of length 1, and merges neighbours along which every operand has an even step.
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

  // Whether the operand's rows follow each other without gaps.
  bool is_dense_across_rows(const Operand& operand) const {
    return row_step(operand) == operand.itemsize && operand.steps[rank_ - 2] == operand.itemsize * lengths_[rank_ - 1];
  }

  bool has_short_rows() const {
    bool is_so = rank_ > 1 && lengths_[rank_ - 1] <= kLongestShortRow && size_ >= kShortestSpread;
    for (const Operand& operand : *this)
      is_so = is_so && operand.cast && !operand.spec.rank && !operand.is_buffered &&
              (!operand.is_written() || is_dense_across_rows(operand));
    return is_so;
  }

  // A piece for each short row would cost more than its elements do. So a whole row counts as one element, and a piece
  // has many rows. An input whose rows do not follow each other is gathered into a buffer.
  void plan_whole_rows() {
    unit_ = lengths_[rank_ - 1];
    piece_limit_ = kPieceBytes / (unit_ * count_ * int64_t(sizeof(double))) + 1;
    if (piece_limit_ > lengths_[rank_ - 2]) piece_limit_ = lengths_[rank_ - 2];
    is_dense_ = true;
    for (Operand& operand : *this) {
      operand.position = operand.array.data;
      operand.is_buffered = !is_dense_across_rows(operand);
      if (operand.is_buffered) allocate_buffer(operand, piece_limit_ * unit_);
    }
    rank_--;
  }

  void allocate_buffer(Operand& operand, int64_t elements) {
    HeldMemory& memory = scope_.hold<HeldMemory>(operand.parameter);
    operand.buffer = memory.allocate(scope_, elements * operand.core_bytes, false, operand.spec.alignment());
    operand.repeated = nullptr;
  }

  // Moves every operand on by `count` elements, and carries into the outer axes at the end of a row.
  void advance(int64_t count) {
    for (int axis = rank_ - 1;; axis--, count = 1) {
      bool wraps = counters_[axis] + count == lengths_[axis];
      int64_t move = wraps ? -counters_[axis] : count;
      counters_[axis] += move;
      for (Operand& operand : *this) operand.position += move * operand.steps[axis];
      if (!wraps) return;
    }
  }

  // Points the operand's `data` at the next `count` elements, in its array or in its buffer.
  CWRAP_INLINE void prepare(Operand& operand, int64_t count) {
    operand.data = operand.position;
    operand.step = unit_ == 1 ? row_step(operand) : operand.itemsize;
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
    Buffer buffer{operand, scope_, done_};
    if (unit_ == 1) buffer.fill(step, count);
    else buffer.fill_rows(step, count, operand.steps[rank_], unit_);
  }

  // Writes the first `count` elements of each written buffer back to its array.
  CWRAP_INLINE void finish(int64_t count) {
    for (const Operand& operand : *this)
      if (operand.is_buffered && operand.is_written())
        Buffer{operand, scope_, done_}.write_back(row_step(operand), count);
  }

  int rank_;  // of the joined axes
  int64_t lengths_[kMaxRank];
  int64_t counters_[kMaxRank];
  int64_t unit_ = 1;  // how many elements count as one: a whole row, after plan_whole_rows()
  int64_t piece_limit_;
  bool is_dense_;  // every operand is a row of single items without gaps
};

}  // namespace cwrap
