// Converts a declared value to the type that C really has for it, where no prototype check can: in a struct's member,
// and in a kernel's parameter.
//
// A number that the other type cannot hold raises. A pointer converts to another spelling of its element. Any other
// mismatch is a compile error.
#pragma once
#include "../numbers/library_floats.h"
#include "../numbers/spelling.h"
#include "checks.h"

namespace CWRAP_HIDDEN cwrap {

// Whether P points to several of A's elements at a time, as CUDA's float4 and __half2 hold them.
template <class A, class P, class = void>
constexpr bool is_vector_pointer = false;
template <class A, class P>
constexpr bool is_vector_pointer<A*, P*, std::void_t<decltype(P::y)>> =
    same_layout<std::remove_const_t<A>, decltype(P::y)>() && !is_complex<std::remove_const_t<A>> &&
    (std::is_const_v<P> || !std::is_const_v<A>);

// `name()` gives the Text that an error calls the value.
template <class To, class Name, class From>
CWRAP_INLINE To adapted(const Checks& call, Name name, From value) {
  constexpr bool is_to_half = is_foreign_half<float16, To>;
  if constexpr (may_change(number_type<From>(), number_type<To>())) {
    if (CWRAP_UNLIKELY(!survives<To>(value))) call.fail_conversion(name().c_str(), Traits<To>::element, value);
    return To(value);
  } else if constexpr (is_foreign_half<From, To>) {
    return with_bits_of<To>(value);
  } else if constexpr (std::is_arithmetic_v<From> && (is_to_half || is_foreign_half<bfloat16, To>)) {
    using Half = std::conditional_t<is_to_half, float16, bfloat16>;
    if (CWRAP_UNLIKELY(!fits<Half>(value))) call.fail_conversion(name().c_str(), Traits<Half>::element, value);
    return with_bits_of<To>(Half(double(value)));
  } else if constexpr (std::is_convertible_v<From, To>) {
    return value;
  } else if constexpr (is_vector_pointer<From, To>) {
    constexpr size_t alignment = alignof(std::remove_pointer_t<To>);
    if (CWRAP_UNLIKELY(uintptr_t(value) % alignment))
      call.fail("ValueError", "%s must be aligned to %zu bytes for this kernel, got address %p", name().c_str(),
                alignment, static_cast<const void*>(value));
    return reinterpret_cast<To>(value);
  } else if constexpr (std::is_pointer_v<From> || is_complex<From>) {
    return respell(value);
  } else {
    return value;
  }
}

}  // namespace cwrap
