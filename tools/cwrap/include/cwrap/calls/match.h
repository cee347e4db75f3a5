// The one rule by which every target chooses among overloads. Each only describes its arguments to it.
#pragma once
#include <initializer_list>

#include "../arrays/accept.h"
#include "../numbers/cast.h"

namespace CWRAP_HIDDEN cwrap {

// How well an argument suits a parameter, from worst to best.
enum class Match : uint8_t {
  none,
  other_device,
  out_of_range,
  narrowed_to_8,  // each value is checked when it is read; the widest type is the likeliest to hold them
  narrowed_to_16,
  narrowed_to_32,
  narrowed_to_64,
  like_promoted,  // these two: it is only like an array
  like_exact,
  by_value,
  promoted,
  same_kind,
  exact,
};

inline Match narrowed_to(Element type) {
  int width = type.width();
  return Match(int(Match::narrowed_to_8) + (width > 8) + (width > 16) + (width > 32));
}

// A number that a caller gives. A Python int has no dtype: it suits every integer type that holds it.
struct GivenNumber {
  Kind kind;
  DType dtype = DType::other;
};

inline bool promotes(Kind from, Kind to) { return from <= to || (is_integer(from) && is_integer(to)); }

inline Match match_number(GivenNumber given, Element type, bool is_in_range) {
  if (!promotes(given.kind, type.kind())) return Match::none;
  if (!is_in_range) return Match::out_of_range;
  if (given.dtype == type.dtype && !type.bits) return Match::exact;
  bool has_dtype = given.dtype != DType::other;
  if (is_integer(given.kind) && is_integer(type.kind())) return has_dtype ? Match::same_kind : Match::exact;
  bool widens = given.kind == type.kind() && has_dtype && !is_float8(given.dtype) && casts_safely({given.dtype}, type);
  return widens ? Match::same_kind : Match::promoted;
}

// An item of a list, for an array that converts. It is `promoted` at best, where it loses nothing.
inline Match match_item(GivenNumber given, Element type, bool is_in_range) {
  Match match = match_number(given, type, is_in_range);
  if (match < Match::promoted) return match;
  Element own{given.dtype == DType::other ? DType::int64 : given.dtype};
  return match == Match::exact || casts_safely(own, type) ? Match::promoted : Match::by_value;
}

inline Match match_array(Element given, ArraySpec spec) {
  if (has_dtype(given, spec)) return Match::exact;
  if (!(spec.flags & (Convert | Copy))) return Match::none;
  // Sub-byte arrays take integers of any width, since each element is range-checked. Only the CPU can do that.
  if (spec.element.bits && spec.device != Device::cpu) return Match::none;
  bool converts = spec.element.bits ? given.kind() <= Kind::signed_integer : casts_safely(given, spec.element);
  if (converts) return Match::promoted;
  bool narrows = is_integer(given.kind()) && is_integer(spec.element.kind()) && spec.device == Device::cpu;
  return narrows ? narrowed_to(spec.element) : Match::none;
}

// For what is only like an array, from the match of the array that NumPy makes of it.
inline Match as_array_like(Match match) {
  return match == Match::exact ? Match::like_exact : match == Match::promoted ? Match::like_promoted : match;
}

// Python's own numbers of a kind, in place of an array. They count as NumPy's default dtype, and may become any
// type of their kind. Their values have no say.
inline Match match_numbers(Kind kind, Element type) {
  constexpr DType defaults[] = {DType::boolean, DType::int64, DType::int64, DType::float64, DType::complex128};
  if (kind == Kind::other || !promotes(kind, type.kind())) return Match::none;
  Match match = match_array({defaults[int(kind)]}, {type, 0, C_order, Convert});
  return match == Match::none || type.bits ? narrowed_to(type) : match;
}

// An overload that only the device rules out is still chosen if there is no other, since its error says why.
inline Match match_array(Element given, Device device, ArraySpec spec) {
  Match match = match_array(given, spec);
  return match == Match::none || device == spec.device ? match : Match::other_device;
}

// An overload suits as well as its worst argument.
inline Match worst(std::initializer_list<Match> matches) {
  Match lowest = Match::exact;
  for (Match match : matches) lowest = match < lowest ? match : lowest;
  return lowest;
}

using Rating = Match;
inline Rating rating_of(std::initializer_list<Match> arguments) { return worst(arguments); }

// The first of the overloads that suit best. Among those, a loop over `dtypes` has a cost, and the lowest wins.
template <class Overload>
struct Choice {
  const Overload* best = nullptr;
  Match best_match = Match::none;
  int best_cost = 0;

  bool is_settled() const { return best_match == Match::exact; }

  void consider(const Overload* overload, Match match, int cost = 0) {
    if (match < best_match || (match == best_match && cost >= best_cost)) return;
    best_cost = cost;
    best = overload;
    best_match = match;
  }
};

}  // namespace cwrap
