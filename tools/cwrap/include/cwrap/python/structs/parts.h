// Finds the parts of an argument that holds several, as a sparse matrix holds its arrays, and puts each into a slot.
//
//   static cwrap::Form form_Csc{"Csc", "shape[0]!, shape[1]!, data!, indices!, indptr!", "scipy.sparse.csc_array"};
//   ...
//   cwrap::Parts<6> parts(call);
//   parts.find(0, form_Csc, /* first slot */ 1);
//   auto view_a_x = call.array<const double, 1>(3);
//
// From then on a part is read, checked and named in messages as any other argument is.
#pragma once
#include "struct_class.h"

namespace CWRAP_HIDDEN cwrap {

// What one step of a path leads to, or nothing. Any other exception, as from a property, is the caller's to see.
CWRAP_SHARED Object after_step(PyObject* object, PyObject* step, bool has_keys) {
  const bool is_index = PyLong_Check(step);
  if (has_keys && !check_status(PySequence_Contains(object, step))) return {};  // a defaultdict would gain the key
  PyObject* value = has_keys || is_index ? PyObject_GetItem(object, step) : PyObject_GetAttr(object, step);
  if (value) return value;
  const bool is_missing = is_index ? PyErr_ExceptionMatches(PyExc_IndexError) || PyErr_ExceptionMatches(PyExc_TypeError)
                                   : PyErr_ExceptionMatches(PyExc_AttributeError);
  if (!is_missing) throw_python_error();
  PyErr_Clear();
  return {};
}

// Where an object has one part.
struct Source {
  Object path;  // a tuple of the steps from the object: a str is an attribute or a key, and an int is an index
  bool is_optional = false, is_inferred = false, refuses_none = false;

  PyObject* first_step() const { return tuple_item(path.get(), 0); }
};

// The parts of one type. In `text`, each path may be followed by `=` if the part has a default, by `?` if the arrays
// give it, and by `!` if it may not be None.
struct Form {
  const char* name;
  const char* text;
  const char* classes;                  // those of `instance_of`, separated by ", "
  const StructClass* result = nullptr;  // the named tuple that stands for a returned struct
  // parse() makes the rest on first use.
  Source* sources = nullptr;
  int count = 0;
  PyObject* class_names = nullptr;

  CWRAP_COLD void parse() {
    Source* parsed = new Source[strlen(text) / 2 + 1];
    int found = 0;
    for (const char* at = text; *at; at += strspn(at, ", ")) {
      Source& source = parsed[found++];
      Object steps = PyList_New(0);
      do {
        const bool is_index = *at == '[';
        at += is_index || *at == '.';
        const size_t length = strcspn(at, ".[]=?!,");
        const Text step = Text().add("%.*s", int(length), at);
        Object made = is_index ? PyLong_FromLong(atol(step.c_str())) : PyUnicode_InternFromString(step.c_str());
        check_status(PyList_Append(steps.get(), made.get()));
        at += length + is_index;
      } while (*at == '.' || *at == '[');
      source.path = PyList_AsTuple(steps.get());
      for (; *at && *at != ','; at++)
        (*at == '=' ? source.is_optional : *at == '?' ? source.is_inferred : source.refuses_none) = true;
    }
    class_names = parse_classes().release();
    sources = parsed;
    count = found;
  }

  // A list with a tuple of the module's name and its own name for each class.
  CWRAP_COLD Object parse_classes() const {
    Object all = PyList_New(0);
    for (const char* at = classes; *at; at += strspn(at, ", ")) {
      const char *end = at + strcspn(at, ","), *own = end;
      while (own > at && own[-1] != '.') own--;
      const Text module = own == at ? Text() << "builtins" : Text().add("%.*s", int(own - 1 - at), at);
      Object pair = tuple({PyUnicode_InternFromString(module.c_str()),
                           PyUnicode_InternFromString(Text().add("%.*s", int(end - own), own).c_str())});
      check_status(PyList_Append(all.get(), pair.get()));
      at = end;
    }
    return all;
  }

