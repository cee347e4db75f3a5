// `list`: C gets a table of numbers, text, handles or pointers to arrays, which lasts as long as the call.
//
// An item is read by the same code that would read a single such argument, which the wrapper passes as a lambda:
//
//   auto view_size = cwrap::read_list<int>(call, 0, [&] { return call.scalar<int>(0); });
//
// Each target supplies items_in(), which puts one item at a time into the list's slot.
#pragma once
#include "match.h"
#include "scope.h"

namespace CWRAP_HIDDEN cwrap {

// A list of values. `data` is the table that C gets. A zero follows its last item, as in `argv`.
template <class T>
struct List : View<T, 1> {
  T& item(int64_t i) const { return this->data[i]; }
};

// A list of arrays. `data` is the table of their addresses, and `views` has their shapes.
template <class T, int Rank>
struct ArrayList : View<typename Traits<T>::Stored*, 1> {
  View<T, Rank>* views;

  View<T, Rank>& item(int64_t i) const { return views[i]; }
};

// Zeroed memory for `count` items and one more, which the call holds.
template <class T>
T* allocate_items(Scope& call, int index, int64_t count) {
  int64_t bytes = call.extent("a list", (Checked(count) + 1) * sizeof(T));
  return reinterpret_cast<T*>(call.hold<HeldMemory>(index).allocate(call, bytes, true, alignof(T)));
}

// Throws `error` again with the item's position. "g has shape" becomes "g[2] has shape", and a message that does not
// start with the list's name gets "(at g[2])".
[[noreturn]] CWRAP_COLD void fail_at_item(const Error& error, const char* function, const char* name, int64_t item) {
  const char* text = error.message.c_str();
  const size_t length = strlen(name), start = strlen(function) + strlen("(): ");
  Text message;
  if (strlen(text) > start + length && !strncmp(text + start, name, length) && text[start + length] == ' ' &&
      strncmp(text + start, "a row ", 6) && strncmp(text + start, "a dimension ", 12)) {
    message.add("%.*s[%lld]%s", int(start + length), text, static_cast<long long>(item), text + start + length);
  } else {
    message.add("%s (at %s[%lld])", text, name, static_cast<long long>(item));
  }
  fail(error.type, message, error.error_number);
}

// Calls `visit(i)` for each position in the list `name`. An error from that is made to name the item.
template <class Visit>
void for_positions(const Reporter& call, const char* name, int64_t count, Visit visit) {
  int64_t i = 0;
  try {
    for (; i < count; i++) visit(i);
  } catch (const Error& error) {
    fail_at_item(error, call.signature.function, name, i);
  }
}

template <class Item>
struct ListOf {
  using Type = List<Item>;
};
template <class T, int Rank>
struct ListOf<View<T, Rank>> {
  using Type = ArrayList<T, Rank>;
};

// Reads the list in the slot `index`. `read()` gives the value or the view of whatever is in that slot.
template <class Item, bool IsNullable = false, class Call, class Read>
auto read_list(Call& call, int index, Read read) {
  typename ListOf<Item>::Type list;
  constexpr bool has_arrays = !std::is_same_v<decltype(list), List<Item>>;
  if (IsNullable && call.is_none(index)) {
    list.set_none(index);
    if constexpr (has_arrays) list.views = nullptr;
    return list;
  }
  auto items = items_in(call, index);
  const int64_t count = items.count();
  list.set_dense(index, allocate_items<std::remove_pointer_t<decltype(list.data)>>(call, index, count), {&count, 1},
                 false);
  if constexpr (has_arrays) list.views = allocate_items<Item>(call, index, count);
  for_positions(call, call.name(index), count, [&](int64_t i) {
    items.turn_to(i);
    list.item(i) = read();
    if constexpr (has_arrays) list.data[i] = list.item(i).data;
  });
  return list;
}

// A list suits as well as its worst item. `match()` rates the argument `index`.
template <class Call, class Rate>
Match match_items(Call& call, int index, Rate match) {
  if (!call.given(index)) return Match::exact;
  if (!has_items(call, index)) return Match::none;
  auto items = items_in(call, index);
  Match lowest = Match::exact;
  for (int64_t i = 0; i < items.count() && lowest != Match::none; i++) {
    items.turn_to(i);
    lowest = worst({lowest, match()});
  }
  return lowest;
}

[[noreturn]] CWRAP_COLD void fail_item_count(const Reporter& call, const char* name, int64_t actual,
                                             const char* declared, int64_t expected) {
  Text wanted;
  if (*declared && declared[strspn(declared, "0123456789")]) wanted << declared << "=";
  call.fail("ValueError", "%s has %lld item%s, expected %s%lld", name, static_cast<long long>(actual),
            actual == 1 ? "" : "s", wanted.c_str(), static_cast<long long>(expected));
}

// Checks the number of items. `or_more` is for the check after a hook that may have changed the count.
template <class L>
void expect_items(const Checks& call, const char* name, const L& list, const char* declared, Checked count,
                  bool or_more = false) {
  int64_t expected = call.extent(name, count);
  if (or_more ? list.size < expected : list.size != expected)
    fail_item_count(call, name, list.size, declared, expected);
}

// Calls `visit` with the item of `first`, and with that of each other list, for each position.
template <class Visit, class First, class... Others>
void for_items(const Checks& call, const char* name, Visit visit, const First& first, const Others&... others) {
  (expect_items(call, name, first, "", others.size), ...);
  for_positions(call, name, first.size, [&](int64_t i) { visit(first.item(i), others.item(i)...); });
}

// A list that Python does not pass. At each position, `make` computes its item from those of the other lists.
template <class T, class Make, class... Lists>
List<T> make_list(Scope& call, const char* name, Checked length, Make make, const Lists&... lists) {
  const int64_t count = call.extent(name, length);
  (expect_items(call, call.name(lists.parameter), lists, "", count), ...);
  List<T> list;
  list.set_dense(self, allocate_items<T>(call, self, count), {&count, 1}, false);
  for_positions(call, name, count, [&](int64_t i) { list.data[i] = make(lists.item(i)...); });
  return list;
}

// `size[i]` in a dimension.
template <class T>
T item_of(const Reporter& call, const List<T>& list, const char* name, Checked position) {
  if (position.fault || position.value < 0 || position.value >= list.size)
    call.fail("IndexError", "%s has no item %lld", name, static_cast<long long>(position.value));
  return list.data[position.value];
}

// For `cast_const`.
template <class T>
CWRAP_INLINE T** without_const(const T** table) {
  return const_cast<T**>(table);
}

// Its constructor refuses any array or item that is written and overlaps another.
class Disjoint {
 public:
  template <class... Arguments>
  Disjoint(Scope& call, const Arguments&... arguments)
      : regions_(allocate_items<Region>(call, self, (0 + ... + count_of(arguments)))) {
    (add(arguments), ...);
    if (auto [written, other] = find_overlap(regions_, count_); written)
      call.fail("ValueError", "%s is written to, so it must not overlap %s", name_of(call, *written).c_str(),
                name_of(call, *other).c_str());
  }

