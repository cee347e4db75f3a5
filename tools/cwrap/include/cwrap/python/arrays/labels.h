// pandas and xarray pair elements by label, and C pairs them by position. A call is refused where the two differ.
#pragma once
#include "../frame.h"

namespace CWRAP_HIDDEN cwrap {

inline bool is_instance_of(PyObject* object, const char* module_name, const char* class_name) {
  PyObject* module = loaded_module(module_name);
  Object type = module ? optional_attribute(module, class_name) : Object();
  return type && check_status(PyObject_IsInstance(object, type.get()));
}

// One axis of a Series, a DataFrame or a DataArray.
struct LabelledAxis {
  Object name;            // only xarray names its dimensions
  Object index;           // a pandas.Index; in xarray there may be none
  const char* dimension;  // where the declaration's "[n]" starts; null for a leading axis
  int from_end;           // of a leading axis: how many more of those follow it
  int64_t length;

  // Whether C may pair the elements of the two axes: both have one declared dimension, or they broadcast together.
  CWRAP_COLD bool pairs_with(const LabelledAxis& other) const {
    if (length != other.length) return false;  // it broadcasts, or the check of shapes reports it
    if (!dimension || !other.dimension) return !dimension && !other.dimension && from_end == other.from_end;
    return has_dimension(other.dimension);
  }

  bool has_dimension(const char* other) const {
    return dimension && !strncmp(dimension, other, size_t(dimension_end(dimension) - dimension));
  }

  CWRAP_COLD bool has_name_of(const LabelledAxis& other) const {
    return !name || !other.name || check_status(PyObject_RichCompareBool(name.get(), other.name.get(), Py_EQ));
  }

  CWRAP_COLD bool has_labels_of(const LabelledAxis& other) const {
    if (!has_name_of(other)) return false;
    return !index || !other.index || is_true(PyObject_CallMethod(index.get(), "equals", "(O)", other.index.get()));
  }

  // Whether the two have the same labels in another order.
  CWRAP_COLD bool is_shuffle_of(const LabelledAxis& other) const {
    if (!index || !other.index || has_labels_of(other) || !has_name_of(other)) return false;
    Object missing = PyObject_CallMethod(index.get(), "difference", "(OO)", other.index.get(), Py_False);
    return PyObject_Size(missing.get()) == 0;
  }

  // Two arrays of `[3]` may hold unrelated things, unlike two of `[n]`.
  bool has_literal_length() const { return dimension && dimension[1] >= '0' && dimension[1] <= '9'; }
};

// The axes of an argument. It has none unless it is a pandas or xarray object.
class Labels {
 public:
  // `shape` is the declared one, such as "[m][n]".
  CWRAP_COLD Labels(PyObject* object, const char* shape) {
    const bool is_xarray = is_instance_of(object, "xarray", "DataArray");
    if (!is_xarray && !is_instance_of(object, "pandas", "Series") && !is_instance_of(object, "pandas", "DataFrame"))
      return;
    if (shape[1] == '*' || shape[1] == '.') shape = dimension_end(shape);
    Object lengths = attribute(object, "shape"), axes = attribute(object, is_xarray ? "dims" : "axes");
    int rank = int(tuple_size(lengths.get())), leading = rank;
    for (const char* at = shape; *at; at = dimension_end(at)) leading--;
    for (; leading >= 0 && rank <= kMaxRank && count_ < rank; count_++) {
      LabelledAxis& axis = axes_[count_];
      (is_xarray ? axis.name : axis.index) = PySequence_GetItem(axes.get(), count_);
      if (is_xarray) {
        Object index = PyObject_CallMethod(attribute(object, "indexes").get(), "get", "(O)", axis.name.get());
        if (index.get() != Py_None) axis.index = static_cast<Object&&>(index);
      }
      axis.dimension = count_ < leading ? nullptr : shape;
      axis.from_end = leading - 1 - count_;
      axis.length = PyLong_AsLongLong(tuple_item(lengths.get(), count_));
      if (axis.dimension) shape = dimension_end(shape);
    }
  }

  explicit operator bool() const { return count_; }

  CWRAP_COLD bool is_aligned_with(const Labels& other) const {
    for (const LabelledAxis& axis : *this)
      if (!suits(axis, other)) return false;
    return !is_transpose_of(other);
  }

  // Forgets the axes whose dimensions are not among `dimensions`, which is a shape such as "[m][k]".
  CWRAP_COLD void keep_only(const char* dimensions) {
    int kept = 0;
    for (int i = 0; i < count_; i++) {
      bool is_named = false;
      for (const char* at = dimensions; *at; at = dimension_end(at)) is_named |= axes_[i].has_dimension(at);
      if (is_named && kept != i) axes_[kept] = static_cast<LabelledAxis&&>(axes_[i]);
      if (is_named) kept++;
    }
    count_ = kept;
  }

  const LabelledAxis* begin() const { return axes_; }
  const LabelledAxis* end() const { return axes_ + count_; }

 private:
  // Whether one of our axes agrees with the axes of `other`. Only C knows which axis of `a[n][n]` meets that of `b[n]`,
  // so one pair that agrees will do.
  CWRAP_COLD bool suits(const LabelledAxis& axis, const Labels& other) const {
    bool is_paired = false, has_match = false;
    for (const LabelledAxis& theirs : other) {
      if (!axis.pairs_with(theirs)) continue;
      if (axis.is_shuffle_of(theirs)) return false;
      is_paired = true;
      for (const LabelledAxis& ours : *this) has_match |= ours.pairs_with(theirs) && ours.has_labels_of(theirs);
    }
    return !is_paired || has_match || axis.has_literal_length();
  }

  // Whether two of the axes have each other's labels, which suits() would let pass.
  CWRAP_COLD bool is_transpose_of(const Labels& other) const {
    for (int i = 0; i < count_ && count_ == other.count_; i++) {
      if (!axes_[i].pairs_with(other.axes_[i]) || axes_[i].has_labels_of(other.axes_[i])) continue;
      for (int j = 0; j < i; j++)
        if (axes_[j].pairs_with(other.axes_[j]) && axes_[i].has_labels_of(other.axes_[j]) &&
            axes_[j].has_labels_of(other.axes_[i]))
          return true;
    }
    return false;
  }

  LabelledAxis axes_[kMaxRank];
  int count_ = 0;
};

[[noreturn]] CWRAP_COLD void fail_labels(const char* function, const char* first, const char* second) {
  fail("ValueError",
       "%s(): %s and %s have different labels, but C pairs their elements by position: align them with "
       "reindex_like() or transpose(), or pass .to_numpy()",
       function, first, second);
}

CWRAP_COLD void expect_aligned_labels(const char* function, Parameter first, PyObject* first_object, Parameter second,
                                      PyObject* second_object) {
  Labels first_labels(first_object, first.shape);
  if (first_labels && !first_labels.is_aligned_with(Labels(second_object, second.shape)))
    fail_labels(function, first.name, second.name);
}

// Compares the argument `index` with each array before it.
CWRAP_COLD void expect_aligned_labels(const Frame& frame, int index) {
  for (int earlier = 0; earlier < index && frame.parameter(index).shape; earlier++)
    if (frame.parameter(earlier).shape)
      expect_aligned_labels(frame.signature.function, frame.parameter(earlier), frame.object(earlier),
                            frame.parameter(index), frame.object(index));
}

}  // namespace cwrap
