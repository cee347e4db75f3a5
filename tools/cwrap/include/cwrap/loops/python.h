// The loop of a CPython wrapper. It reads the operands from Python objects, makes the outputs, releases the GIL while
// the elements run, and stops now and then for Ctrl-C.
//
// The same wrapper also serves as the inner loop of a NumPy ufunc. Its arguments are then all one UfuncPiece, from
// which the operands are read in their place.
#pragma once
#include "../python/structs/records.h"
#include "ufunc_piece.h"
// After Python.h:
#include "pace.h"

namespace CWRAP_HIDDEN cwrap {

class PythonLoop : public Walk {
 public:
  CWRAP_INLINE PythonLoop(Arguments& call, Operand* operands) : Walk(call, operands), call_(call) {
    if (CWRAP_UNLIKELY(call.given(0) && Py_TYPE(call.args[0]) == UfuncPiece::type))
      ufunc_ = reinterpret_cast<const UfuncPiece*>(call.args[0]);
  }

  CWRAP_INLINE ~PythonLoop() {
    for (int i = 0; i < outputs_; i++)
      if (objects_[i]) drop_reference(objects_[i]);
  }

  CWRAP_INLINE void broadcast() {
    if (first_producer_ == Producer::none) return;  // numbers alone
    call_.first_tensor = first_producer_ == Producer::torch ? Py_None : nullptr;
    call_.first_form = 0;
    find_shape();
  }

  void release_gil(bool condition = true) { releases_gil_ = condition; }

  // Issues a rule's warning once for the whole loop. Under a ufunc it is only counted, since more pieces may follow.
  void warn(const Warning& warning) {
    if (ufunc_ && ufunc_->tally) return ufunc_->tally->add(rules_++, warning, size_);
    if (warning.count)
      cwrap::warn(warning.type, ndim_ ? with_count(warning.message, warning.count, size_) : warning.message);
  }

  // A new reference to an output. If there were no leading dimensions it is a single value, whose object `pack` makes.
  template <class T, class Pack>
  CWRAP_INLINE PyObject* to_python(const Each<T>& output, Pack pack) {
    PyObject* array = take_object(output.operand);
    return array ? array : pack(*reinterpret_cast<const T*>(output.operand.array.data));
  }

  template <class T>
  CWRAP_INLINE PyObject* to_python(const Each<T>& output) {
    return to_python(output, [&](const T& value) {
      if constexpr (Traits<T>::element.dtype == DType::other) return output.operand.record->pack(call_, &value);
      else return cwrap::to_python(value);
    });
  }

  // An output of `char`: a str for a single value, and otherwise an array of dtype S1.
  PyObject* to_characters(const Each<uint8_t>& output) {
    Object codes = to_python(output, [](uint8_t code) { return character_to_python(char(code)); });
    if (output.operand.is_supplied || !numpy::is_array(codes.get())) return codes.release();
    return PyObject_CallMethod(codes.get(), "view", "s", "S1");
  }

  template <class T, int Rank>
  PyObject* to_python(const EachArray<T, Rank>& output) {
    return take_object(output.operand);
  }

 protected:
  CWRAP_INLINE bool is_absent(int index, bool nullable) const {
    return nullable ? call_.is_none(index) : !call_.given(index);
  }
  bool has_written_memory() const { return has_written_memory_; }
  bool refuses_overlap() const { return !ufunc_; }  // NumPy has checked, and `reduce` overlaps on purpose

  // Reads the argument if it is a single number. It returns false if it must be read as an array.
  template <class T>
  CWRAP_INLINE bool read_number(int index, T& value) const {
    PyTypeObject* type = Py_TYPE(call_.args[index]);
    if (type != &PyFloat_Type && type != &PyLong_Type) {
      if (type == numpy::array_type ? numpy::fields_of(call_.args[index]).ndim
                                    : ufunc_ || !is_number(call_.args[index]))
        return false;
    }
    value = call_.scalar<T>(index);
    return true;
  }

  CWRAP_SHARED void read(Operand& operand) {
    PyObject* object = call_.args[operand.parameter];
    Producer producer = Producer::numpy;
    if (is_plain_array(object, operand)) describe_plain(object, operand);
    else if (ufunc_) ufunc_->describe(operand);
    else producer = read_other(operand, object);
    if (first_producer_ == Producer::none) first_producer_ = producer;
  }

  template <class T, int Rank, unsigned Flags>
  View<T, batched(Rank)> read_packed(int index) {
    auto whole = call_.array<T, batched(Rank), C_order, Flags>(index);
    if (first_producer_ == Producer::none) first_producer_ = call_.first_tensor ? Producer::torch : Producer::numpy;
    has_written_memory_ |= !std::is_const_v<T>;
    return whole;
  }

