// Reads the argument with which Python chooses a dtype: one of NumPy's, PyTorch's or JAX's, or its name.
//
// All of those become the name, such as "float16". Asking a library for that is slow, and a program uses only a few
// such objects, so a small cache remembers them by their address.
#pragma once
#include "../../calls/match.h"
#include "../keywords.h"

namespace CWRAP_HIDDEN cwrap {

struct ChosenDType {
  PyObject* object;  // the cache holds a reference, so that no other object can take this address
  DType dtype;       // `other` for a packed type, or an unknown name
  char name[23];     // empty if the object is no dtype
};

constexpr int kRememberedDTypes = 16;
inline ChosenDType remembered_dtypes[kRememberedDTypes];
inline unsigned next_remembered_dtype;

inline bool is_dtype_of(const char* library, PyObject* object) {
  PyObject* module = loaded_module(library);
  Object type = module ? optional_attribute(module, "dtype") : Object();
  return type && PyType_Check(type.get()) && PyObject_TypeCheck(object, as_type(type.get()));
}

// The name as a str, or null if the object is no dtype. A class such as `np.float32`, `jnp.bfloat16` or `float` means
// what it means to NumPy.
CWRAP_COLD Object name_of_dtype(PyObject* object) {
  if (PyUnicode_Check(object)) return Object::borrow(object);
  if (is_dtype_of("torch", object) || is_dtype_of("numpy", object)) return PyObject_Str(object);
  if (!PyType_Check(object)) return {};
  PyObject* dtype = call_one(attribute(Object(PyImport_ImportModule("numpy")).get(), "dtype").get(), object);
  if (!dtype) PyErr_Clear();  // as for the abstract `np.floating`
  return dtype ? Object(PyObject_Str(Object(dtype).get())) : Object();
}

CWRAP_COLD ChosenDType remember_dtype(PyObject* object) {
  ChosenDType chosen{object, DType::other, {}};
  Object name = name_of_dtype(object);
  Py_ssize_t length = 0;
  const char* text = name ? PyUnicode_AsUTF8AndSize(name.get(), &length) : nullptr;
  if (!text) PyErr_Clear();
  if (!text || strlen(text) != size_t(length)) return chosen;
  if (!PyUnicode_Check(object) && !strncmp(text, "torch.", 6)) {
    text += 6;
    length -= 6;
    if (length > 3 && !strcmp(text + length - 3, "_x2")) length -= 3;  // PyTorch counts packed pairs
  }
  if (size_t(length) >= sizeof chosen.name) return chosen;
  memcpy(chosen.name, text, length);
  chosen.dtype = dtype_named(chosen.name);
  ChosenDType& entry = remembered_dtypes[next_remembered_dtype++ % kRememberedDTypes];
  PyObject* forgotten = entry.object;
  entry = chosen;
  Py_IncRef(object);
  Py_DecRef(forgotten);
  return chosen;
}

CWRAP_INLINE const ChosenDType* remembered_dtype(PyObject* object) {
  for (const ChosenDType& entry : remembered_dtypes)
    if (entry.object == object) return &entry;
  return nullptr;
}

CWRAP_SHARED bool is_dtype(PyObject* object, const char* name) {
  const ChosenDType* known = remembered_dtype(object);
  return !strcmp(known ? known->name : remember_dtype(object).name, name);
}

inline Match match_dtype(const Frame& frame, int index, const char* name, bool is_default = false) {
  return (frame.is_none(index) ? is_default : is_dtype(frame.object(index), name)) ? Match::exact : Match::none;
}

CWRAP_COLD void expect_chosen(const Frame& frame, int index, const char* name) {
  if (!frame.is_none(index) && is_dtype(frame.object(index), name)) return;
  frame.fail("TypeError", "%s must be the dtype %s, got %s", frame.name(index), name,
             python_text("%.80R", frame.object(index)).c_str());
}

// Returns the name, which the wrapper keeps in the argument's variable.
template <size_t Size>
CWRAP_INLINE const char* read_dtype(const Frame& frame, int index, const char (&name)[Size], bool is_default = false) {
  static_assert(Size <= sizeof ChosenDType::name);
  if (is_default && frame.is_none(index)) return name;
  const ChosenDType* known = remembered_dtype(frame.object(index));
  if (CWRAP_UNLIKELY(!known || memcmp(known->name, name, Size))) expect_chosen(frame, index, name);
  return name;
}

// For a dispatcher's `switch`: the dtype that the parameter `index` of `signature` chooses. It is `other` until an
// earlier call has filled the caches.
CWRAP_INLINE DType chosen_dtype_at(int index, const Signature& signature, PyObject* const* args, Py_ssize_t nargs,
                                   PyObject* kwnames) {
  [[maybe_unused]] ModuleLock lock;
  PyObject* object = index < nargs ? args[index] : Py_None;
  if (index >= nargs && kwnames) {
    if (CWRAP_UNLIKELY(!signature.keywords)) return DType::other;
    for (Py_ssize_t k = 0; k < tuple_size(kwnames) && object == Py_None; k++) {
      PyObject *key = tuple_item(kwnames, k), **names = signature.keywords->names;
      if (key == names[index] || find_keyword(names, signature.parsed->visible, key) == index) object = args[nargs + k];
    }
  }
  if (object == Py_None) return kNotChosen;
  const ChosenDType* known = remembered_dtype(object);
  return known ? known->dtype : DType::other;
}

}  // namespace cwrap
