// A `list` of arrays with `as`: C gets a table with the descriptor of each.
#pragma once
#include <vector>

#include "lists.h"
#include "members.h"

namespace CWRAP_HIDDEN cwrap {

template <class Descriptor>
class DescriptorTable {
 public:
  // Converts to the table of the descriptors' addresses, or to the descriptors in a row, whichever C takes.
  struct Addresses {
    const DescriptorTable& table;

    template <class T, class Item = typename members::WithoutConst<std::remove_const_t<T>>::Type,
              class = std::enable_if_t<std::is_same_v<Item, Descriptor*> ||
                                       std::is_same_v<std::remove_const_t<T>, Descriptor>>>
    operator T*() const {
      if constexpr (std::is_same_v<std::remove_const_t<T>, Descriptor>) return table.items();
      else return table.is_none_ ? nullptr : const_cast<T*>(table.addresses_.data());
    }
  };

  DescriptorTable(const DescriptorTable&) = delete;
  Descriptor* items() const { return is_none_ ? nullptr : const_cast<Descriptor*>(items_.data()); }
  Addresses addresses() const { return {*this}; }

 protected:
  // The room is reserved, so that a descriptor never moves, and storing one cannot fail.
  DescriptorTable(int64_t count, bool is_none) : is_none_(is_none) {
    items_.reserve(size_t(count) + 1);
    addresses_.reserve(size_t(count) + 1);
  }

  void add(Descriptor made) { addresses_.push_back(&items_.emplace_back(static_cast<Descriptor&&>(made))); }

  // A zero follows the last item, as in any list.
  void end() {
    if constexpr (std::is_default_constructible_v<Descriptor>) items_.emplace_back();
    addresses_.push_back(nullptr);
  }

  std::vector<Descriptor> items_;
  std::vector<Descriptor*> addresses_;
  bool is_none_;
};

// It frees the descriptors that it has made, also when making a later one fails.
template <class Descriptor, class Free>
class OwnedDescriptors : public DescriptorTable<Descriptor> {
 public:
  template <class List, class Make>
  OwnedDescriptors(const Checks& call, const List& list, Make make, Free free) : OwnedDescriptors(list, free) {
    for_items(call, call.name(list.parameter), [&](auto& view) { this->add(make(view)); }, list);
    this->end();
  }

  ~OwnedDescriptors() {
    for (Descriptor* made : this->addresses_)
      if (made) Finally([&] { free_(*made); });
  }

 private:
  // Once this constructor has finished, the destructor runs even if the other one throws.
  template <class List>
  OwnedDescriptors(const List& list, Free free) : DescriptorTable<Descriptor>(list.size, !list.data), free_(free) {}

  Free free_;
};

struct NothingToFree {
  template <class Descriptor>
  void operator()(Descriptor&) const {}
};

// `make(view)` gives the descriptor of one array, and `free(descriptor)` frees it.
template <class List, class Make, class Free = NothingToFree>
auto new_descriptors(const Checks& call, const List& list, Make make, Free free = {}) {
  return OwnedDescriptors<decltype(make(list.item(0))), Free>(call, list, make, free);
}

}  // namespace cwrap
