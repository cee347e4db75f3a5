// The `jax` target: handlers for XLA's FFI, on its C API.
#pragma once
#include "core/subnormals.h"
#include "frameworks/kernel.h"
// After Python.h:
#include <xla/ffi/api/c_api.h>

// A generated file has no line numbers, which would change with every edit. cwrap's builds add them, with #line.
#ifdef CWRAP_HAS_DECLARATION_LINES
#define CWRAP_DECLARED_IN(file) \
  ::cwrap::xla::Origin { file, __LINE__ }
#else
#define CWRAP_DECLARED_IN(file) ::cwrap::xla::Origin{file, 0}
#endif

namespace CWRAP_HIDDEN cwrap {
namespace xla {

// By DType.
inline constexpr XLA_FFI_DataType kDataTypes[] = {
    XLA_FFI_DataType_PRED,   XLA_FFI_DataType_S8,        XLA_FFI_DataType_S16,    XLA_FFI_DataType_S32,
    XLA_FFI_DataType_S64,    XLA_FFI_DataType_U8,        XLA_FFI_DataType_U16,    XLA_FFI_DataType_U32,
    XLA_FFI_DataType_U64,    XLA_FFI_DataType_F16,       XLA_FFI_DataType_BF16,   XLA_FFI_DataType_F32,
    XLA_FFI_DataType_F64,    XLA_FFI_DataType_C64,       XLA_FFI_DataType_C128,   XLA_FFI_DataType_F8E4M3FN,
    XLA_FFI_DataType_F8E5M2, XLA_FFI_DataType_F8E8M0FNU, XLA_FFI_DataType_INVALID};

CWRAP_SHARED Element element_of(XLA_FFI_DataType type) {
  for (int i = 0; i < int(DType::bytes); i++)
    if (kDataTypes[i] == type) return {DType(i)};
  if (type == XLA_FFI_DataType_F4E2M1FN) return {DType::other, 4, Kind::real};
  const Kind kind = integer_kind(type == XLA_FFI_DataType_S4 || type == XLA_FFI_DataType_S2);
  if (type == XLA_FFI_DataType_S4 || type == XLA_FFI_DataType_U4) return {DType::other, 4, kind};
  if (type == XLA_FFI_DataType_S2 || type == XLA_FFI_DataType_U2) return {DType::other, 2, kind};
  return {DType::other};
}

// XLA first calls a handler to ask which version of the API it speaks, and which traits it has.
CWRAP_INLINE bool answers_query(XLA_FFI_CallFrame* frame, XLA_FFI_Handler_Traits traits = 0) {
  if (CWRAP_LIKELY(!frame->extension_start || frame->extension_start->type != XLA_FFI_Extension_Metadata)) return false;
  XLA_FFI_Metadata* metadata = reinterpret_cast<XLA_FFI_Metadata_Extension*>(frame->extension_start)->metadata;
  // A handler that claims a newer version than the running XLA has stops its whole backend from starting.
  const int running = frame->api ? frame->api->api_version.minor_version : XLA_FFI_API_MINOR;
  const int minor = running < XLA_FFI_API_MINOR ? running : XLA_FFI_API_MINOR;
  metadata->api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR, minor};
  metadata->traits = traits;
  metadata->state_type_id = XLA_FFI_UNKNOWN_TYPE_ID;
  return true;
}

CWRAP_COLD XLA_FFI_Error* report_current(XLA_FFI_CallFrame* frame) noexcept {
  Text message = current_error_text();
  XLA_FFI_Error_Create_Args args = {XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, message.c_str(),
                                    XLA_FFI_Error_Code_INVALID_ARGUMENT};
  return frame->api->XLA_FFI_Error_Create(&args);
}

// Stands for a function on the platform that it lacks, where XLA itself would say only NOT_FOUND.
template <Device Own>
CWRAP_COLD_TEMPLATE XLA_FFI_Error* refuse_platform(XLA_FFI_CallFrame* frame) try {
  if (answers_query(frame)) return nullptr;
  fail("ValueError",
       "a cwrap function that runs only on %s was compiled for %s: pass jax.device_put(x, jax.devices('%s')[0])",
       place_of(Own), place_of(Own == Device::cpu ? Device::cuda : Device::cpu), Own == Device::cpu ? "cpu" : "cuda");
} catch (...) {
  return report_current(frame);
}

// Where a function was declared, for the errors of those who call its handler by hand.
struct Origin {
  const char* file;
  int line;  // 0 if unknown
};

// The `call` of a wrapper. embedded/jax/ffi.py makes the call frame that it reads.
class Call : public Kernel<Call> {
 public:
  // With `or_more`, the items of lists or a token may follow so many operands and results.
  CWRAP_INLINE Call(Signature& described, XLA_FFI_CallFrame* frame, Origin origin, const Place* places, int operands,
                    int results, bool or_more = false)
      : Kernel(described), frame_(*frame), origin_(origin), places_(places) {
    if (CWRAP_UNLIKELY(or_more ? frame->args.size < operands || frame->rets.size < results
                               : frame->args.size != operands || frame->rets.size != results))
      fail("TypeError", "expected %d operands and %d results, got %d and %d", operands, results, int(frame->args.size),
           int(frame->rets.size));
  }

