// Lets a value reach a C parameter that has the same layout under another name.
//
// C libraries spell one type in many ways. A complex number may be `double _Complex`, `double[2]` or a struct, and a
// 64-bit integer `long` or `long long`. A cast would accept all of those, but also a type that is really wrong. So the
// wrapper passes `respell(arg_x)`, an object that converts only to types of the same layout, and any other mismatch is
// still a compile error.
#pragma once
#include <string.h>

#include "dtype.h"

namespace CWRAP_HIDDEN cwrap {

template <class T>
constexpr bool is_byte = std::is_same_v<T, char> || std::is_same_v<T, signed char> || std::is_same_v<T, unsigned char>;

// Whether U is a complex number of two Parts: a C99 one, a pair, or a library's own struct.
template <class Part, class U>
constexpr bool is_pair_of = std::is_class_v<U> && sizeof(U) == 2 * sizeof(Part) && alignof(U) == alignof(Part) &&
                            std::is_trivially_copyable_v<U>;
template <class Part>
constexpr bool is_pair_of<Part, Part[2]> = true;
template <class Part>
constexpr bool is_pair_of<Part, void> = false;
#ifdef CWRAP_C_COMPLEX
template <>
inline constexpr bool is_pair_of<float, CWRAP_C_COMPLEX(float)> = true;
template <>
inline constexpr bool is_pair_of<double, CWRAP_C_COMPLEX(double)> = true;
#endif

// Whether U is a library's own type for the half T.
template <class T, class U>
constexpr bool is_foreign_half = false;

// Whether memory that holds the declared type T may be used as a U.
template <class T, class U>
constexpr bool same_layout() {
  if constexpr (std::is_void_v<T>) return is_byte<U>;
  else if constexpr (std::is_void_v<U>) return false;
  else if constexpr (is_complex<T>) return is_pair_of<typename T::value_type, U>;
  else if constexpr (std::is_same_v<T, char> || std::is_same_v<U, char>) return is_byte<T> && is_byte<U>;
#ifdef CWRAP_C_FLOAT16
  else if constexpr (std::is_same_v<U, CWRAP_C_FLOAT16>) return std::is_same_v<T, float16>;
#endif
  else if constexpr (dtype_of<T>() == DType::other) return false;
  else if constexpr (std::is_class_v<T>) return std::is_same_v<U, decltype(T::bits)> || is_foreign_half<T, U>;
  else return dtype_of<T>() == dtype_of<U>();
}

// These have a namespace of their own, or argument-dependent lookup would search for the kernel's name among cwrap's
// functions too.
namespace spellings {

// Guards against strict aliasing: a compiler that can see the kernel would assume that what it writes under another
// name is no T. A Fence makes it forget what it knows of the memory, before the call and after it. Being a default
// argument, it lasts until the kernel has returned.
template <class T, bool = std::is_const_v<T> || std::is_void_v<T> || is_byte<T>>
struct Fence {
  T* pointer = nullptr;

  CWRAP_INLINE void around(T* written) { CWRAP_FORGET_MEMORY(pointer = written); }
  CWRAP_INLINE ~Fence() { CWRAP_FORGET_MEMORY(pointer); }
};
template <class T>
struct Fence<T, true> {
  CWRAP_INLINE void around(T*) {}
};

// Converts to a pointer to any type with T's layout. It holds nothing but the pointer, so that it can also be passed to
// a variadic function. If T is a library's own type for a small float, then Declared is cwrap's.
template <class T, class Declared = std::remove_const_t<T>>
struct AnyPointer {
  T* pointer;

  CWRAP_INLINE operator T*() const { return pointer; }

  template <class U, class Plain = std::remove_const_t<U>,
            class = std::enable_if_t<(same_layout<Declared, Plain>() ||
                                      (!std::is_void_v<Plain> && std::is_same_v<Declared, Plain>)) &&
                                     (std::is_const_v<U> || !std::is_const_v<T>)>>
  CWRAP_INLINE operator U*() const {
    return static_cast<U*>(static_cast<std::conditional_t<std::is_const_v<T>, const void*, void*>>(pointer));
  }
};

template <class T, size_t... Lengths>
struct Nested {
  using Type = T;
};
template <class T, size_t Outer, size_t... Inner>
struct Nested<T, Outer, Inner...> {
  using Type = typename Nested<T, Inner...>::Type[Outer];
};

// Also converts to a pointer to rows, such as `double (*)[3]`, for a C-contiguous array whose rows have a fixed shape.
template <class T, class Declared, size_t... Lengths>
struct AnyRows : AnyPointer<T, Declared> {
  using Row = typename Nested<T, Lengths...>::Type;
  operator Row*() const { return reinterpret_cast<Row*>(this->pointer); }
};

template <class T>
struct AnyComplex {
  T value;

