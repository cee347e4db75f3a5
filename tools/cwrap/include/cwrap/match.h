// Choosing among overloads: the first of those that match best.
#pragma once
#include <initializer_list>

#include "config.h"

namespace CWRAP_HIDDEN cwrap {

// How well an argument suits a parameter, from worst to best.
enum class Match : uint8_t { none, out_of_range, by_value, promoted, same_kind, exact };

inline Match worst(std::initializer_list<Match> matches) {
  Match lowest = Match::exact;
  for (Match match : matches) lowest = match < lowest ? match : lowest;
  return lowest;
}

}  // namespace cwrap
