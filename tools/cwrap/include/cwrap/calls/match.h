// The one rule by which every target chooses among a function's overloads.
//
// Each argument gets a Match for each overload, which says how well it suits that parameter. An overload suits as well
// as its worst argument does, and the first of the best overloads wins. A target only describes its arguments to these
// functions, so a call chooses the same overload on CPython, JAX and PyTorch.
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
  narrowed_to_8,  // these four: an array for a narrower type. The widest is the likeliest to hold its numbers
  narrowed_to_16,
  narrowed_to_32,
  narrowed_to_64,
  like_promoted,  // these two: an array-like, such as a Series, of which an array must be made
  like_exact,
  by_value_in_16,  // these two: the items of a list, each of which is checked and may be rounded
  by_value,
  rounded_to_8,  // these three: a number that the type may not hold exactly. See Rating
  rounded_to_16,
  rounded_to_32,
  promoted,
  same_kind,
  exact,
};

inline Match narrowed_to(Element type) {
  int width = type.width();
  return Match(int(Match::narrowed_to_8) + (width > 8) + (width > 16) + (width > 32));
}

inline Match rounded_to(Element type) {
  int width = type.width() >> (type.kind() == Kind::complex);
  return Match(int(Match::rounded_to_8) + (width > 8) + (width > 16));
}

inline bool is_rounded(Match match) { return match >= Match::rounded_to_8 && match <= Match::rounded_to_32; }

// A number that a caller gives. A Python int has no dtype: it suits every integer type that holds it.
struct GivenNumber {
  Kind kind;
  DType dtype = DType::other;
};

inline bool promotes(Kind from, Kind to) { return from <= to || (is_integer(from) && is_integer(to)); }

// Rates a number for a scalar parameter of `type`.
inline Match match_number(GivenNumber given, Element type, bool is_in_range) {
  if (!promotes(given.kind, type.kind())) return Match::none;
  if (!is_in_range) return Match::out_of_range;
  if (given.dtype == type.dtype && !type.bits) return Match::exact;
  bool has_dtype = given.dtype != DType::other;
  if (is_integer(given.kind) && is_integer(type.kind())) return has_dtype ? Match::same_kind : Match::exact;
  if (type.kind() < Kind::real) return Match::promoted;
  constexpr DType widest[] = {DType::boolean, DType::int64, DType::int64, DType::float64, DType::complex128};
  if (!casts_safely({has_dtype ? given.dtype : widest[int(given.kind)]}, type)) return rounded_to(type);
  return given.kind == type.kind() && has_dtype && !is_float8(given.dtype) ? Match::same_kind : Match::promoted;
}

// Rates a number in a Python list, for an array that converts. If it loses nothing it is `promoted`, and never better.
inline Match match_item(GivenNumber given, Element type, bool is_in_range) {
  Match match = match_number(given, type, is_in_range);
  if (match < Match::rounded_to_8) return match;
  Element own{given.dtype == DType::other ? DType::int64 : given.dtype};
  if (match == Match::exact || casts_safely(own, type)) return Match::promoted;
  return match < Match::rounded_to_32 ? Match::by_value_in_16 : Match::by_value;
}

// Whether the array takes numbers that its own real or complex type cannot hold exactly.
inline bool rounds_to(ArraySpec spec) {
  const Kind kind = spec.element.kind();
  return spec.flags & Rounding && (kind == Kind::real || kind == Kind::complex);
}