  // Gives an output its memory: that of `out=`, a new array, or room for a single value.
  CWRAP_SHARED void make(Operand& operand, Shape core) {
    PyObject*& object = objects_[outputs_++] = nullptr;
    const int index = operand.parameter;
    JoinedShape whole(shape(), core);
    if (ufunc_ || call_.count == out_slot(operand) + 1) object = supplied(operand, whole.shape());
    if (object) return;
    if (!whole.ndim) {
      bool is_small = operand.itemsize <= int64_t(sizeof operand.single);
      return operand.set_single(is_small ? operand.single
                                         : call_.hold<HeldMemory>(index).allocate(call_, operand.itemsize, false));
    }
    if (operand.record) {
      object = allocate_records(call_, index, *operand.record, operand.spec, whole.shape(), operand.array).release();
      return;
    }
    if (!core.ndim && !call_.first_tensor) {  // NumPy checks the size itself
      object = Object(numpy::new_array(operand.spec.element.dtype, ndim_, shape_, false, false)).release();
      return describe_plain(object, operand);
    }
    ArraySpec spec = operand.spec;
    spec.flags |= Uninitialized;  // each piece is zeroed when its turn comes
    if (ndim_) spec.layout = C_order;
    object = allocate_array(call_, index, spec, {}, whole.shape(), operand.array).release();
    operand.array.set_dense_strides(operand.itemsize, spec.fortran());
  }

  template <class T, int Rank>
  View<T, batched(Rank)> make_packed(Operand& operand, Shape core) {
    constexpr ArraySpec spec = spec_of<T, batched(Rank), C_order, 0>;
    Returned returned;
    auto whole = new_view<View<T, batched(Rank)>>(operand.parameter, spec, [&](ArraySpec, Array& array) {
      make_output(call_, operand.parameter, spec, shape(), core, array, returned);
    });
    has_written_memory_ |= operand.is_supplied = returned.supplied;
    objects_[outputs_++] = returned.to_python();
    return whole;
  }

  CWRAP_SHARED void walk(Piece piece) {
    if (!size_) return;
    try {
      if (is_short()) walk_short(piece);
      else walk_with_pauses(piece);
    } catch (...) {
      if (ndim_ && !ufunc_) rethrow_with_index();
      throw;
    }
  }

 private:
  // Runs one element at a time, and looks for Ctrl-C after each. As soon as one is quick, the rest run together.
  CWRAP_INLINE void walk_short(Piece piece) {
    while (true) {
      int64_t start = size_ > 1 ? coarse_milliseconds() : 0;
      ReleaseGil gil(releases_gil_);
      walk_short_to(done_ + 1, piece);
      if (done_ == size_) return;
      if (coarse_milliseconds() - start < Pace::kQuick) return walk_short_to(size_, piece);
      gil.retake();
      check_status(PyErr_CheckSignals());
    }
  }

  CWRAP_SHARED void walk_with_pauses(Piece piece) {
    plan(!ufunc_ || !is_reduction());
    for (Pace pace(size_); done_ < size_;) {
      ReleaseGil gil(releases_gil_);
      do walk_to(pace.next_stop(), piece);
      while (done_ < size_ && !pace.is_time_for_signals(done_));
      gil.retake();
      if (done_ < size_) check_status(PyErr_CheckSignals());
    }
  }

  static bool is_plain_array(PyObject* object, const Operand& operand) {
    return Py_TYPE(object) == numpy::array_type && !operand.record && !operand.is_written() &&
           numpy::fields_of(object).descr == numpy::descrs[int(operand.spec.element.dtype)];
  }

  static CWRAP_INLINE void describe_plain(PyObject* object, Operand& operand) {
    const numpy::Fields& fields = numpy::fields_of(object);
    Array& array = operand.array;
    operand.set_single(fields.data);
    array.ndim = fields.ndim;
    for (int axis = 0; axis < fields.ndim; axis++) {
      array.shape[axis] = fields.shape[axis];
      array.stride[axis] = fields.strides[axis];
    }
  }

