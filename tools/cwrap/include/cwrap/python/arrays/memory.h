// Makes NumPy arrays of memory that belongs to C. A wrapper first describes that memory, and then chooses what Python
// gets:
//
//   auto array_result = cwrap::c_array<double>(call, "the result", result, {arg_m, arg_n});
//   return array_result.to_python();                   // a copy
//   return array_result.to_python({&views});           // a view, for `borrowed`; see handles/views.h
//   return array_result.adopt(owned_result, free);     // an array that takes the memory over, for `free`
#pragma once
#include "../module.h"
#include "../threads/module_turn.h"

namespace CWRAP_HIDDEN cwrap {

// Fills in the shape of a dense array, and returns its size in bytes. Packed elements count as bytes.
CWRAP_SHARED int64_t plan_result(const Reporter& reporter, Element element, Layout order, Shape shape, Array& array) {
  static Signature result{"", "result"};
  Signature unnamed = result.on_behalf_of(reporter.signature);
  return plan_array(Reporter(unnamed), 0, {element, 1, order, 0}, {}, shape, array);
}

// Knows what keeps C's memory valid, so that Python can have a view of it.
class Lender {
 public:
  // The object that a view of `data` must hold. It is empty if nothing can keep that memory valid.
  virtual Object owner_of(const void* data, bool& is_read_only) = 0;

 protected:
  ~Lender() = default;
};

// What Python gets for C's arrays: views if there is a lender, and otherwise copies.
struct ArrayPolicy {
  Lender* lender = nullptr;
  bool is_read_only = false;
};

// For the arrays of a const struct, whose views are read-only.
inline ArrayPolicy for_const(ArrayPolicy policy) { return {policy.lender, policy.is_read_only || policy.lender}; }

// The items of a CArray.
struct ItemType {
  Element element;
  bool is_const;
  int64_t size;
  PyObject* dtype = nullptr;  // set only for a struct
};

using CheckedNumbers = std::initializer_list<Checked>;

// How the items lie in memory: densely in C's or Fortran's order, or else by `strides`, which count items.
struct Spacing {
  Layout order = C_order;
  CheckedNumbers strides = {};
  bool keeps_gaps = false;  // a copy has these strides too, since C expects them when it gets that copy back
};

// An array in C's memory, whose lengths and address have been checked.
class CArray {
 public:
  CWRAP_SHARED CArray(const Checks& call, const char* name, ItemType item, const void* data, CheckedNumbers lengths,
                      Spacing spacing)
      : call_(call), name_(name), item_(item), is_fortran_(spacing.order == F_order), keeps_gaps_(spacing.keeps_gaps) {
    int64_t shape[kMaxRank];
    int ndim = 0;
    for (Checked length : lengths) shape[ndim++] = call.extent(name, length);
    plan_result(call, item.dtype ? Element{DType::uint8} : item.element, spacing.order, {shape, ndim}, array_);
    array_.data = static_cast<char*>(const_cast<void*>(data));
    if (!data && array_.size())
      call.fail("RuntimeError", "%s has the shape %s, but is a null pointer", name, tuple_text(shape, ndim).c_str());
    bytes_ = call.extent(name, Checked(array_.size()) * item.size);
    array_.set_dense_strides(item.size, is_fortran_);
    is_dense_ = !spacing.strides.size();
    int64_t* stride = array_.stride;
    for (Checked step : spacing.strides) *stride++ = call.narrow<int64_t>(step * item.size, name);
  }

  // An array of `void` or `char` always becomes `bytes`.
  CWRAP_SHARED PyObject* to_python(ArrayPolicy policy = {}) const {
    if (item_.element.dtype == DType::bytes) return PyBytes_FromStringAndSize(array_.data, bytes_);
    bool is_read_only = policy.is_read_only || (policy.lender && item_.is_const);
    Object owner = policy.lender && bytes_ ? policy.lender->owner_of(array_.data, is_read_only) : Object();
    if (owner) return view(array_.data, static_cast<Object&&>(owner), is_read_only);
    Object array = copy();
    // A write to a copy that stands in for a view would never reach C.
    if (is_read_only || (policy.lender && bytes_)) numpy::make_read_only(array.get());
    return array.release();
  }

  // Makes an array that calls `free` when its last view is gone, and cancels the `guard` that would have done so.
  template <class Guard>
  PyObject* adopt(Guard& guard, void (*free)(void*)) const {
    if (!array_.data) return copy().release();
    Object owner = freeing_capsule(array_.data, free);
    guard.cancel();
    return view(array_.data, static_cast<Object&&>(owner), item_.is_const);
  }

  // For a struct's member that is itself an array, of `room` bytes. If that has rows, each has `row` bytes.
  CWRAP_SHARED void expect_within(int64_t room, int64_t row) const {
    if (!is_dense_ || !bytes_) return;
    const bool has_other_rows = row && array_.ndim > 1 && array_.stride[is_fortran_ ? array_.ndim - 1 : 0] != row;
    if (bytes_ > room || has_other_rows)
      call_.fail("ValueError", "%s has the shape %s, which does not suit its member of %lld bytes", name_,
                 tuple_text(array_.shape, array_.ndim).c_str(), static_cast<long long>(room));
  }

 protected:
  // The address of an item of a vector.
  CWRAP_SHARED const char* item_at(int64_t index) const {
    if (index < 0 || index >= array_.shape[0])
      call_.fail("IndexError", "%s has no element %lld", name_, static_cast<long long>(index));
    return array_.data + index * array_.stride[0];
  }