 private:
  template <class T, int Rank>
  static int64_t count_of(const ArrayList<T, Rank>& list) {
    return list.size;
  }
  template <class T, int Rank>
  static int64_t count_of(const View<T, Rank>&) {
    return 1;
  }

  template <class T, int Rank>
  void add(const ArrayList<T, Rank>& list) {
    for (int64_t i = 0; i < list.size; i++) {
      add(list.item(i));
      regions_[count_ - 1].item = i;
    }
  }
  template <class T, int Rank>
  void add(const View<T, Rank>& view) {
    regions_[count_++] = region_of(view);
  }

  CWRAP_COLD static Text name_of(const Reporter& call, const Region& region) {
    Text name = Text() << call.name(region.parameter);
    return region.item < 0 ? name : name << "[" << region.item << "]";
  }

  Region* regions_;
  size_t count_ = 0;
};

template <class... Arguments>
void expect_disjoint(Scope& call, const Arguments&... arguments) {
  [[maybe_unused]] Disjoint checked(call, arguments...);
}

template <class T, int Rank, class U, int OtherRank>
bool overlap(const View<T, Rank>& view, const ArrayList<U, OtherRank>& list) {
  for (int64_t i = 0; i < list.size; i++)
    if (overlap(view, list.item(i))) return true;
  return false;
}

}  // namespace cwrap
