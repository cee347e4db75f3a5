// Finds a stored callback by the number that C has for it, its ticket. All of it is guarded by the GIL.
//
// Many callbacks may share a ticket: under `keep_alive: latest`, each failed call leaves one behind. They form a ring,
// and only the first of a ring is in the hash table, so that no operation depends on how many there are.
#pragma once
#include "../../core/config.h"

namespace CWRAP_HIDDEN cwrap {

// Hashes `more` into `seed`, with the finaliser of SplitMix64.
inline uintptr_t mix_hash(uintptr_t seed, uintptr_t more) {
  uint64_t bits = (seed ^ more) + 0x9E3779B97F4A7C15u;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
  return bits ^ bits >> 31;
}

// The base class of an `Entry` of the table. The key is a site and a ticket, and the table itself is in the static
// members.
template <class Entry, class Site>
class TicketTableEntry {
 protected:
  // The first of those with this ticket, or null.
  CWRAP_SHARED_TEMPLATE static Entry* find(const Site& site, uintptr_t ticket) {
    return bucket_count_ ? static_cast<Entry*>(link_to(site, ticket)) : nullptr;
  }

  // Enters the table, ahead of any others with this ticket.
  void add_first(Site& site, uintptr_t ticket) {
    if (count_ == bucket_count_) grow();
    site_ = &site;
    ticket_ = ticket;
    count_++;
    TicketTableEntry*& first = link_to(site, ticket);
    next_in_bucket_ = first ? first->next_in_bucket_ : nullptr;
    if (first) join_ring_before(first);
    first = this;
  }

  // Goes behind the others with this ticket.
  void move_last() {
    if (after_ == this) return;
    leave_ring();
    join_ring_before(link_to(*site_, ticket_));
  }

  // Leaves the table. It returns true if no other entry has this ticket.
  bool remove() {
    const bool was_alone = after_ == this;
    leave_ring();
    count_--;
    site_ = nullptr;
    return was_alone;
  }

  Entry* next_with_ticket() const { return static_cast<Entry*>(after_); }

  Site* site_ = nullptr;  // null unless it is in the table
  uintptr_t ticket_ = 0;

 private:
  static TicketTableEntry*& bucket(uintptr_t ticket) { return buckets_[mix_hash(0, ticket) & (bucket_count_ - 1)]; }

  // What points to the first with this ticket; without one, the end of its bucket.
  static TicketTableEntry*& link_to(const Site& site, uintptr_t ticket) {
    TicketTableEntry** link = &bucket(ticket);
    while (*link && ((*link)->site_ != &site || (*link)->ticket_ != ticket)) link = &(*link)->next_in_bucket_;
    return *link;
  }

  void join_ring_before(TicketTableEntry* other) {
    before_ = other->before_;
    after_ = other;
    before_->after_ = after_->before_ = this;
  }

  void leave_ring() {
    if (TicketTableEntry*& first = link_to(*site_, ticket_); first == this) {
      after_->next_in_bucket_ = next_in_bucket_;
      first = after_ == this ? next_in_bucket_ : after_;
    }
    before_->after_ = after_;
    after_->before_ = before_;
    before_ = after_ = this;
  }

  CWRAP_COLD_TEMPLATE static void grow() {
    TicketTableEntry** old = buckets_;
    const size_t old_count = bucket_count_, count = old_count ? 2 * old_count : 64;
    buckets_ = new TicketTableEntry*[count]();
    bucket_count_ = count;
    for (size_t i = 0; i < old_count; i++) {
      while (TicketTableEntry* entry = old[i]) {
        old[i] = entry->next_in_bucket_;
        entry->next_in_bucket_ = bucket(entry->ticket_);
        bucket(entry->ticket_) = entry;
      }
    }
    delete[] old;
  }

  static inline TicketTableEntry** buckets_;
  static inline size_t bucket_count_, count_;

  TicketTableEntry* next_in_bucket_ = nullptr;  // only in the first of a ring
  TicketTableEntry *before_ = this, *after_ = this;
};

}  // namespace cwrap
