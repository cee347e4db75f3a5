// The arguments of one call of a PyTorch op, and the choice among the overloads that share its schema.
#pragma once
#include "kernel.h"
#include "torch_shim.h"

namespace CWRAP_HIDDEN cwrap {
namespace aten {

// Owns what PyTorch put on its stack. `kinds` has a letter for each slot, after `?` if it is optional and `[`
// for a list: T tensor, s string, i integer, b bool, f float, c complex (two floats on the stack).
class Stack {
 public:
  Stack(Boxed* values, const char* kinds) : results(values) {
    for (; *kinds; kinds++) {
      bool optional = *kinds == '?';
      bool is_list = *(kinds += optional) == '[';
      Slot& slot = slots_[count_++] = {*(kinds += is_list), true, {}, nullptr};
      for (int part = 0; part <= (slot.kind == 'c'); part++) {
        auto* boxed = reinterpret_cast<Boxed*>(*values);
        slot.given = !optional || boxed;
        slot.parts[part] = !optional ? *values : boxed ? *boxed : 0;
        if (optional) delete boxed;
        values++;
      }
      if (is_list) slot.list = reinterpret_cast<ListHandle>(slot.parts[0]);
    }
  }
  Stack(const Stack&) = delete;

  ~Stack() {
    for (int i = 0; i < count_; i++) {
      if (CWRAP_UNLIKELY(slots_[i].list)) release_list(i);
      else if (slots_[i].given) release(i);
    }
  }

  // Goes through a list. After turn_to(i), the list's slot reads as if its item i were the argument.
  class Items {
   public:
    Items(const Stack& stack, int index) : list_(stack.slots_[index].list), item_(stack.slots_[index].parts) {}

    int64_t count() const {
      size_t size = 0;
      shim.torch_list_size(list_, &size);
      return int64_t(size);
    }
    void turn_to(int64_t i) { shim.torch_list_get_item(list_, size_t(i), item_); }

   private:
    ListHandle list_;
    Boxed* item_;
  };

  friend Items items_in(const Stack& stack, int index) { return {stack, index}; }
  friend bool has_items(const Stack&, int) { return true; }

  int count() const { return count_; }
  bool given(int index) const { return slots_[index].given; }
  bool is_none(int index) const { return !given(index); }

  template <class T>
  T get(int index, int part = 0) const {
    return load_as<T>(reinterpret_cast<const char*>(&slots_[index].parts[part]));
  }

  Span text(int index) const {
    Span span;
    check(shim.torch_string_c_str(get<StringHandle>(index), &span.data));
    check(shim.torch_string_length(get<StringHandle>(index), &span.length));
    return span;
  }

  Element element(int index) const {
    int32_t dtype;
    check(shim.aoti_torch_get_dtype(get<TensorHandle>(index), &dtype));
    for (int i = 0; i < int(DType::bytes); i++)
      if (shim.dtypes[i] == dtype) return {DType(i)};
    return {DType::other};
  }

  bool is_on(Device device, int index) const {
    int32_t type;
    check(shim.aoti_torch_get_device_type(get<TensorHandle>(index), &type));
    return type == shim.devices[int(device)];
  }

  // These two are for an op's `switch`.
  CWRAP_SHARED DType dtype_on(Device device, int index) const {
    return given(index) && is_on(device, index) ? element(index).dtype : DType::other;
  }
  CWRAP_SHARED DType chosen_dtype(int index) const {
    if (!given(index)) return kNotChosen;
    const Span name = text(index);
    return strlen(name.data) == name.length ? dtype_named(name.data) : DType::other;
  }

  int gpu_of(int index) const {
    int32_t gpu;
    check(shim.aoti_torch_get_device_index(get<TensorHandle>(index), &gpu));
    return gpu;
  }

  CWRAP_COLD Text device_name(int index) const {
    if (is_on(Device::cuda, index)) return Text() << "cuda:" << gpu_of(index);
    return Text() << (is_on(Device::cpu, index) ? place_of(Device::cpu) : "another kind of device");
  }