  // Whether the object is of one of the `classes`. A class whose module is not imported can have no instances.
  CWRAP_SHARED bool has_class_of(PyObject* object) const {
    for (Py_ssize_t i = 0; i < PyList_Size(class_names); i++) {
      PyObject* pair = PyList_GetItem(class_names, i);
      PyObject* module = PyDict_GetItem(PyImport_GetModuleDict(), tuple_item(pair, 0));
      if (!module || module == Py_None) continue;
      Object type = after_step(module, tuple_item(pair, 1), false);  // another release of the library may lack it
      if (type && check_status(PyObject_IsInstance(object, type.get()))) return true;
    }
    return false;
  }

  // The parts that a caller gives, as in "shape[0], data".
  CWRAP_COLD Text listed() const {
    Text all;
    for (const char* at = text; *at; at += strspn(at, ", ")) {
      const int length = int(strcspn(at, "=?!,"));
      if (at[length] != '?') all.add(*all.c_str() ? ", %.*s" : "%.*s", length, at);
      at += strcspn(at, ",");
    }
    return all;
  }
};

// The test that `match` makes. Its flag, Py_TPFLAGS_MAPPING, has no name in the limited API.
inline bool is_mapping(PyObject* object) { return PyType_GetFlags(Py_TYPE(object)) & (1 << 6); }

// Takes one object apart. With `only_trying`, as for choosing an overload, a fault makes find() return false.
class PartFinder {
 public:
  PartFinder(const Frame& call, int index, Form& form, Object* found, bool only_trying)
      : call_(call), index_(index), form_(form), found_(found), only_trying_(only_trying) {}

  CWRAP_SHARED bool find() {
    if (!form_.sources) form_.parse();
    PyObject* object = call_.object(index_);
    const bool is_result = form_.result && PyObject_TypeCheck(object, as_type(form_.result->type));
    if (*form_.classes && !is_result && !form_.has_class_of(object)) return refuse_class(object);
    const bool has_names =
        !is_result && PyTuple_Check(object) && !PyTuple_CheckExact(object) && optional_attribute(object, "_fields");
    if (!(PyTuple_Check(object) && !has_names ? by_position(object) : by_name(object))) return false;
    for (int i = 0; i < form_.count; i++) {
      if (found_[i].get() == Py_None && form_.sources[i].refuses_none)
        return refuse("TypeError", name_of_part(i) << " must not be None");
    }
    return true;
  }

 private:
  // A tuple has all the parts, as a result does, or else only those that the arrays do not give.
  bool by_position(PyObject* tuple) {
    const Py_ssize_t size = tuple_size(tuple);
    Py_ssize_t next = 0;
    bool is_short = false;
    for (int i = 0; i < form_.count; i++) {
      if (form_.sources[i].is_inferred && size != form_.count) continue;
      if (next < size) found_[i] = Object::borrow(tuple_item(tuple, next++));
      else is_short |= !form_.sources[i].is_optional;
    }
    if (next == size && !is_short) return true;
    return refuse("TypeError",
                  Text().add("%s must have the items (%s), got a tuple of %zd", name(), form_.listed().c_str(), size));
  }

  bool by_name(PyObject* object) {
    const bool has_keys = !PyTuple_Check(object) && is_mapping(object);
    if (has_keys && !has_known_keys(object)) return false;
    bool is_meant = has_keys || *form_.classes;  // where every part has a default, any object would otherwise do
    for (int i = 0; i < form_.count; i++) {
      const Source& source = form_.sources[i];
      // Any object may have a `size` that means something else, but a key or a tuple's field is meant for C.
      if (source.is_inferred && !has_keys && !PyTuple_Check(object)) continue;
      Object value = Object::borrow(object);
      for (Py_ssize_t depth = 0; value && depth < tuple_size(source.path.get()); depth++)
        value =
            after_step(value.get(), tuple_item(source.path.get(), depth), depth ? is_mapping(value.get()) : has_keys);
      if (!value && !source.is_optional && !source.is_inferred) return refuse_missing(object, i);
      is_meant |= bool(value);
      found_[i] = static_cast<Object&&>(value);
    }
    return is_meant || refuse("TypeError", expected_form(object));
  }

