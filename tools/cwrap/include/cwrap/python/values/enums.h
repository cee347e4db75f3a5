// Presents C constants as the members of an enum.Enum or an enum.Flag.
//
// A C enum may be an integer or a pointer, so the runtime holds each value as 64 "bits". The class is made at import,
// when the values are known. It has hash indexes, so that a call takes the same time however many members there are.
#pragma once
#include "../module.h"
// After Python.h:
#include "../../core/hash_index.h"

namespace CWRAP_HIDDEN cwrap {

template <class T>
int64_t enum_bits(T value) {
  if constexpr (std::is_pointer_v<T>) return reinterpret_cast<intptr_t>(value);
  else return static_cast<int64_t>(value);
}

template <class T>
T from_enum_bits(int64_t bits) {
  if constexpr (std::is_pointer_v<T>) return reinterpret_cast<T>(bits);
  else return static_cast<T>(bits);
}

struct Member {
  const char* name;
  int64_t bits;
  int64_t value;  // in Python: the same, or for an address, which differs between runs, a position
  PyObject* object;
};

// A member as generated code lists it for add_enum().
template <class T>
struct TypedMember {
  const char* name;
  T value;
};

// One declared enum. Each is a static variable of the module, which add_enum() fills.
struct EnumClass {
  const char* name;
  PyObject* type;
  Member* members;
  int count;
  bool is_flag;
  uint64_t mask;  // the bits of its C type
  HashIndex by_name{}, by_bits{}, by_object{};
  uint64_t small_members = 0;  // a bit for each member from 0 to 63

  const Member* begin() const { return members; }
  const Member* end() const { return members + count; }