  CWRAP_INLINE bool given(int index) const { return find(index) >= 0; }

  // None travels as a scalar attribute with the argument's name. An array then has a placeholder as its operand. A
  // string may also just be left out.
  bool is_none(int index) const {
    int at = find(index);
    return at >= 0 ? frame_.attrs.types[at] == XLA_FFI_AttrType_SCALAR : places_[index].operand < 0;
  }

  // Whether nobody needs this gradient. The attribute `_skipped` is a mask with a bit for each result.
  bool is_skipped(int index) const {
    int at = find(Span{"_skipped", 8});
    auto* mask = at >= 0 && frame_.attrs.types[at] == XLA_FFI_AttrType_SCALAR ? frame_.attrs.attrs[at] : nullptr;
    auto* scalar = static_cast<XLA_FFI_Scalar*>(mask);
    return scalar && scalar->dtype == XLA_FFI_DataType_S64 &&
           is_among(*static_cast<int64_t*>(scalar->value), places_[index]);
  }

  // A list's own attribute has its length, its first operand and its first result, which may be kNowhere. An item that
  // is no array is the attribute `name[i]`.
  class Items {
   public:
    CWRAP_SHARED Items(Call& call, int index) : call_(call), own_(call.places_), index_(index) {
      const int at = call.find(index);
      bool is_array = at >= 0 && call.frame_.attrs.types[at] == XLA_FFI_AttrType_ARRAY;
      auto* array = is_array ? static_cast<XLA_FFI_Array*>(call.frame_.attrs.attrs[at]) : nullptr;
      if (array && array->dtype == XLA_FFI_DataType_S64 && array->size == 3)
        memcpy(static_cast<void*>(&span_), array->data, sizeof span_);
      if (span_.count < 0 || !is_within(span_.operand, call.frame_.args.size) ||
          !is_within(span_.result, call.frame_.rets.size))
        call.fail_attribute(index, "the place of a list");
      memcpy(places_, own_, (index + 1) * sizeof(Place));
      call.places_ = places_;
    }
    Items(const Items&) = delete;
    ~Items() { call_.places_ = own_; }

    int64_t count() const { return span_.count; }

    CWRAP_SHARED void turn_to(int64_t i) {
      snprintf(name_, sizeof name_, "%s[%lld]", call_.name(index_), static_cast<long long>(i));
      auto moved = [i](int64_t first) { return first < 0 ? place::kNowhere : int(first + i); };
      places_[index_] = place::operand_and_result(name_, moved(span_.operand), moved(span_.result));
    }

   private:
    bool is_within(int64_t first, int64_t size) const { return first < 0 || span_.count <= size - first; }

    Call& call_;
    const Place* own_;
    int index_;
    struct {
      int64_t count = -1, operand, result;
    } span_{};
    char name_[256];
    Place places_[kMaxParameters];
  };

  friend Items items_in(Call& call, int index) { return {call, index}; }

