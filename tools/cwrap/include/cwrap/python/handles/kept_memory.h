// Records where an array or a text with `keep_alive` lies, and whether C may write to it. A later call may return a
// view into that memory, which must not let Python change a `bytes`, say. See views.h.
#pragma once
#include "../../arrays/overlap.h"
#include "../frame.h"

namespace CWRAP_HIDDEN cwrap {

// Like all that a call holds for an argument, it goes to the argument's holder.
struct KeptMemory : Held {
  static inline char tag;  // its address is the `memory` of each, which tells them from other items
  uintptr_t start, bytes;
  bool is_read_only;

  static const KeptMemory* in(const Held& item) {
    return item.memory == &tag ? static_cast<const KeptMemory*>(&item) : nullptr;
  }
};

// Whether a chain has more than such records. With `index`, only the items of that slot count.
inline bool needs_keeping(const Held* held, const int* index = nullptr) {
  for (const Held* item = held; item; item = item->next)
    if ((!index || item->parameter == *index) && !KeptMemory::in(*item)) return true;
  return false;
}

CWRAP_SHARED void note_kept(Frame& frame, int index, uintptr_t start, uintptr_t bytes, bool is_read_only) {
  KeptMemory& note = frame.hold<KeptMemory>(index);
  note.memory = &KeptMemory::tag;
  note.start = start;
  note.bytes = bytes;
  note.is_read_only = is_read_only;
}

// Once a holder has taken `memory`, this leaves the call its records again, for another result that holds the argument.
inline void note_again(Frame& frame, const Held* memory) {
  for (const Held* item = memory; item; item = item->next)
    if (const KeptMemory* note = KeptMemory::in(*item))
      note_kept(frame, note->parameter, note->start, note->bytes, note->is_read_only);
}

template <class V>
void note_kept_array(Frame& frame, int index, const V& view) {
  constexpr bool is_const = std::is_const_v<std::remove_pointer_t<decltype(view.data)>>;
  if (view.data && view.size) note_kept(frame, index, lowest_address(view), byte_span(view), is_const);
}

inline void note_kept_text(Frame& frame, int index, const char* text) {
  if (text) note_kept(frame, index, uintptr_t(text), strlen(text) + 1, /* read-only */ true);
}

}  // namespace cwrap
