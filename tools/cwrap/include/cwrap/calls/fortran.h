// Calls as gfortran, flang and ifx make them on Unix: everything goes by address, and text appends its length.
#pragma once
#include <string.h>

#include <utility>

#include "../numbers/dtype.h"

namespace CWRAP_HIDDEN cwrap {
namespace fortran {

// Characters that need not end in a NUL.
struct Characters {
  const char* data;
  size_t length;
};

inline Characters characters(const char* data, int64_t length) { return {data, size_t(length)}; }

template <class T>
constexpr bool is_text = std::is_same_v<T, char> || std::is_same_v<T, const char*> || std::is_same_v<T, Characters>;

// A LOGICAL has four bytes.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, int32_t, T>;

template <class T>
CWRAP_INLINE const void* address_of(const T& value) {
  if constexpr (std::is_same_v<T, Characters>) return value.data;
  else if constexpr (std::is_null_pointer_v<T>) return nullptr;
  else if constexpr (std::is_pointer_v<T>) return reinterpret_cast<const void*>(value);
  else return &value;
}

template <class T>
CWRAP_INLINE size_t length_of([[maybe_unused]] const T& value) {
  if constexpr (std::is_same_v<T, Characters>) return value.length;
  else if constexpr (std::is_same_v<T, const char*>) return value ? strlen(value) : 0;
  else return 1;
}

template <class Part>
struct Pair {
  Part real, imag;
};

template <class, class T>
using Each = T;

template <class R, size_t... Text, class... A>
CWRAP_INLINE R call_with_lengths(void (*routine)(), std::index_sequence<Text...>,
                                 [[maybe_unused]] const size_t* lengths, A&... arguments) {
  using Function = R(Each<A, const void*>..., decltype(Text)...);
  Function* volatile unknown = reinterpret_cast<Function*>(routine);  // the compiler may know it by another type
  return unknown(address_of(arguments)..., lengths[Text]...);
}

template <class R, class... A>
CWRAP_INLINE R call_stored(void (*routine)(), A... arguments) {
  size_t lengths[sizeof...(A) + 1] = {};
  [[maybe_unused]] size_t count = 0;
  ((is_text<A> ? void(lengths[count++] = length_of(arguments)) : void()), ...);
  return call_with_lengths<R>(routine, std::make_index_sequence<(0 + ... + is_text<A>)>(), lengths, arguments...);
}

// A scalar is a copy, so a routine that writes to it changes nothing here.
template <class R = void, class Routine, class... A>
CWRAP_INLINE R call(Routine* routine, A... arguments) {
  auto* erased = reinterpret_cast<void (*)()>(routine);
  if constexpr (is_complex<R>) {
    auto parts = call_stored<Pair<typename R::value_type>>(erased, Stored<A>(arguments)...);
    return R(parts.real, parts.imag);
  } else {
    return static_cast<R>(call_stored<Stored<R>>(erased, Stored<A>(arguments)...));
  }
}

}  // namespace fortran
}  // namespace cwrap