 private:
  // A NumPy array over `data`, or without that, over new memory.
  CWRAP_SHARED Object over(void* data) const {
    auto* descr = item_.dtype ? reinterpret_cast<numpy::Descr*>(item_.dtype) : numpy::descr_of(item_.element.dtype);
    Py_INCREF(&descr->ob_base);  // NumPy takes this reference
    const int flags = data ? numpy::kWritable : is_fortran_ ? numpy::kFContiguous : 0;
    return numpy::entry<numpy::NewFromDescr>(numpy::kNewFromDescr)(
        numpy::array_type, descr, array_.ndim, array_.shape, data ? array_.stride : nullptr, data, flags, nullptr);
  }

  // A new array with the same strides, whose gaps are zeros.
  CWRAP_SHARED Object with_gaps() const {
    Checked before = 0, after = item_.size;
    for (int axis = 0; axis < array_.ndim; axis++) {
      const Checked reach = Checked(array_.stride[axis]) * (array_.shape[axis] - 1);
      if (array_.stride[axis] < 0) before = before - reach;
      else after = after + reach;
    }
    char* memory = static_cast<char*>(calloc(call_.extent(name_, before + after), 1));
    if (!memory) call_.fail("MemoryError", "cannot allocate a copy of %s", name_);
    PyObject* capsule = PyCapsule_New(memory, nullptr, [](PyObject* own) { free(PyCapsule_GetPointer(own, nullptr)); });
    if (!capsule) free(memory);
    return view(memory + before.value, capsule, /* read-only */ false);
  }

  CWRAP_SHARED Object copy() const {
    Object array = keeps_gaps_ && bytes_ ? with_gaps() : over(nullptr);
    if (bytes_ && is_dense_) memcpy(numpy::fields_of(array.get()).data, array_.data, bytes_);
    else if (bytes_) check_status(PyObject_SetItem(array.get(), Py_Ellipsis, over(array_.data).get()));
    return array;
  }

  CWRAP_SHARED PyObject* view(void* data, Object owner, bool is_read_only) const {
    Object array = over(data);
    check_status(numpy::entry<int(PyObject*, PyObject*)>(numpy::kSetBaseObject)(array.get(), owner.release()));
    if (is_read_only) numpy::make_read_only(array.get());
    return array.release();
  }

  CWRAP_SHARED static Object freeing_capsule(void* data, void (*free)(void*)) {
    Object owner = PyCapsule_New(data, nullptr, nullptr);
    PyCapsule_SetContext(owner.get(), reinterpret_cast<void*>(free));
    PyCapsule_SetDestructor(owner.get(), [](PyObject* capsule) {
      [[maybe_unused]] ModuleLock lock;
      auto release = reinterpret_cast<void (*)(void*)>(PyCapsule_GetContext(capsule));
      void* memory = PyCapsule_GetPointer(capsule, nullptr);
      unless_ended([=] { free_in_turn([=] { release(memory); }); });
    });
    return owner;
  }

  const Checks& call_;
  const char* name_;
  ItemType item_;
  bool is_fortran_, keeps_gaps_, is_dense_;
  int64_t bytes_;
  Array array_;  // with strides in bytes
};

// A CArray of numbers. Another array's shape may index it, as in `x[p[n]]`.
template <class T>
struct CNumbers : CArray {
  using CArray::CArray;
  auto operator[](int64_t index) const { return load_as<std::remove_const_t<T>>(item_at(index)); }
};

template <class T>
CNumbers<T> c_array(const Checks& call, const char* name, const void* data, CheckedNumbers lengths,
                    Spacing spacing = {}) {
  constexpr Element element = Traits<T>::element;
  return {call, name,    {element, std::is_const_v<T>, element.bits ? 1 : info(element.dtype).size},
          data, lengths, spacing};
}

// The first item of a struct's member, which is a pointer or an array. The compiler checks that the items are T.
template <class T, class Item>
const void* items_of(Item* member) {
  using Innermost = std::remove_all_extents_t<Item>;
  constexpr bool is_bytes =
      sizeof(std::conditional_t<std::is_void_v<T>, char, T>) == 1 && std::is_same_v<const Innermost, const char>;
  static_assert(is_bytes || may_point_to<T, Innermost>(), "this member has items of another type than is declared");
  return member;
}

// Checks an array against its member, if that is no pointer. A length of 1 stands for any, as it does in older C.
template <class Member, class A>
A within_member(A array) {
  if constexpr (std::extent_v<Member> > 1)
    array.expect_within(sizeof(Member), std::rank_v<Member> > 1 ? sizeof(std::remove_extent_t<Member>) : 0);
  return array;
}

// What C is called with for an array that it supplies. It suits a parameter `T**` or `T*&`, however T is spelled.
template <class T>
struct PointerToSet {
  T** address;

  template <class U>
  operator U*() {
    static_assert(std::is_pointer_v<U>, "with `free` or `borrowed`, C supplies this array, so it must take a T**");
    if constexpr (std::is_pointer_v<U>) (void)pointer_result<T>(U());
    return static_cast<U*>(static_cast<void*>(address));
  }
  template <class U, std::enable_if_t<!std::is_pointer_v<U>, bool> = true>
  operator U*&() const {
    (void)pointer_result<T>(static_cast<U*>(nullptr));
    return *static_cast<U**>(static_cast<void*>(address));
  }
};

template <class T>
PointerToSet<T> pointer_to_set(T** address) {
  return {address};
}

}  // namespace cwrap
