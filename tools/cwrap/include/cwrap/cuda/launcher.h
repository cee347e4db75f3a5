// The one header that a generated .cu file needs. It converts the declared arguments to the types of a kernel's
// parameters, and stores them in a Launch.
//
// CUDA copies a launch's arguments as raw bytes, so nothing else would notice a wrong type. Here a type that cannot
// convert is a compile error, and a number that its parameter cannot hold raises.
#pragma once
#include <utility>

#include "../calls/adapting.h"
#include "../calls/prototype.h"
#include "launch.h"
#include "spellings.h"

// Gives a launch its kernel and the `arguments`, a list in brackets. Raises if a parameter would change one.
#define CWRAP_KERNEL(launch, kernel, arguments) ::cwrap::cuda::Passing<false>{launch, #arguments} arguments.to(kernel)

// The same, for `cast_const`.
#define CWRAP_KERNEL_CASTING_CONST(launch, kernel, arguments) \
  ::cwrap::cuda::Passing<true>{launch, #arguments} arguments.to(kernel)

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// A declared type as device code spells it.
template <class T>
struct Native {
  using Type = T;
};
template <>
struct Native<float16> {
  using Type = __half;
};
template <>
struct Native<bfloat16> {
  using Type = __nv_bfloat16;
};
template <>
struct Native<float8_e4m3fn> {
  using Type = __nv_fp8_e4m3;
};
template <>
struct Native<float8_e5m2> {
  using Type = __nv_fp8_e5m2;
};
template <>
struct Native<float8_e8m0fnu> {
  using Type = __nv_fp8_e8m0;
};
template <>
struct Native<float4_e2m1fn> {
  using Type = __nv_fp4_e2m1;
};
template <class T>
struct Native<spellings::Only<T>> {
  using Type = T;
};
template <class T>
struct Native<const T> {
  using Type = const typename Native<T>::Type;
};
template <class T>
struct Native<T*> {
  using Type = typename Native<T>::Type*;
};

// The same bytes as the type N, which by default is CUDA's spelling of T.
template <class T, class N = typename Native<T>::Type>
N native(T value) {
  static_assert(sizeof(N) == sizeof(T));
  N same;
  memcpy(static_cast<void*>(&same), &value, sizeof same);
  return same;
}

// Passes a complex number, or a pointer to some, as the type Real. That is what a template named with `real` expects.
template <class Real, class T>
auto as_real(T value) {
  if constexpr (!std::is_pointer_v<T>) return native<T, Real>(value);
  else return native<T, std::conditional_t<std::is_const_v<std::remove_pointer_t<T>>, const Real*, Real*>>(value);
}

// Takes the const off a pointer under `cast_const`, and leaves any other argument as it is.
template <bool CastsConst, class T>
struct Cast {
  using Type = T;
  static T of(T value) { return value; }
};
template <class T>
struct Cast<true, const T*> {
  using Type = T*;
  static T* of(const T* pointer) { return without_const(pointer); }
};

// Whether P is another complex type than A, such as cuda::std::complex, or points to one.
template <class A, class P, class = void>
constexpr bool is_other_complex = false;
template <class A, class P>
constexpr bool is_other_complex<A, P, std::enable_if_t<is_complex<A> && is_complex<P>>> = sizeof(A) == sizeof(P);
template <class A, class P>
constexpr bool is_other_complex<A*, P*> =
    is_other_complex<std::remove_const_t<A>, std::remove_const_t<P>> && (std::is_const_v<P> || !std::is_const_v<A>);

// Converts one argument to the parameter type P. `texts` is the source text of all the arguments, for messages. If this
// does not compile, the build reads the template's arguments from the compiler's error, to say which argument is wrong.
template <int Position, class P, class A>
P as_parameter(const Checks& call, const char* texts, A value) {
  if constexpr (std::is_same_v<typename Native<A>::Type, P>) return native(value);
  else if constexpr (is_other_complex<A, P>) return native<A, P>(value);
  else return adapted<P>(call, [=] { return prototypes::argument_text(texts, Position); }, value);
}

// Holds the arguments until to() names the kernel. The overloads of to() let the compiler choose among a kernel's
// overloads or instances.
template <bool CastsConst, class Fill, class... A>
class KernelCall {
 public:
  explicit KernelCall(Fill fill) : fill_(fill) {}

  // A template or an overloaded kernel is found by the very types of the arguments.
  void to(void (*kernel)(typename Native<A>::Type...)) const { fill_(kernel); }

  // Under `cast_const`, also one that has no `const` at all.
  template <bool Enabled = CastsConst, std::enable_if_t<Enabled, int> = 0>
  void to(void (*kernel)(typename Native<typename Cast<true, A>::Type>::Type...)) const {
    fill_(kernel);
  }

  template <class... P>
  void to(void (*kernel)(P...)) const {
    static_assert(sizeof...(P) == sizeof...(A), "the kernel has another number of parameters than are declared");
    fill_(kernel);
  }

 private:
  Fill fill_;
};

// The first step of CWRAP_KERNEL. It is called with the arguments, and returns a KernelCall.
template <bool CastsConst>
struct Passing {
  Launch& launch;
  const char* texts;

  template <class... A>
  auto operator()(A... values) const {
    auto fill_for = [this, values...](auto kernel) { this->fill(kernel, std::index_sequence_for<A...>(), values...); };
    return KernelCall<CastsConst, decltype(fill_for), A...>(fill_for);
  }

  template <class... P, size_t... Positions, class... A>
  void fill(void (*kernel)(P...), std::index_sequence<Positions...>, const A&... values) const {
    static_assert(sizeof...(P) <= Launch::kMostArguments && (0 + ... + (sizeof(P) + alignof(P))) <= Launch::kRoom,
                  "the kernel's parameters are too many or too large");
    launch.kernel = reinterpret_cast<const void*>(kernel);
    (launch.add(as_parameter<Positions, P>(launch.call, texts, Cast<CastsConst, A>::of(values))), ...);
  }
};

}  // namespace cuda
}  // namespace cwrap