  CWRAP_COLD Text dtype_name(int index) const {
    int32_t dtype;
    check(shim.aoti_torch_get_dtype(get<TensorHandle>(index), &dtype));
    return element(index).dtype == DType::other ? foreign_dtype_name(dtype) : element(index).name();
  }

  // These describe an argument to match.h, as Candidate does on CPython.
  template <class T>
  Match scalar(int index) const {
    constexpr Element type = Traits<T>::element;
    if (!given(index)) return Match::exact;
    if (type.kind() == Kind::boolean) return match_number({Kind::boolean, DType::boolean}, type, true);
    if (is_integer(type.kind())) return match_number({Kind::signed_integer}, type, type.holds(get<int64_t>(index)));
    bool is_in_range = parts_fit(get<double>(index), get<double>(index, 1), type);
    return match_number({type.kind(), type.kind() == Kind::real ? DType::float64 : DType::complex128}, type,
                        is_in_range);
  }
  template <class T>
  Match traced(int index) const {
    if (!given(index)) return Match::exact;
    return match_number({element(index).kind(), element(index).dtype}, Traits<T>::element, true);
  }
  Match string(int) const { return Match::exact; }
  Match character(int) const { return Match::exact; }

  template <class T, unsigned Flags = 0>
  Match array(int index) const {
    return match_array(element(index), is_on(Device::cpu, index) ? Device::cpu : Device::cuda,
                       spec_of<T, 1, C_order, Flags>);
  }

  Text dtypes() const {
    Text text;
    for (int i = 0; i < count_; i++)
      if (slots_[i].kind == 'T' && given(i)) text << (*text.c_str() ? ", " : "") << dtypes_of(i);
    return text;
  }

  Boxed* const results;  // an op leaves its results where its arguments were

 private:
  void release(int index) {
    if (slots_[index].kind == 'T') shim.aoti_torch_delete_tensor_object(get<TensorHandle>(index));
    if (slots_[index].kind == 's') shim.torch_delete_string(get<StringHandle>(index));
  }

  CWRAP_SHARED void release_list(int index) {
    Items items(*this, index);
    for (int64_t i = items.count(); i-- > 0;) {
      items.turn_to(i);
      release(index);
    }
    shim.torch_delete_list(slots_[index].list);
  }

  CWRAP_COLD Text dtypes_of(int index) const {
    if (!slots_[index].list) return dtype_name(index);
    Text text;
    Items items(*this, index);
    for (int64_t i = 0; i < items.count(); i++) {
      items.turn_to(i);
      text << (i ? ", " : "") << dtype_name(index);
    }
    return Text() << "[" << text << "]";
  }

  struct Slot {
    char kind;
    bool given;
    mutable Boxed parts[2];  // of a list, the item that is being read
    ListHandle list;
  } slots_[kMaxParameters];
  int count_ = 0;
};

struct Overload {
  void (*function)(Stack& stack);
  const char* text;
  Rating (*match)(const Stack& call);
};

// Calls the overload that suits the stack best. `overloads` ends with an empty entry.
inline void dispatch(const Overload* overloads, const char* name, Stack& stack) {
  if (!overloads[1].function) return overloads->function(stack);  // it is alone, and its own error says more
  Choice<Overload> choice;
  for (const Overload* overload = overloads; overload->function && !choice.is_settled(); overload++)
    choice.consider(overload, overload->match(stack));
  if (choice.best) return choice.best->function(stack);
  Text choices;
  for (const Overload* overload = overloads; overload->function; overload++)
    if (*overload->text) choices << "\n  " << overload->text;
  fail("TypeError", "%s(): no overload takes tensors of %s; expected one of:%s", name, stack.dtypes().c_str(),
       choices.c_str());
}

}  // namespace aten

inline Match match_enum(const aten::Stack&, int, const EnumClass&) { return Match::exact; }

inline Match match_dtype(const aten::Stack& stack, int index, const char* name, bool is_default = false) {
  const bool is_right = stack.given(index) ? stack.text(index).is(name) : is_default;
  return is_right ? Match::exact : Match::none;
}

}  // namespace cwrap
