// Converts the fields of a struct that are fixed arrays. `double state[2][3]` is a nested tuple in Python, and an array
// of `char` is text.
#pragma once
#include "structs.h"

namespace CWRAP_HIDDEN cwrap {

// Whether the C member is an array with exactly the declared lengths.
template <class Member, size_t... Lengths>
constexpr bool has_extents = !std::is_array_v<Member>;
template <class Member, size_t First, size_t... Others>
constexpr bool has_extents<Member, First, Others...> =
    std::extent_v<Member> == First && has_extents<std::remove_extent_t<Member>, Others...>;

// Whether the C member's items have the declared type. A `char` may also be declared as a byte, and then needs no NUL.
template <class Item, class Declared>
constexpr bool is_item_of =
    is_alias_of<Item, Declared> || (std::is_same_v<Item, char> && std::is_same_v<Declared, uint8_t>);

// `call` for one item of an argument. The item is slot 0, and messages give it that argument's name.
class Item : public Arguments {
 public:
  Item(const Frame& outer, int index, PyObject* item)
      : Arguments(own_, &item_, 1),
        item_(item),
        entry_{outer.name(index)},
        entries_{1, 1, &entry_, nullptr},
        own_{outer.signature.function, "", {}, nullptr, outer.signature.within, &entries_} {}

 private:
  PyObject* item_;
  Parameter entry_;
  Parameters entries_;
  Signature own_;
};

// Makes the nested tuple, with `pack` for each item; for text, `pack` is null. It reads by bytes, since a member of a
// packed struct may be misaligned.
template <class Member, class Pack>
PyObject* pack_items(const char* bytes, Pack pack) {
  using Inner = std::remove_cv_t<std::remove_extent_t<Member>>;
  if constexpr (!std::is_array_v<Member>) {
    return pack(load_as<std::remove_cv_t<Member>>(bytes));
  } else if constexpr (std::is_null_pointer_v<Pack> && !std::is_array_v<Inner>) {
    return PyUnicode_DecodeUTF8(bytes, Py_ssize_t(strnlen(bytes, sizeof(Member))), "surrogateescape");
  } else {
    Object items = PyTuple_New(std::extent_v<Member>);
    for (size_t i = 0; i < std::extent_v<Member>; i++)
      PyTuple_SetItem(items.get(), i, Object(pack_items<Inner>(bytes + i * sizeof(Inner), pack)).release());
    return items.release();
  }
}

// Fills the member from the argument `index`, with `read` for each item; for text, `read` is null.
template <class Member, class Read>
void unpack_items(Arguments& call, int index, char* bytes, Read read) {
  using Inner = std::remove_extent_t<Member>;
  constexpr Py_ssize_t count = std::extent_v<Member>;
  if constexpr (!std::is_array_v<Member>) {
    auto value = read(call);
    static_assert(sizeof value == sizeof(Member), "an array field is not declared as C has it");
    memcpy(bytes, static_cast<const void*>(&value), sizeof value);
  } else if constexpr (std::is_null_pointer_v<Read> && !std::is_array_v<Inner>) {
    const char* text = call.string(index);
    if (strlen(text) >= size_t(count))
      call.fail("ValueError", "%s has room for %zd bytes and a NUL, got %zu%s", call.name(index), count - 1,
                strlen(text), strlen(text) == size_t(count) ? kTextWithoutNul : "");
    memcpy(bytes, text, strlen(text));
  } else {
    PyObject* given = call.object(index);
    bool is_bytes = PyBytes_Check(given) || PyByteArray_Check(given) || PyMemoryView_Check(given);
    if (!is_row(given) && !(is_bytes && sizeof(Inner) == 1))
      call.fail_type(index, Text().add("a sequence of %zd", count).c_str(), given);
    if (Py_ssize_t length = PySequence_Size(given); length != count)
      call.fail("ValueError", "%s must have %zd items, got %zd", call.name(index), count, length);
    for (Py_ssize_t i = 0; i < count; i++) {
      Object object = PySequence_GetItem(given, i);
      Item item(call, index, object.get());
      unpack_items<Inner>(item, 0, bytes + i * sizeof(Inner), read);
    }
  }
}

}  // namespace cwrap