  operator T() const { return value; }

  template <class U, class = std::enable_if_t<is_pair_of<typename T::value_type, U> && !is_complex<U>>>
  operator U() const {
    U other;
    memcpy(static_cast<void*>(&other), &value, sizeof other);
    return other;
  }
};

template <class T, class U>
constexpr bool is_passed_alike() {
  if constexpr (std::is_pointer_v<T> && std::is_pointer_v<U>)
    return is_passed_alike<std::remove_const_t<std::remove_pointer_t<T>>,
                           std::remove_const_t<std::remove_pointer_t<U>>>();
  else if constexpr (is_complex<T>) return is_pair_of<typename T::value_type, U>;
  else return std::is_same_v<T, U>;
}

// A callback with complex numbers, which converts to a function pointer that spells them in C's own way.
template <class R, class... A>
struct AnyFunction {
  template <class S, class... B>
  using Pointer = S (*)(B...);

  Pointer<R, A...> function;

  operator Pointer<R, A...>() const { return function; }

  template <class S, class... B, class = std::enable_if_t<is_passed_alike<R, S>() && (is_passed_alike<A, B>() && ...)>>
  operator Pointer<S, B...>() const {
    return reinterpret_cast<Pointer<S, B...>>(reinterpret_cast<void (*)()>(function));
  }
};

}  // namespace spellings

template <class R, class... A>
spellings::AnyFunction<R, A...> respell_function(R (*function)(A...)) {
  return {function};
}

template <size_t... Lengths, class T>
spellings::AnyRows<T, std::remove_const_t<T>, Lengths...> respell_rows(T* pointer, spellings::Fence<T>&& fence = {}) {
  fence.around(pointer);
  return {{pointer}};
}

template <class T>
CWRAP_INLINE spellings::AnyPointer<T> respell(T* pointer, spellings::Fence<T>&& fence = {}) {
  fence.around(pointer);
  return {pointer};
}

// For an array of a library's own type for Float. C may take it in that type, or in any way that it may take Floats.
template <class Float, size_t... Lengths, class T>
CWRAP_INLINE auto respell_floats(T* pointer, spellings::Fence<T>&& fence = {}) {
  fence.around(pointer);
  if constexpr (sizeof...(Lengths) == 0) return spellings::AnyPointer<T, Float>{pointer};
  else return spellings::AnyRows<T, Float, Lengths...>{{pointer}};
}

template <class T, class = std::enable_if_t<is_complex<T>>>
spellings::AnyComplex<T> respell(T value) {
  return {value};
}

// For `cast_const`.
template <class T>
CWRAP_INLINE T* without_const(const T* pointer) {
  return const_cast<T*>(pointer);
}

// Whether C's pointer to U may be declared as one to T.
template <class T, class U>
constexpr bool may_point_to() {
  using From = std::remove_const_t<U>;
  using To = std::remove_const_t<T>;
  return std::is_void_v<From> || std::is_void_v<To> || std::is_same_v<From, To> || same_layout<To, From>();
}

// The array that a function returns, as a pointer to the declared element.
template <class T, class U>
T* pointer_result(U* pointer) {
  static_assert(may_point_to<T, U>(), "the function returns a pointer to another type than the declaration says");
  return static_cast<T*>(const_cast<void*>(static_cast<const void*>(pointer)));
}

// Assigns a complex number to a field, however its struct spells the type.
template <class U, class T>
void assign_complex(U& field, T value) {
  if constexpr (is_pair_of<typename T::value_type, U>) memcpy(static_cast<void*>(&field), &value, sizeof field);
  else field = value;
}

// A complex result, however its function spells the type.
template <class T, class U>
T complex_result(U value) {
  if constexpr (is_pair_of<typename T::value_type, U>) {
    typename T::value_type parts[2];
    memcpy(parts, &value, sizeof parts);
    return T(parts[0], parts[1]);
  } else {
    return value;
  }
}

// The same for a `value` or a default, which may also be a number of another precision.
template <class T, class U>
T complex_value(U value) {
  if constexpr (is_pair_of<typename T::value_type, U>) return complex_result<T>(value);
  else return static_cast<T>(value);
}

}  // namespace cwrap