  // A misspelt key would otherwise leave a part at its default.
  bool has_known_keys(PyObject* mapping) {
    Object keys = PySequence_Tuple(mapping);
    for (Py_ssize_t k = 0; k < tuple_size(keys.get()); k++) {
      PyObject* key = tuple_item(keys.get(), k);
      bool is_known = false;
      for (int i = 0; i < form_.count && !is_known && PyUnicode_Check(key); i++)
        is_known = key == form_.sources[i].first_step() || !PyUnicode_Compare(key, form_.sources[i].first_step());
      if (!is_known)
        return refuse("TypeError", Text().add("%s has the unknown key %s; a %s has %s", name(),
                                              python_text("%R", key).c_str(), form_.name, form_.listed().c_str()));
    }
    return true;
  }

  CWRAP_COLD bool refuse_class(PyObject* object) const {
    const char* choice = strchr(form_.classes, ',') ? "one of " : "a ";
    return refuse("TypeError",
                  Text().add("%s must be %s%s, got %s", name(), choice, form_.classes, type_name(object).c_str()));
  }

  CWRAP_COLD bool refuse_missing(PyObject* object, int part) const {
    return refuse("TypeError", name_of_part(part) << " is missing: " << expected_form(object));
  }

  CWRAP_COLD Text expected_form(PyObject* object) const {
    return Text().add("%s must be a tuple, a mapping or an object with %s, got %s", name(), form_.listed().c_str(),
                      type_name(object).c_str());
  }

  CWRAP_COLD bool refuse(const char* type, const Text& message) const {
    if (!only_trying_) call_.fail(type, "%s", message.c_str());
    return false;
  }

  const char* name() const { return call_.name(index_); }

  CWRAP_COLD Text name_of_part(int part) const {
    const char* at = form_.text;
    while (part--) at = strchr(at, ' ') + 1;
    return Text().add("%s.%.*s", name(), int(strcspn(at, "=?!,")), at);
  }

  const Frame& call_;
  int index_;
  Form& form_;
  Object* found_;
  bool only_trying_;
};

// While this exists, the call has Count slots: its parameters, and then their parts. It holds each part, since a
// property may have made it, and a mapping may lose it.
template <int Count>
class Parts {
 public:
  explicit Parts(Frame& call) : call_(call), own_slots_(call.args), own_count_(call.count) {
    for (int i = 0; i < Count; i++) slots_[i] = i < own_count_ ? own_slots_[i] : nullptr;
    call.args = slots_;
    call.count = Count;
  }
  Parts(const Parts&) = delete;
  ~Parts() {
    call_.args = own_slots_;
    call_.count = own_count_;
  }

  // Puts the parts of the argument `index` into the slots from `first` on.
  bool find(int index, Form& form, int first, bool only_trying = false) {
    if (!PartFinder(call_, index, form, held_ + first, only_trying).find()) return false;
    for (int i = first; i < first + form.count; i++) slots_[i] = held_[i].get();
    return true;
  }

  // For None, those slots stay empty.
  void find_unless_none(int index, Form& form, int first) {
    if (!call_.is_none(index)) find(index, form, first);
  }

 private:
  Frame& call_;
  PyObject* const* own_slots_;
  int own_count_;
  PyObject* slots_[Count];
  Object held_[Count + 1];
};

// Rates an argument for an overload. `rate()` rates the slots of its parts.
template <int Count, class Rate>
Match match_parts(Frame& call, int index, Form& form, int first, Rate rate) {
  if (!call.given(index)) return Match::exact;
  Parts<Count> parts(call);
  return parts.find(index, form, first, /* only_trying */ true) ? rate() : Match::none;
}

// A caller need not give a length that the arrays have, but one that is given must be right.
template <class T>
void expect_inferred(const Arguments& call, int index, T length) {
  if (call.given(index) && call.scalar<int64_t>(index) != int64_t(length))
    call.fail("ValueError", "%s is %s, but the arrays make it %lld", call.name(index),
              python_text("%S", call.object(index)).c_str(), static_cast<long long>(length));
}

}  // namespace cwrap
