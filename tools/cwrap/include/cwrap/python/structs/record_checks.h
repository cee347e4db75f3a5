// An array of structs is only bytes, so it may hold what no tuple could give: an enum that is no member, text without
// its NUL, or a bool of 255. C would index a table with the first, and read past the end of the second.
#pragma once
#include "struct_fields.h"

namespace CWRAP_HIDDEN cwrap {

// Some structs of an array, evenly spaced. Each field is checked in all of them at once, which keeps the loops tight.
struct RecordRun {
  const Reporter& call;
  const char* name;  // of the argument
  int64_t position;  // of the first; negative if it is in no array
  int64_t count;
  int64_t stride;  // in bytes

  // `first` is the address of the first struct of the run.
  CWRAP_SHARED void expect_valid(const StructClass& kind, const char* first) const {
    for (int i = 0; i < kind.count; i++) {
      const Field& field = kind.fields[i];
      if (!field.is_restricted()) continue;
      const int64_t size = field.is_text() ? field.shape[field.ndim - 1] : field.item_size;
      for (const char *item = first + field.offset, *end = item + field.size; item < end; item += size) {
        if (field.nested) expect_valid(*field.nested, item);
        else if (field.is_text()) expect_text(kind, field, item, size);
        else if (!field.members) expect_bools(kind, field, item);
        else if (size == 1) expect_members<int8_t>(kind, field, item);
        else if (size == 2) expect_members<int16_t>(kind, field, item);
        else if (size == 4) expect_members<int32_t>(kind, field, item);
        else expect_members<int64_t>(kind, field, item);
      }
    }
  }

 private:
  void expect_text(const StructClass& kind, const Field& field, const char* text, int64_t size) const {
    for (int64_t i = 0; i < count; i++, text += stride)
      if (text[size - 1] && !memchr(text, 0, size))
        refuse(kind, field, i,
               Text() << "has room for " << size - 1 << " bytes and a NUL, got " << size << kTextWithoutNul);
  }

  void expect_bools(const StructClass& kind, const Field& field, const char* byte) const {
    for (int64_t i = 0; i < count; i++, byte += stride)
      if (uint8_t(*byte) > 1) refuse(kind, field, i, Text() << "is a bool, got the byte " << int(uint8_t(*byte)));
  }

  // Checks an enum. The field need not have the sign of the enum's own C type, so a value is tried both ways.
  template <class Signed>
  void expect_members(const StructClass& kind, const Field& field, const char* bytes) const {
    const EnumClass& members = *field.members;
    for (int64_t i = 0; i < count; i++, bytes += stride) {
      const Signed value = load_as<Signed>(bytes);
      if (CWRAP_LIKELY(members.is_small_member(value))) continue;
      if (!members.with_bits(value) && !members.with_bits(int64_t(std::make_unsigned_t<Signed>(value))))
        refuse(kind, field, i, Text() << "is " << int64_t(value) << ", which is no member of " << members.name);
    }
  }

  [[noreturn]] CWRAP_COLD void refuse(const StructClass& kind, const Field& field, int64_t i,
                                      const Text& problem) const {
    Text where = Text() << name;
    if (position >= 0) where << " at element " << position + i;
    call.fail("ValueError", "in %s, %s.%s %s", where.c_str(), kind.name, field.name, problem.c_str());
  }
};

// Checks a whole array, a run at a time.
template <class T, int Rank>
void expect_valid_records(const Reporter& call, const char* name, const StructClass& kind, const View<T, Rank>& view) {
  constexpr int64_t kLongestRun = 256;  // so that they stay in the cache from one field to the next
  const bool is_even = view.is_dense || view.ndim == 1;
  const int64_t row = is_even ? view.size : view.length(-1);
  const int64_t stride = int64_t(sizeof(T)) * (view.is_dense ? 1 : view.stride[view.ndim - 1]);
  for (int64_t done = 0, count; done < view.size; done += count) {
    count = row - done % row < kLongestRun ? row - done % row : kLongestRun;
    RecordRun{call, name, done, count, stride}.expect_valid(
        kind, reinterpret_cast<const char*>(view.data + view.offset_of(done)));
  }
}

// For the element of a loop.
inline void expect_valid_record(const Reporter& call, const char* name, const StructClass& kind, const void* record) {
  RecordRun{call, name, -1, 1, 0}.expect_valid(kind, static_cast<const char*>(record));
}

}  // namespace cwrap
