// Moves elements between an operand's array and its buffer. An operand has a buffer when C cannot use the array as it
// is, because of its dtype, byte order, alignment or layout. The buffer holds only one piece, so a large array is never
// copied whole.
#pragma once
#include "../core/reporter.h"
#include "operand.h"

namespace CWRAP_HIDDEN cwrap {

// Each method takes `count` elements from the operand's position on, `step` bytes apart.
struct Buffer {
  const Operand& operand;
  const Reporter& reporter;
  int64_t& done;  // grows by the elements before one that does not fit

  // Copies elements into the buffer, and converts them to C's type.
  CWRAP_SHARED void fill(int64_t step, int64_t count) const {
    if (!operand.spec.rank) {
      if (int64_t fitting = convert(operand.position, step, operand.buffer, count); fitting < count)
        fail_to_fit(operand.position + fitting * step, fitting);
      return;
    }
    for (int64_t i = 0; i < count; i++) {
      operand.for_each_line([&](int64_t offset, int64_t index, int64_t length, int64_t line_step) {
        const char* source = operand.position + i * step + offset;
        char* target = operand.buffer + i * operand.core_bytes + index * operand.itemsize;
        if (int64_t fitting = convert(source, line_step, target, length); fitting < length)
          fail_to_fit(source + fitting * line_step, i);
      });
    }
  }

  // The same for Walk::plan_whole_rows(), where an element is a row of `length` numbers, `inner_step` bytes apart. They
  // need no cast.
  CWRAP_SHARED void fill_rows(int64_t step, int64_t count, int64_t inner_step, int64_t length) const {
    const int64_t size = operand.itemsize;
    for (int64_t column = 0; column < length; column++)
      copy_row(operand.position + column * inner_step, step, operand.buffer + column * size, length * size, count,
               size);
  }

  // Copies what C has written from the buffer to the array.
  CWRAP_SHARED void write_back(int64_t step, int64_t count) const {
    const int64_t size = operand.itemsize;
    if (!operand.has_c_type()) return write_back_narrowing(step, count);
    if (!operand.spec.rank) return copy_row(operand.buffer, size, operand.position, step, count, size);
    for (int64_t i = 0; i < count; i++) {
      operand.for_each_line([&](int64_t offset, int64_t index, int64_t length, int64_t line_step) {
        const char* source = operand.buffer + i * operand.core_bytes + index * size;
        copy_row(source, size, operand.position + i * step + offset, line_step, length, size);
      });
    }
  }

 private:
  int64_t convert(const char* source, int64_t step, char* target, int64_t count) const {
    if (operand.cast) return operand.cast(operand.array, source, step, target, count);
    copy_row(source, step, target, operand.itemsize, count, operand.itemsize);
    return count;
  }

  [[noreturn]] CWRAP_COLD void fail_to_fit(const char* item, int64_t element) const {
    done += element;
    reporter.fail_range(reporter.name(operand.parameter), operand.spec.element,
                        number_text(load_number(operand.array, item), operand.array.element).c_str());
  }

  // Unless JAX has 64-bit types on, it asks for results in 32 bits.
  void write_back_narrowing(int64_t step, int64_t count) const {
    Element from = operand.spec.element, type = operand.array.element;
    for (int64_t i = 0; i < count; i++) {
      Number number = load_native(from, operand.buffer + i * operand.itemsize);
      bool fits =
          is_integer(type.kind()) ? integer_fits(number, from, type) : parts_fit(number.real, number.imag, type);
      if (!fits) {
        done += i;
        reporter.fail_range("without jax_enable_x64, a result", type, number_text(number, from).c_str());
      }
      store_number(type, operand.position + i * step, 0, number);
    }
  }
};

}  // namespace cwrap