  // XLA's buffers are dense, so with the right dtype and rank there is nothing else to check.
  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  CWRAP_INLINE View<T, Rank> array(int index) {
    if constexpr (!Traits<T>::element.bits && !std::is_void_v<T> && !(Flags & (Nullable | Copy)) &&
                  !asks_alignment(Flags) && !std::is_same_v<T, const bool>) {
      const XLA_FFI_Buffer& buffer = std::is_const_v<T> ? operand_buffer(index) : written(index);
      if (CWRAP_LIKELY(suits<T, Rank>(buffer))) {
        View<T, Rank> view;
        view.set_dense(index, buffer.data, {buffer.dims, int(buffer.rank)}, Order == F_order || Order == F_padded);
        return view;
      }
    }
    return Kernel::array<T, Rank, Order, Flags>(index);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  CWRAP_INLINE View<T, Rank> output(int index, Lengths lengths, Shape batch = {}) {
    if constexpr (!Traits<T>::element.bits && !std::is_void_v<T> && !asks_alignment(Flags)) {
      const XLA_FFI_Buffer& buffer = result_buffer(places_[index].result);
      if (CWRAP_LIKELY((suits<T, Rank>(buffer)) && has_shape(buffer, batch, shape_of(lengths)))) {
        View<T, Rank> view;
        view.set_dense(index, buffer.data, {buffer.dims, int(buffer.rank)}, Order == F_order || Order == F_padded);
        if (!(Flags & Uninitialized)) memset(buffer.data, 0, view.size * sizeof(T));
        return view;
      }
    }
    return Kernel::output<T, Rank, Order, Flags>(index, lengths, batch);
  }

  // A JAX array has no strides, and XLA chose the layout of each result before the call. So `like` gives C order.
  template <class V>
  static AxisOrder order_of(const V&) {
    return {};
  }
  template <unsigned Flags = 0>
  static AxisOrder order_as_given(int) {
    return {};
  }

  template <class T>
  void set_result(int position, T value) {
    store_result(position, value, static_cast<char*>(result_buffer(position).data));
  }

  // There is nothing to store. But a buffer for a number, left as it is, would reach the caller uninitialised.
  void set_placeholder(int position, Element) const {
    const XLA_FFI_Buffer& buffer = result_buffer(position);
    if (Array::size_of({buffer.dims, int(buffer.rank)}))
      fail("ValueError", "result %d must be empty, since its `when` is false", position);
  }

  bool has_attribute(int index) const { return given(index); }

  // Unless JAX has 64-bit types on, it asks for a number in 32 bits.
  Element scalar_result_type(int index, Element declared) const {
    Element asked = element_of(result_buffer(places_[index].result).dtype);
    return asked.kind() == declared.kind() ? asked : declared;
  }

 protected:
  friend Kernel;
  static constexpr bool kNarrows = true;

  template <class T>
  void store_result(int position, T value, char* memory) {
    const XLA_FFI_Buffer& buffer = result_buffer(position);
    Element type = element_of(buffer.dtype);
    if (buffer.rank || type.kind() != Traits<T>::element.kind())
      fail("TypeError", "result %d has the wrong type", position);
    Number number = to_number(value);
    bool fits = is_integer(type.kind())
                    ? type.width() == 64 || (number.real >= type.lowest() && number.real <= type.highest())
                    : parts_fit(number.real, number.imag, type);
    if (!fits) fail_range("without jax_enable_x64, a result", type, (Text() << +value).c_str());
    store_number(type, memory, 0, number);
  }

  CWRAP_INLINE const XLA_FFI_Buffer& operand_buffer(int index) const {
    return *static_cast<XLA_FFI_Buffer*>(frame_.args.args[places_[index].operand]);
  }
  CWRAP_INLINE const XLA_FFI_Buffer& result_buffer(int position) const {
    return *static_cast<XLA_FFI_Buffer*>(frame_.rets.rets[position]);
  }

  // The buffer of an array that is written in place, which XLA must have given as both an operand and a result.
  const XLA_FFI_Buffer& written(int index) const {
    const XLA_FFI_Buffer &before = operand_buffer(index), &after = result_buffer(places_[index].result);
    if (before.data != after.data && Array::size_of({before.dims, int(before.rank)}))
      fail("ValueError", "%s is written in place, so its result must alias it", name(index));
    return before;
  }

  template <class T, int Rank>
  static CWRAP_INLINE bool suits(const XLA_FFI_Buffer& buffer) {
    bool has_rank = Rank < 0 ? buffer.rank >= fixed_dimensions(Rank) && buffer.rank <= kMaxRank : buffer.rank == Rank;
    return buffer.dtype == kDataTypes[int(Traits<T>::element.dtype)] && has_rank && buffer.data;
  }

  static CWRAP_INLINE bool has_shape(const XLA_FFI_Buffer& buffer, Shape batch, Shape rest) {
    bool same = buffer.rank == batch.ndim + rest.ndim;
    for (int axis = 0; same && axis < batch.ndim; axis++) same = buffer.dims[axis] == batch.lengths[axis];
    for (int axis = 0; same && axis < rest.ndim; axis++) same = buffer.dims[batch.ndim + axis] == rest.lengths[axis];
    return same;
  }

  // The position of an argument's attribute, or -1.
  CWRAP_INLINE int find(int index) const { return find(places_[index].name); }

  CWRAP_INLINE int find(Span wanted) const {
    for (int at = 0; at < frame_.attrs.size; at++) {
      const XLA_FFI_ByteSpan& key = *frame_.attrs.names[at];
      if (key.len == wanted.length && !memcmp(key.ptr, wanted.data, wanted.length)) return at;
    }
    return -1;
  }

  [[noreturn]] CWRAP_COLD void fail_attribute(int index, const char* expected) const {
    int at = find(index);
    Text declared_at;
    declared_at << origin_.file;
    if (origin_.line) declared_at << ":" << origin_.line;
    if (at < 0) fail("TypeError", "the attribute '%s' is missing (declared at %s)", name(index), declared_at.c_str());
    bool is_scalar = frame_.attrs.types[at] == XLA_FFI_AttrType_SCALAR;
    fail("TypeError", "the attribute '%s' must be %s, got %s (declared at %s)", name(index), expected,
         is_scalar ? element_of(static_cast<XLA_FFI_Scalar*>(frame_.attrs.attrs[at])->dtype).name().c_str()
         : frame_.attrs.types[at] == XLA_FFI_AttrType_STRING ? "a string"
                                                             : "an array or a dictionary",
         declared_at.c_str());
  }

  // An attribute has its declared type, but a smaller real number is a float32, and a complex number is an array of its
  // parts.
  CWRAP_INLINE Number number(int index, Element type) const {
    bool is_complex = type.kind() == Kind::complex;
    const bool is_packed_integer = type.bits && !type.is_float4();
    DType dtype = is_packed_integer                                                 ? find_dtype(type.kind(), 1)
                  : type.dtype == DType::complex128                                 ? DType::float64
                  : is_complex || (type.kind() == Kind::real && type.width() <= 16) ? DType::float32
                                                                                    : type.dtype;
    int at = find(index);
    const void* data = nullptr;
    if (CWRAP_LIKELY(at >= 0 && !is_complex && frame_.attrs.types[at] == XLA_FFI_AttrType_SCALAR)) {
      auto& scalar = *static_cast<XLA_FFI_Scalar*>(frame_.attrs.attrs[at]);
      if (scalar.dtype == kDataTypes[int(dtype)]) data = scalar.value;
    } else if (at >= 0 && frame_.attrs.types[at] == XLA_FFI_AttrType_ARRAY) {
      auto& parts = *static_cast<XLA_FFI_Array*>(frame_.attrs.attrs[at]);
      if (parts.dtype == kDataTypes[int(dtype)] && parts.size == 1u + is_complex) data = parts.data;
    }
    if (CWRAP_UNLIKELY(!data)) fail_attribute(index, type.name().c_str());
    Number number = load_native({is_complex ? type.dtype : dtype}, static_cast<const char*>(data));
    if (is_packed_integer && !type.holds(number.integer))
      fail_range(name(index), type, (Text() << number.integer).c_str());
    return number;
  }

  Span text(int index) const {
    int at = find(index);
    if (at < 0 || frame_.attrs.types[at] != XLA_FFI_AttrType_STRING) fail_attribute(index, "a string");
    auto& span = *static_cast<XLA_FFI_ByteSpan*>(frame_.attrs.attrs[at]);
    return {span.len ? span.ptr : "", span.len};
  }

  // Without jax_enable_x64, 64-bit elements travel as a last dimension of bytes, and the attribute `name.dtype` names
  // their type. This gives DType::other for an operand that really is bytes.
  DType wide_dtype(int index, const XLA_FFI_Buffer& buffer) const {
    constexpr Span suffix{".dtype", 6};
    const Span own = places_[index].name;
    for (int at = 0; at < frame_.attrs.size; at++) {
      const XLA_FFI_ByteSpan& key = *frame_.attrs.names[at];
      if (key.len != own.length + suffix.length || memcmp(key.ptr, own.data, own.length) ||
          memcmp(key.ptr + own.length, suffix.data, suffix.length))
        continue;
      if (frame_.attrs.types[at] == XLA_FFI_AttrType_STRING && buffer.rank) {
        auto& text = *static_cast<XLA_FFI_ByteSpan*>(frame_.attrs.attrs[at]);
        for (DType dtype : {DType::int64, DType::uint64, DType::float64, DType::complex128}) {
          bool is_named = text.len == strlen(info(dtype).name) && !memcmp(text.ptr, info(dtype).name, text.len);
          if (is_named && buffer.dims[buffer.rank - 1] == info(dtype).size) return dtype;
        }
      }
      fail("TypeError", "the last dimension of %s must be the bytes of the 64-bit type in its attribute", name(index));
    }
    return DType::other;
  }

  CWRAP_SHARED bool describe(int index, ArraySpec spec, Array& array) const {
    const XLA_FFI_Buffer& buffer =
        spec.flags & Writable && !(spec.flags & Copy) ? written(index) : operand_buffer(index);
    if (buffer.rank > kMaxRank) fail("ValueError", "%s has more than %d dimensions", name(index), kMaxRank);
    array.data = buffer.data ? static_cast<char*>(buffer.data) : no_elements;
    const DType wide = buffer.dtype == XLA_FFI_DataType_U8 ? wide_dtype(index, buffer) : DType::other;
    array.element = wide == DType::other ? element_of(buffer.dtype) : Element{wide};
    array.itemsize = info(array.element.dtype).size;
    array.set_shape(int(buffer.rank) - (wide != DType::other), buffer.dims, nullptr, 1);
    array.set_dense_strides(array.itemsize, spec.fortran());
    if (!array.element.bits) return false;
    // jnp.int4 and its like arrive packed, so they will do only as the very type that was declared.
    if (array.element.bits != spec.element.bits || array.element.kind() != spec.element.kind() || spec.flags & Copy)
      fail("TypeError", "%s must be %s, got dtype %s", name(index), expected_array(spec).c_str(),
           array.element.name().c_str());
    check_rank(*this, index, spec, array);
    packed_row_bytes(*this, index, spec.element.bits, array);
    return true;
  }

  static Text dtype_name(int, const Array& array) { return array.element.name(); }

  CWRAP_SHARED void* allocate(int index, const Array& planned) const {
    const XLA_FFI_Buffer& buffer = result_buffer(places_[index].result);
    if (buffer.dtype != kDataTypes[int(planned.element.dtype)] || !has_shape(buffer, {}, {planned.shape, planned.ndim}))
      fail("ValueError", "%s must be an array of %s with shape %s, got %s with shape %s", name(index),
           planned.element.name().c_str(), tuple_text(planned.shape, planned.ndim).c_str(),
           element_of(buffer.dtype).name().c_str(), tuple_text(buffer.dims, int(buffer.rank)).c_str());
    return buffer.data;
  }

  const XLA_FFI_CallFrame& frame_;
  Origin origin_;
  const Place* places_;
  WithSubnormals subnormals_;
};

}  // namespace xla
}  // namespace cwrap