  const Member* with_name(const char* text, size_t length) const {
    return at(by_name.find(hash_text(text, length), [&](int i) {
      return strlen(members[i].name) == length && !memcmp(members[i].name, text, length);
    }));
  }
  const Member* with_bits(int64_t bits) const {
    return at(by_bits.find(bits, [&](int i) { return members[i].bits == bits; }));
  }
  const Member* with_object(PyObject* object) const {
    return at(by_object.find(uintptr_t(object), [&](int i) { return members[i].object == object; }));
  }
  bool is_small_member(int64_t bits) const { return uint64_t(bits) < 64 && small_members >> bits & 1; }
  const Member* at(int position) const { return position < 0 ? nullptr : members + position; }
};

// Makes the Python class from `kind.members`, and builds the indexes.
CWRAP_COLD void create_enum(PyObject* module, EnumClass& kind, const char* doc) {
  Object enum_module = PyImport_ImportModule("enum"), pairs = PyList_New(0);
  for (const Member& member : kind)
    check_status(PyList_Append(
        pairs.get(),
        Object(Py_BuildValue(kind.is_flag ? "(sK)" : "(sL)", member.name, (long long)member.value)).get()));
  Object keywords = Py_BuildValue("{ss}", "module", PyModule_GetName(module));
  if (kind.is_flag)  // a result keeps bits that no member names
    check_status(PyDict_SetItemString(keywords.get(), "boundary", attribute(enum_module.get(), "KEEP").get()));
  Object type = PyObject_Call(attribute(enum_module.get(), kind.is_flag ? "Flag" : "Enum").get(),
                              Object(Py_BuildValue("(sO)", kind.name, pairs.get())).get(), keywords.get());
  if (doc) add_object(type.get(), "__doc__", PyUnicode_FromString(doc));
  for (HashIndex* index : {&kind.by_name, &kind.by_bits, &kind.by_object}) index->reserve(kind.count);
  for (int i = 0; i < kind.count; i++) {
    Member& member = kind.members[i];
    member.object = Object(PyMapping_GetItemString(type.get(), member.name)).release();
    kind.by_name.add(hash_text(member.name, strlen(member.name)), i);
    if (uint64_t(member.bits) < 64) kind.small_members |= uint64_t(1) << member.bits;
    if (!kind.with_bits(member.bits)) kind.by_bits.add(member.bits, i);
    if (!kind.with_object(member.object)) kind.by_object.add(uintptr_t(member.object), i);
  }
  kind.type = type.release();
}

template <class T>
void add_enum(PyObject* module, EnumClass& kind, const char* name, const char* doc, bool is_flag,
              std::initializer_list<TypedMember<T>> members) {
  static_assert(std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>,
                "an enum's C type is an integer, an enum or a pointer");
  if (!kind.type) {
    kind = {name, nullptr, new Member[members.size()], 0, is_flag, UINT64_MAX >> (64 - 8 * sizeof(T))};
    for (const auto& member : members) {
      int64_t bits = is_flag ? enum_bits(member.value) & kind.mask : enum_bits(member.value);
      kind.members[kind.count] = {member.name, bits, std::is_pointer_v<T> ? kind.count + 1 : bits, nullptr};
      kind.count++;
    }
    create_enum(module, kind, doc);
  }
  add_object(module, name, Object::borrow(kind.type));
}

// Finds a member by name. One whose name is a Python keyword, such as `in_`, is also found without its underscore.
inline const Member* find_member(const EnumClass& kind, const char* name, size_t length) {
  if (const Member* member = kind.with_name(name, length)) return member;
  Text longer;
  longer.add("%.*s_", int(length), name);
  return strlen(longer.c_str()) == length + 1 ? kind.with_name(longer.c_str(), length + 1) : nullptr;
}

// False if the text names no member. Flags may be joined, as in "read|write".
inline bool parse_members(const EnumClass& kind, const char* text, size_t size, int64_t& bits) {
  bits = 0;
  for (const char* end = text + size;; text++) {
    size_t length = kind.is_flag ? strcspn(text, "|") : size;
    const Member* member = find_member(kind, text, length);
    if (!member) return false;
    bits |= member->bits;
    if ((text += length) == end || *text != '|') return text == end;
  }
}

inline bool parse_members(const EnumClass& kind, PyObject* object, int64_t& bits) {
  Py_ssize_t size;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (!text) PyErr_Clear();
  return text && parse_members(kind, text, size, bits);
}

[[noreturn]] CWRAP_COLD void fail_enum(const Reporter& reporter, int index, const EnumClass& kind, const char* type,
                                       const Text& actual) {
  Text names;
  constexpr int most_shown = 40;
  for (int i = 0; i < kind.count && i < most_shown; i++) names << (i ? ", '" : "'") << kind.members[i].name << "'";
  if (kind.count > most_shown) names << " and " << kind.count - most_shown << " more";
  reporter.fail(type, "%s must be a %s or one of %s, got %s", reporter.name(index), kind.name, names.c_str(),
                actual.c_str());
}

// For a message: the member's name in quotes, or the number if no one member has this value.
template <class T>
Text member_text(const EnumClass& kind, T value) {
  const Member* member = kind.with_bits(enum_bits(value));
  return member ? Text() << "'" << member->name << "'" : Text() << enum_bits(value);
}

// Takes a member or its name. A struct's field also takes an integer.
CWRAP_SHARED int64_t read_enum_bits(const Frame& frame, int index, const EnumClass& kind) {
  PyObject* object = frame.object(index);
  if (const Member* member = kind.with_object(object)) return member->bits;
  if (type_of(object) == kind.type) return int64_t(PyLong_AsUnsignedLongLongMask(attribute(object, "value").get()));
  int64_t bits;
  if (PyUnicode_Check(object) && parse_members(kind, object, bits)) return bits;
  if (frame.signature.within && PyIndex_Check(object) &&
      !PyBool_Check(object)) {  // as a structured array holds a field
    bits = read_number(frame, frame.name(index), object, {DType::int64}).integer;
    if (kind.is_flag ? uint64_t(bits) <= kind.mask : kind.with_bits(bits) != nullptr) return bits;
    fail_enum(frame, index, kind, "ValueError", Text() << bits);
  }
  if (PyUnicode_Check(object)) fail_enum(frame, index, kind, "ValueError", python_text("%.80R", object));
  fail_enum(frame, index, kind, "TypeError", type_name(object));
}

template <class T>
T read_enum(const Frame& frame, int index, const EnumClass& kind) {
  return from_enum_bits<T>(read_enum_bits(frame, index, kind));
}

inline Match match_enum(const Frame& frame, int index, const EnumClass& kind) {
  if (!frame.given(index) || type_of(frame.object(index)) == kind.type) return Match::exact;
  if (!PyUnicode_Check(frame.object(index))) return Match::none;
  int64_t bits;
  return parse_members(kind, frame.object(index), bits) ? Match::promoted : Match::out_of_range;
}

// The `value` of the Python member for what C gave. It also sets `*object`, unless the bits are a combination of flags
// that no member names.
CWRAP_SHARED int64_t enum_value(const EnumClass& kind, int64_t bits, PyObject** object = nullptr) {
  if (kind.is_flag) bits &= kind.mask;  // enum.Flag would take a negative value for a complement
  if (const Member* member = kind.with_bits(bits)) {
    if (object) *object = member->object;
    return member->value;
  }
  if (!kind.is_flag) fail("ValueError", "C gave %lld, which is no member of %s", (long long)bits, kind.name);
  return bits;
}

inline PyObject* enum_with_value(const EnumClass& kind, long long value) {
  return PyObject_CallFunction(kind.type, kind.is_flag ? "K" : "L", value);
}

template <class T>
PyObject* enum_to_python(const EnumClass& kind, T value) {
  PyObject* member = nullptr;
  int64_t number = enum_value(kind, enum_bits(value), &member);
  return member ? Py_NewRef(member) : enum_with_value(kind, number);
}

}  // namespace cwrap