  // Reads any operand but a plain NumPy array of C's own dtype. It returns `none` for a single struct, which is no
  // array.
  CWRAP_SHARED Producer read_other(Operand& operand, PyObject* object) {
    const int index = operand.parameter;
    ArraySpec spec = operand.spec;
    Array& array = operand.array;
    if (operand.is_written()) return read_written(operand, object);
    Producer producer = Producer::other;
    if (operand.record && !spec.rank && (PyTuple_Check(object) || is_record_scalar(object, *operand.record))) {
      operand.set_single(call_.hold<HeldMemory>(index).allocate(call_, operand.itemsize, false));
      operand.record->unpack(call_, index, array.data);
      return Producer::none;
    }
    if (operand.record) {
      producer = describe_records(call_, index, object, *operand.record, spec, array);
    } else if (is_list(object)) {
      ArraySpec whole{spec.element, int8_t(batched(spec.rank)), C_order, Convert | Uninitialized};
      convert_array(call_, index, whole, operand.cast, array);
      array.set_dense_strides(array.itemsize);
    } else {
      producer = describe_array_like(call_, index, object, array);
      if (producer == Producer::none && !spec.rank) cwrap::read_number(call_, call_.name(index), object, spec.element);
      if (producer == Producer::none && is_number(object)) return producer;  // its rank is what is wrong
      if (producer == Producer::none) fail_dtype(call_, index, object, spec, nullptr);
      if (match_array(array.element, spec) == Match::none) fail_dtype(call_, index, object, spec, &array);
    }
    if (!array.data && array.size()) fail_no_memory(call_, index);
    return producer;
  }

  // Reads an array that the kernel writes to. It must have C's own dtype.
  CWRAP_SHARED Producer read_written(Operand& operand, PyObject* object) {
    const int index = operand.parameter;
    Array& array = operand.array;
    Producer producer;
    if (operand.record) {
      producer = describe_records(call_, index, object, *operand.record, operand.spec, array);
    } else {
      numpy::warn_of_shared_memory(object, call_.name(index));
      producer = describe_array(call_, index, object, array);
      if (producer == Producer::none) fail_dtype(call_, index, object, operand.spec, nullptr);
      if (operand.holds_characters) read_characters(operand, object, producer);
      if (!has_dtype(array.element, operand.spec)) fail_dtype(call_, index, object, operand.spec, &array);
      if (producer == Producer::torch) tensors::prepare_write(call_, index, object);
    }
    expect_usable_in_place(call_, index, operand.spec, array);
    if (!array.data && array.size()) fail_no_memory(call_, index);
    has_written_memory_ = true;
    return producer;
  }

  // `out=` takes the S1 that a call returns, and plain bytes too.
  CWRAP_COLD void read_characters(Operand& operand, PyObject* object, Producer producer) const {
    Array& array = operand.array;
    if (producer == Producer::numpy && array.itemsize == 1 && numpy::fields_of(object).descr->kind == 'S')
      array.element = {DType::uint8};
    if (!has_dtype(array.element, operand.spec))
      call_.fail("TypeError", "out must have the dtype S1 for %s", call_.name(operand.parameter));
  }

  // The slot of `out`, which comes just before the outputs. `output` must be the one that is being made.
  int out_slot(const Operand& output) const { return output.parameter - outputs_; }

  // A new reference to what `out=` holds for this output, or null.
  CWRAP_SHARED PyObject* supplied(Operand& operand, Shape wanted) {
    PyObject* object = ufunc_ ? Py_None : supplied_output(call_, operand.parameter);
    if (!object) return nullptr;
    if (ufunc_) ufunc_->describe(operand);
    else read_written(operand, object);
    expect_out_shape(call_, operand.parameter, operand.array, wanted);
    has_written_memory_ = operand.is_supplied = true;
    return Py_NewRef(object);
  }

  PyObject* take_object(const Operand& output) {
    PyObject*& held = objects_[&output - (end() - outputs_)];
    PyObject* object = held;
    held = nullptr;
    return object;
  }

  // Whether NumPy is reducing along this piece. An input that does not move is then also the output, and must not be
  // spread into a buffer.
  bool is_reduction() const {
    for (const Operand& operand : *this)
      if (operand.is_output && !operand.array.stride[0]) return true;
    return false;
  }

  // Adds the index of the element to the exception that is being handled, in its message or as a note.
  CWRAP_COLD void rethrow_with_index() const {
    Text where = Text() << "at index " << index_text(done_);
    try {
      throw;
    } catch (const PythonError&) {
    } catch (const Error& error) {
      fail(error.type, Text(error.message) << " (" << where << ")", error.error_number);
    } catch (...) {
      raise_current();
    }
    SavedError error = SavedError::take();
    Object(PyObject_CallMethod(error.get(), "add_note", "s", where.c_str()));
    error.restore();
    throw_python_error();
  }

  Arguments& call_;
  const UfuncPiece* ufunc_ = nullptr;
  Producer first_producer_ = Producer::none;
  bool releases_gil_ = false;
  bool has_written_memory_ = false;
  int rules_ = 0;
  int outputs_ = 0;
  PyObject* objects_[kMaxParameters];  // of the outputs, in order; null for a number
};

template <int Count>
CWRAP_INLINE Loop<PythonLoop, Count> start_loop(Arguments& call) {
  return Loop<PythonLoop, Count>(call);
}

}  // namespace cwrap
