// Decides when a long loop stops to look for Ctrl-C. That needs the GIL, so it should happen only every 50 ms or so.
// Nothing is known of how long an element takes, and even reading the clock costs more than a quick element does.
#pragma once
#include "../core/system.h"

namespace CWRAP_HIDDEN cwrap {

// Reads the clock after 1 element, then 8, 64 and so on, for as long as those are quick.
class Pace {
 public:
  static constexpr int64_t kQuick = 10, kBetweenSignals = 50;  // milliseconds

  explicit Pace(int64_t size) : size_(size), last_stop_(coarse_milliseconds()), last_signals_(last_stop_) {}

  int64_t next_stop() const { return stop_ < size_ ? stop_ : size_; }

  bool is_time_for_signals(int64_t done) {
    int64_t now = coarse_milliseconds();
    bool is_quick = now - last_stop_ < kQuick;
    if (is_quick && stride_ < 4096) stride_ *= 8;
    if (!is_quick && stride_ > 1) stride_ /= 8;
    stop_ = done + stride_ - done % stride_;
    last_stop_ = now;
    if (now - last_signals_ < kBetweenSignals) return false;
    last_signals_ = now;
    return true;
  }

 private:
  int64_t size_, last_stop_, last_signals_, stop_ = 1, stride_ = 1;
};

}  // namespace cwrap
