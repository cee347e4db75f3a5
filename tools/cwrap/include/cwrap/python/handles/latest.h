// `keep_alive: latest`. C may use either object until it has returned, and the earlier one if it fails.
#pragma once
#include "keeping.h"

namespace CWRAP_HIDDEN cwrap {

class Latest {
 public:
  // `role` names the function and the argument.
  Latest(Frame& frame, PyObject* owner, int index, const char* role)
      : holder_(holder_of(as_handle(owner))),
        setting_(holder_->holdings.setting(role, as_handle(owner) ? as_handle(owner)->pointer : nullptr)) {
    expect_lasting(frame, as_handle(owner), index);
    own_ = add_kept(frame, holder_, index, setting_.kept);
    started_alone_ = setting_.calls_in_progress++ == 0;
    number_ = ++setting_.calls_started;
  }
  Latest(const Latest&) = delete;

  ~Latest() {
    park_if_ended();
    if (!own_) return;
    setting_.calls_in_progress--;
    for (Held* item = own_->memory; item; item = item->next) item->was_refused();
  }

  // Unless another call overlapped this one, and may have had the last word. They then go with the next call's.
  void drop_earlier() {
    Kept* own = own_;
    own_ = nullptr;
    setting_.calls_in_progress--;
    if (!started_alone_ || number_ != setting_.calls_started) return;
    Kept* earlier = own->next;
    own->next = nullptr;
    bool answers_for_them = PyCallable_Check(own->object);  // C's calls of an earlier callback reach this one
    if (holder_->turn.is_taken() && !answers_for_them) prepend(earlier, holder_->holdings.replaced);
    else release_kept(earlier);
  }

 private:
  Handle* holder_;
  Setting& setting_;
  Kept* own_;
  bool started_alone_;
  uint64_t number_;
};

}  // namespace cwrap
