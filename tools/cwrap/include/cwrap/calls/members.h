// Fills the members of a struct that C takes, for `fields`, for a struct with parts and for a descriptor:
//
//   Params arg_p{};
//   CWRAP_SET_NUMBER(arg_p.stride, "stride", arg_stride);
//   CWRAP_SET_MEMBER(arg_p.out, "y", arg_y);
//
// A plain assignment would cut a number short in silence. These raise instead, and name the argument. They need no
// Python, and nvcc compiles them too.
#pragma once
#include "../arrays/view.h"
#include "adapting.h"
#include "prototype.h"

// The type of a member, without `restrict`, which hides a pointer from the type traits.
#define CWRAP_TYPE_OF(member) decltype(::cwrap::members::by_value(member))

#define CWRAP_EXPECT_NO_ARRAY(member)                                                                             \
  static_assert(!std::is_array_v<decltype(member)>,                                                               \
                "this member is an array, and only a list or a const, contiguous array on the CPU can be copied " \
                "into one")

// For a member such as `shape[2]`. Past the end of `shape`, it would overwrite the next member.
#define CWRAP_EXPECT_ITEM(array, index)                                                     \
  static_assert(std::is_class_v<decltype(array)> || index < std::extent_v<decltype(array)>, \
                "this member is no array with an item " #index)

// Sets a member to a value of any type. It only ever assigns and reads, so the member may be packed or a bit-field.
#define CWRAP_SET_MEMBER(member, name, ...)                                                               \
  do {                                                                                                    \
    CWRAP_EXPECT_NO_ARRAY(member);                                                                        \
    const auto cwrap_value = ::cwrap::members::converted<CWRAP_TYPE_OF(member)>(call, name, __VA_ARGS__); \
    member = cwrap_value;                                                                                 \
    ::cwrap::members::expect_kept<CWRAP_TYPE_OF(member)>(call, name, member, cwrap_value);                \
  } while (0)

// The same for a variable with a declared number type. If the member's differs, the build warns, as for an argument.
#define CWRAP_SET_NUMBER(member, name, variable)                                                                \
  do {                                                                                                          \
    CWRAP_SET_MEMBER(member, name, variable);                                                                   \
    constexpr uint32_t cwrap_place =                                                                            \
        ::cwrap::prototypes::wrapper_in(CWRAP_FUNCTION_NAME) ^ ::cwrap::hash_text(#member, sizeof #member - 1); \
    ::cwrap::members::note_difference<cwrap_place, std::decay_t<decltype(variable)>, CWRAP_TYPE_OF(member)>();  \
  } while (0)

// Gives a member `count` items. A pointer is set to their address, and an array gets a copy of them. For an array with
// rows, `count` is its view.
#define CWRAP_SET_ITEMS(member, name, items, count)                                                    \
  ::cwrap::members::set_items<                                                                         \
      std::conditional_t<std::is_array_v<decltype(member)>, decltype(member), CWRAP_TYPE_OF(member)>>( \
      call, name, (char*)&(member), items, count)

// The same for items that a copy would not serve, since C writes to them, or they have gaps or lie on a GPU.
#define CWRAP_POINT_TO_ITEMS(member, name, items, count) \
  CWRAP_EXPECT_NO_ARRAY(member);                         \
  CWRAP_SET_ITEMS(member, name, items, count)

// The same in a struct that goes to a GPU, which could not follow a pointer to the items.
#define CWRAP_COPY_ITEMS(member, name, items, count)                                                         \
  static_assert(std::is_array_v<decltype(member)>,                                                           \
                "a kernel cannot reach " name ", which is in the host's memory: make this member an array"); \
  CWRAP_SET_ITEMS(member, name, items, count)

namespace CWRAP_HIDDEN cwrap {
namespace members {

template <class T>
T by_value(T);

// One struct often serves for what C reads and for what it writes, so its pointers are seldom const. The declaration's
// `const` is therefore trusted, and dropped.
template <class T>
struct WithoutConst {
  using Type = std::remove_const_t<T>;
};
template <class T>
struct WithoutConst<T*> {
  using Type = typename WithoutConst<std::remove_const_t<T>>::Type*;
};

// Whether To points to rows of From's elements, as `double (*)[3]` does.
template <class From, class To>
constexpr bool is_row_pointer = false;
template <class T, class Row>
constexpr bool is_row_pointer<T*, Row*> =
    std::is_array_v<Row> && std::is_same_v<std::remove_const_t<T>, std::remove_const_t<std::remove_all_extents_t<Row>>>;

template <class Member, class Value>
CWRAP_INLINE Member converted(const Checks& call, const char* name, Value value) {
  [[maybe_unused]] auto name_as_text = [=] { return Text() << name; };
  if constexpr (std::is_same_v<Value, Checked>) {
    return converted<Member>(call, name, call.narrow<int64_t>(value, name));
  } else if constexpr (!std::is_pointer_v<Value> || std::is_convertible_v<Value, Member>) {
    return adapted<Member>(call, name_as_text, value);
  } else if constexpr (std::is_function_v<std::remove_pointer_t<Value>>) {
    return respell_function(value);
  } else {
    return adapted<Member>(call, name_as_text, const_cast<typename WithoutConst<Value>::Type>(value));
  }
}

// A bit-field has the type of a whole integer, and shows itself only by losing the value.
template <class Member>
CWRAP_INLINE void expect_kept(const Reporter& call, const char* name, Member kept, const Member& given) {
  if constexpr (std::is_integral_v<Member> || std::is_enum_v<Member>) {
    if (CWRAP_UNLIKELY(kept != given))
      call.fail("OverflowError", "%s must fit its bit-field, got %lld", name, static_cast<long long>(given));
  }
}

template <uint32_t Place, class Declared, class Member>
CWRAP_INLINE void note_difference() {
  using prototypes::Prototype;
  if constexpr (prototypes::differ<Prototype<void, Declared>, Prototype<void, Member>>)
    prototypes::leave_note<Place, Prototype<void, Declared>, Prototype<void, Member>>();
}

// For the lengths or the strides of a view. A pointer to them may be to another integer type of the same size.
struct PerAxis {
  const int64_t* numbers;
};

// Stands for the count of a text, which is copied with its NUL.
inline constexpr struct UpToNul {
} up_to_nul;

template <class Member, class T>
CWRAP_INLINE void set_items(const Checks& call, const char* name, char* member, T* items, int64_t count) {
  if constexpr (!std::is_array_v<Member>) {
    const Member pointer = converted<Member>(call, name, items);
    memcpy(member, &pointer, sizeof pointer);
  } else if constexpr (std::extent_v<Member> == 0) {
    static_assert(std::extent_v<Member> > 0, "this member is a flexible array, for which the struct has no room");
  } else {
    using Item = std::remove_all_extents_t<Member>;
    constexpr int64_t room = sizeof(Member) / sizeof(Item);
    // With several dimensions, fewer items would not land in their rows.
    if (CWRAP_UNLIKELY(count > room || (std::rank_v<Member> > 1 && items && count != room)))
      call.fail("ValueError", "%s has %lld items, but its member holds %lld", name, static_cast<long long>(count),
                static_cast<long long>(room));
    for (int64_t i = 0; i < count; i++) {
      if constexpr (std::is_void_v<T> || (is_byte<std::remove_const_t<T>> && std::is_same_v<Item, char>)) {
        static_assert(sizeof(Item) == 1, "bytes go only into an array of bytes");
        member[i] = static_cast<const char*>(static_cast<const void*>(items))[i];
      } else {
        const Item item = converted<Item>(call, name, items[i]);
        memcpy(member + i * sizeof item, &item, sizeof item);
      }
    }
  }
}

// Whether an array's innermost axes in memory make up one Row, such as `double[3]`, and the rows have no gaps. `axis`
// is the one that counts the rows, and `inwards` is 1 or -1.
template <class Row, class V>
bool has_rows(const V& view, int axis, int inwards) {
  constexpr int64_t items = sizeof(Row) / sizeof(std::remove_all_extents_t<Row>);
  if (view.shape[axis] > 1 && view.stride[axis] != items) return false;
  if constexpr (!std::is_array_v<Row>) return true;
  else
    return view.shape[axis + inwards] == int64_t(std::extent_v<Row>) &&
           has_rows<std::remove_extent_t<Row>>(view, axis + inwards, inwards);
}

template <class Member, class T, class Element, int Rank>
CWRAP_INLINE void set_items(const Checks& call, const char* name, char* member, T* items,
                            const View<Element, Rank>& view) {
  using Row = std::conditional_t<std::is_array_v<Member>, std::remove_extent_t<Member>, std::remove_pointer_t<Member>>;
  if constexpr (std::is_array_v<Member> ? std::is_array_v<Row> : is_row_pointer<T*, Member>) {
    constexpr int rank = std::rank_v<Row>;
    const int axis = view.is_fortran ? rank : view.ndim - 1 - rank;
    if (CWRAP_UNLIKELY(view.size && (view.ndim <= rank || !has_rows<Row>(view, axis, view.is_fortran ? -1 : 1))))
      call.fail("ValueError", "%s must lie in memory as its member does, in rows of %zu", name, std::extent_v<Row>);
  }
  if constexpr (std::is_pointer_v<Member> && is_row_pointer<T*, Member>) memcpy(member, &items, sizeof items);
  else set_items<Member>(call, name, member, items, view.size);
}

template <class Member>
CWRAP_INLINE void set_items(const Checks& call, const char* name, char* member, const char* text, UpToNul) {
  int64_t count = 0;
  if constexpr (std::is_array_v<Member>) {
    count = text ? int64_t(strlen(text)) + 1 : 0;
    if (count > int64_t(sizeof(Member)))
      call.fail("ValueError", "%s must have at most %zu bytes, got %zu", name, sizeof(Member) - 1, strlen(text));
  }
  set_items<Member>(call, name, member, text, count);
}

template <class Member>
CWRAP_INLINE void set_items(const Checks& call, const char* name, char* member, PerAxis axes, int64_t count) {
  if constexpr (std::is_array_v<Member>) {
    if (CWRAP_UNLIKELY(count > int64_t(std::extent_v<Member>)))
      call.fail("ValueError", "%s has %lld axes, but its member holds %zu", name, static_cast<long long>(count),
                std::extent_v<Member>);
    set_items<Member>(call, name, member, axes.numbers, count);
  } else {
    using Item = std::remove_const_t<std::remove_pointer_t<Member>>;
    static_assert(std::is_integral_v<Item> && sizeof(Item) == 8, "this member must be an array, or point to 64 bits");
    for (int64_t i = 0; i < count; i++) (void)converted<Item>(call, name, axes.numbers[i]);  // a stride may be negative
    CWRAP_FORGET_MEMORY(axes.numbers);  // C may read them as another type
    memcpy(member, &axes.numbers, sizeof axes.numbers);
  }
}

}  // namespace members

// The descriptor that `make()` gives for an array. A pointer is null for None, and for nothing else.
template <class V, class Make>
CWRAP_INLINE auto new_descriptor(const Reporter& call, const V& view, Make make) {
  using Descriptor = decltype(make());
  if constexpr (std::is_pointer_v<Descriptor>) {
    if (!view.data) return Descriptor();
    Descriptor made = make();
    if (CWRAP_UNLIKELY(!made))
      call.fail("RuntimeError", "%s got a null pointer as its descriptor", call.name(view.parameter));
    return made;
  } else {
    return make();
  }
}

// Whether there is anything to free.
template <class Descriptor>
CWRAP_INLINE bool was_made([[maybe_unused]] const Descriptor& descriptor) {
  if constexpr (std::is_pointer_v<Descriptor>) return descriptor != nullptr;
  else return true;
}

}  // namespace cwrap
