// `keep_alive: latest`, for a setter whose argument replaces the one that C stored before.
//
// C may use either object until the setter has returned, and it still has the earlier one if the setter fails. So the
// wrapper holds the new one first, and lets the earlier ones go only after success:
//
//   cwrap::Latest latest_f(call, self, 0, "Bell.listen(f)");
//   bell_listen(arg_self, arg_f);
//   latest_f.drop_earlier();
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

  // Without drop_earlier(), the call has failed. Both objects then stay, since either may be the one that C has.
  ~Latest() {
    park_if_ended();
    if (!own_) return;
    setting_.calls_in_progress--;
    for (Held* item = own_->memory; item; item = item->next) item->was_refused();
  }

  // Lets go of what earlier calls stored. If another call overlapped this one, either may have been C's last.
  // Everything then stays until the next call.
  void drop_earlier() {
    Kept* own = own_;
    own_ = nullptr;
    setting_.calls_in_progress--;
    if (!started_alone_ || number_ != setting_.calls_started) return;
    Kept* earlier = own->next;
    own->next = nullptr;
    bool is_callback = PyCallable_Check(own->object);  // a late call of an earlier callback reaches this one
    if (holder_->turn.is_taken() && !is_callback) prepend(earlier, holder_->holdings.replaced);
    else release_kept(earlier);
  }

 private:
  Handle* holder_;
  Setting& setting_;
  Kept* own_;
  bool started_alone_;  // no other call of this setter was in progress
  uint64_t number_;     // if `calls_started` has moved on from this, another has started since
};

}  // namespace cwrap