// Rates an array by its dtype alone. Shapes and layouts have no say in the choice.
inline Match match_array(Element given, ArraySpec spec) {
  if (has_dtype(given, spec)) return Match::exact;
  if (!spec.casts()) return Match::none;
  // Sub-byte arrays take integers of any width, since each element is range-checked. Only the CPU can do that.
  if (spec.element.bits && spec.device != Device::cpu) return Match::none;
  if (spec.element.is_float4()) {  // likewise it takes any real numbers, each of which must be a float4 exactly
    if (casts_safely(given, spec.element)) return Match::promoted;
    return given.kind() == Kind::real ? narrowed_to(spec.element) : Match::none;
  }
  bool converts = spec.element.bits ? given.kind() <= Kind::signed_integer : casts_safely(given, spec.element);
  if (converts) return Match::promoted;
  if (rounds_to(spec) && given.kind() <= spec.element.kind())
    return narrowed_to(spec.element.dtype == DType::complex64 ? Element{DType::float32} : spec.element);
  bool narrows = is_integer(given.kind()) && is_integer(spec.element.kind()) && spec.device == Device::cpu;
  return narrows ? narrowed_to(spec.element) : Match::none;
}

// The Match of an array-like, given that of the array which NumPy would make of it.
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

inline Match worst(std::initializer_list<Match> matches) {
  Match lowest = Match::exact;
  for (Match match : matches) lowest = match < lowest ? match : lowest;
  return lowest;
}

// An overload suits as well as its worst argument. Rounding a number counts as a promotion, so that `2` beside an array
// of float32 does not get that array converted. It only breaks ties.
inline Match overall_match(Match worst_argument) {
  return is_rounded(worst_argument) ? Match::promoted : worst_argument;
}

// How one argument fares in two overloads that tie. The highest value among the arguments decides the tie, so an
// overload wins if it keeps more digits of some number, and needs no conversion that the other is spared.
enum class Comparison : uint8_t { equal, keeps_more_digits, converts_more };

inline Comparison compare_matches(Match ours, Match theirs) {
  if (ours < theirs && ours < Match::same_kind) return Comparison::converts_more;
  const bool theirs_rounds = theirs >= Match::by_value_in_16 && theirs < Match::promoted;
  return ours > theirs && theirs_rounds ? Comparison::keeps_more_digits : Comparison::equal;
}

struct Rating {
  static constexpr int kMostCompared = 30;

  Match overall = Match::none;
  uint8_t count = 0;
  Match arguments[kMostCompared] = {};  // the last stands for all further ones too

  CWRAP_SHARED bool rounds_less_than(const Rating& other) const {
    Comparison highest = Comparison::equal;
    for (int i = 0; i < count && count == other.count; i++) {
      const Comparison comparison = compare_matches(arguments[i], other.arguments[i]);
      if (comparison > highest) highest = comparison;
    }
    return highest == Comparison::keeps_more_digits;
  }
};

CWRAP_SHARED Rating rating_of(std::initializer_list<Match> arguments) {
  Rating rating;
  for (Match match : arguments) {
    if (rating.count < Rating::kMostCompared) rating.arguments[rating.count++] = match;
    else rating.arguments[rating.count - 1] = worst({rating.arguments[rating.count - 1], match});
  }
  rating.overall = overall_match(worst(arguments));
  return rating;
}

// Up to eight dtypes as one number, for the `switch` that a dispatcher tries before it rates anything.
template <class... DTypes>
constexpr uint64_t combination(DTypes... dtypes) {
  uint64_t key = 0;
  ((key = key << 8 | uint64_t(dtypes)), ...);
  return key;
}

// In such a switch, a `dtype` argument that was left out, or is None. No argument can choose `bytes`.
constexpr DType kNotChosen = DType::bytes;

// Finds the best overload, as consider() is shown each in order. Among those that suit equally well, the lowest cost
// wins, and then the one that rounds least. Only a loop over `dtypes` has a cost.
template <class Overload>
struct Choice {
  const Overload* best = nullptr;
  Match best_match = Match::none;
  int best_cost = 0;
  Rating best_rating;

  bool is_settled() const { return best_match == Match::exact; }

  void consider(const Overload* overload, const Rating& rating, int cost = 0) {
    const Match match = rating.overall;
    if (match == Match::none || match < best_match) return;
    if (match == best_match && (cost == best_cost ? !rating.rounds_less_than(best_rating) : cost > best_cost)) return;
    best_rating = rating;
    best_cost = cost;
    best = overload;
    best_match = match;
  }
};

}  // namespace cwrap
