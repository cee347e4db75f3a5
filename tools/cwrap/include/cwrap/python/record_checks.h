// An array of structs is only bytes, so it may hold what no tuple could give: an enum that is no member, text without
// its NUL, or a bool of 255. C would index a table with the first, and read past the end of the second.
#pragma once
#include "struct_fields.h"

namespace CWRAP_HIDDEN cwrap {

// The field need not have the sign of the enum's own C type.
inline bool is_member_at(const Field& field, const char* bytes, int64_t& value) {
  const int64_t size = field.item_size;
  const uint64_t bits = size == 4   ? load_as<uint32_t>(bytes)
                        : size == 1 ? load_as<uint8_t>(bytes)
                        : size == 2 ? load_as<uint16_t>(bytes)
                                    : load_as<uint64_t>(bytes);
  const uint64_t sign = uint64_t(1) << (8 * size - 1);
  value = int64_t((bits ^ sign) - sign);
  return field.members->with_bits(value) || field.members->with_bits(int64_t(bits));
}

class RecordCheck {
 public:
  RecordCheck(const Reporter& call, const char* name) : call_(call), name_(name) {}

  // `position` counts the structs of an array, and is negative for a single one.
  CWRAP_SHARED void expect_valid(const StructClass& kind, const char* record, int64_t position) const {
    for (int i = 0; i < kind.count; i++) {
      const Field& field = kind.fields[i];
      if (!field.is_restricted()) continue;
      const int64_t step = field.is_text() ? field.shape[field.ndim - 1] : field.item_size;
      for (const char *at = record + field.offset, *end = at + field.size; at < end; at += step) {
        if (field.nested) {
          expect_valid(*field.nested, at, position);
        } else if (int64_t value; field.members) {
          if (!is_member_at(field, at, value))
            refuse(kind, field, position,
                   Text() << "is " << value << ", which is no member of " << field.members->name);
        } else if (field.is_text()) {
          if (at[step - 1] && !memchr(at, 0, step))
            refuse(kind, field, position,
                   Text() << "has room for " << step - 1 << " bytes and a NUL, got " << step << kTextWithoutNul);
        } else if (uint8_t(*at) > 1) {
          refuse(kind, field, position, Text() << "is a bool, got the byte " << int(uint8_t(*at)));
        }
      }
    }
  }

 private:
  [[noreturn]] CWRAP_COLD void refuse(const StructClass& kind, const Field& field, int64_t position,
                                      const Text& problem) const {
    Text where = Text() << name_;
    if (position >= 0) where << " at element " << position;
    call_.fail("ValueError", "in %s, %s.%s %s", where.c_str(), kind.name, field.name, problem.c_str());
  }

  const Reporter& call_;
  const char* name_;
};

template <class T, int Rank>
void expect_valid_records(const Reporter& call, const char* name, const StructClass& kind, const View<T, Rank>& view) {
  RecordCheck check(call, name);
  for (int64_t i = 0; i < view.size; i++)
    check.expect_valid(kind, reinterpret_cast<const char*>(view.data + view.offset_of(i)), i);
}

// For the element of a loop.
inline void expect_valid_record(const Reporter& call, const char* name, const StructClass& kind, const void* record) {
  RecordCheck(call, name).expect_valid(kind, static_cast<const char*>(record), -1);
}

}  // namespace cwrap
