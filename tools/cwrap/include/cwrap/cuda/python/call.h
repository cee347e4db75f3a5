// `call` in a CPython wrapper with `device: cuda`.
//
// The first array on a GPU decides the call's library and device, and the others must agree with it. With PyTorch and
// CuPy, the call runs on the library's current stream and allocates through the library. Any other library's arrays
// need more care, which ordering.h provides, and their outputs must come through `out=`. A call without
// arrays allocates through whichever of the two libraries the program uses.
#pragma once
#include "../../python/module.h"
// After Python.h:
#include "../per_device.h"
#include "../scope.h"
#include "ordering.h"
#include "producers.h"
#include "torch.h"

namespace CWRAP_HIDDEN cwrap {
namespace cuda {

// Scratch memory from CUDA: from the module's pool, or under capture from the graph, which keeps it for its replays.
struct StreamMemory : Held {
  void* block = nullptr;
  cudaStream_t stream;
  ~StreamMemory() override {
    if (block) succeeds(cudaFreeAsync(block, stream));
  }
};

// Has the methods of Arguments. An array with the flag OnCuda is read or made on the GPU, and any other is passed on to
// Arguments.
class GpuArguments : public OnGpu<GpuArguments, Arguments> {
 public:
  using OnGpu::OnGpu;
  using Unlocked = ReleaseGil;

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> array(int index) {
    if constexpr (Flags == OnCuda && is_plain<T, Rank> && Order <= F_order && !is_complex<std::remove_const_t<T>>) {
      dlpack::Tensor tensor;
      if (CWRAP_LIKELY(tensors::borrow_plain(*this, index, false, tensor) &&
                       dlpack::is_dense<T, Rank>(tensor, Order == F_order, dlpack::kCuda))) {
        View<T, Rank> view;
        view.set_dense(index, tensor.data, {tensor.shape, Rank}, Order == F_order);
        join(index, args[index], Library::torch, tensor.device_id);
        if (!std::is_const_v<T>) tensors::prepare_write(*this, index, args[index]);
        return view;
      }
    }
    if constexpr (Flags & OnCuda) return read<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>);
    else return Arguments::array<T, Rank, Order, Flags>(index);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  Output<T, Rank> returned_copy(int index, bool must_copy = true) {
    if constexpr (Flags & OnCuda) return read<Output<T, Rank>>(index, spec_of<T, Rank, Order, Flags | Copy>, must_copy);
    else return Arguments::returned_copy<T, Rank, Order, Flags>(index, must_copy);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  Output<T, Rank> output(int index, Lengths lengths, Shape batch = {}) {
    if constexpr (Flags & OnCuda) {
      constexpr ArraySpec spec = spec_of<T, Rank, Order, Flags>;
      Output<T, Rank> output;
      Array array;
      make_gpu_output(index, spec, batch, shape_of(lengths), array, output);
      output.set(index, array, spec.fortran());
      return output;
    } else {
      return general_output<T, Rank, Order, Flags>(index, batch, shape_of(lengths));
    }
  }

  template <class T, int Rank, Layout Order, unsigned Flags = 0>
  Output<T, Rank> output_like(int index, const AxisOrder& order, Lengths lengths, Shape batch = {}) {
    if constexpr (Flags & OnCuda) {
      Output<T, Rank> output;
      Array array;
      make_gpu_output(index, spec_of<T, Rank, Order, Flags>, batch, shape_of(lengths), array, output, &order);
      output.set(index, array, false);
      return output;
    } else {
      return Arguments::output_like<T, Rank, Order, Flags>(index, order, lengths, batch);
    }
  }

  template <unsigned Flags = 0>
  AxisOrder order_as_given(int index) {
    if (!(Flags & OnCuda) || is_none(index)) return Arguments::order_as_given(index);
    Array array;
    admit(index, object(index), array);
    return AxisOrder::of(array);
  }

  template <class T, int Rank, Layout Order = C_order, unsigned Flags = 0>
  View<T, Rank> workspace(int index, Lengths lengths, Shape batch = {}) {
    if constexpr (Flags & OnCuda) {
      return new_view<View<T, Rank>>(index, spec_of<T, Rank, Order, Flags>, [&](ArraySpec spec, Array& array) {
        allocate_on_gpu(index, spec, batch, shape_of(lengths), array,
                        [&](const Array&, int64_t bytes) { return new_scratch(index, bytes); });
      });
    } else {
      return Arguments::workspace<T, Rank, Order, Flags>(index, lengths, batch);
    }
  }

  // For `traced`: an array of rank 0, or a number that is put into one.
  template <class T>
  const T* number_on_gpu(int index, T fallback = {}) {
    if (given(index) && (library_of(args[index]) != Library::other || is_on_gpu(args[index]))) {
      View<const T, batched(0)> view = array<const T, batched(0), C_order, Convert | OnCuda>(index);
      if (view.ndim)
        fail("ValueError", "%s must be one number, got shape %s", name(index),
             tuple_text(view.shape, view.ndim).c_str());
      return view.data;
    }
    T value = given(index) ? scalar<T>(index) : fallback;
    T* memory = workspace<T, 1, C_order, Uninitialized | OnCuda>(index, {1}).data;
    Unlocked unlocked;
    gpu_.fill(*this, memory, &value, sizeof value);
    return memory;
  }

  template <class T, int Rank, class... Inputs>
  void zero_supplied(const Output<T, Rank>& output, const Inputs&... inputs) {
    if (output.device == Device::cpu) return Arguments::zero_supplied(output, inputs...);
    if (!output.supplied || (overlap(output, inputs) || ...)) return;
    Unlocked unlocked;
    gpu_.zero(*this, region_of(output));
  }

 private:
  friend OnGpu;
  static constexpr int kCallsOwn = -2;  // in place of an argument, so that `keep_alive` takes none of it

  template <class V>
  V read(int index, ArraySpec spec, bool must_copy = true) {
    constexpr bool is_returned = std::is_base_of_v<Returned, V>;
    V view;
    Object copy;
    if (spec.flags & Nullable && is_none(index)) {
      view.set_none(index);
      copy = Object::borrow(Py_None);
    } else {
      Array array;
      read_on_gpu(index, object(index), spec, array, is_returned ? &copy : nullptr, must_copy);
      view.set(index, array, spec.fortran());
    }
    if constexpr (is_returned) view.object = static_cast<Object&&>(copy);
    return view;
  }

  CWRAP_SHARED void read_on_gpu(int index, PyObject* object, ArraySpec spec, Array& array, Object* returned = nullptr,
                                bool must_copy = true) {
    admit(index, object, array);
    if (!must_copy && can_be_written(array, spec)) {
      spec.flags &= ~Copy;
      *returned = Object::borrow(object);
    }
    if (match_array(array.element, spec) == Match::none) fail_dtype(*this, index, object, spec, &array);
    if (spec.flags & (Convert | Copy) && needs_copy(array, spec)) {
      copy_on_gpu(index, spec, array,
                  [&](const Array& planned) { return new_copy(index, object, spec, planned, returned); });
    }
    accept_on_gpu(index, spec, array);
    if (library_ == Library::torch && spec.flags & Writable && !(spec.flags & Copy))
      tensors::prepare_write(*this, index, object);
  }

  // Describes an array, and checks that it has the library and the GPU of the first.
  void admit(int index, PyObject* object, Array& array) {
    Library library = library_of(object);
    if (library == Library::other) return admit_other(index, object, array);
    if (library == Library::torch) tensors::describe(*this, index, object, array, Device::cuda);
    else if (!cupy::describe(*this, index, object, array)) describe_by_interface(index, object, array);
    join(index, object, library, array.gpu);
  }

  // Adds an array of PyTorch or CuPy to the call. The first one also gives the call its library's current stream.
  CWRAP_SHARED void join(int index, PyObject* object, Library library, int gpu) {
    expect_library(index, object, library);
    if (gpu < 0 || !gpu_.admit(*this, index, gpu)) return;
    gpu_.stream =
        static_cast<cudaStream_t>(library == Library::torch ? tensors::current_stream(gpu) : cupy::current_stream());
  }

  CWRAP_SHARED void describe_by_interface(int index, PyObject* object, Array& array) {
    ArrayInterface interface(object);
    if (!interface) fail("ValueError", "%s cannot be exported by CuPy", name(index));
    interface.describe(*this, index, array);
    find_gpu(index, array);
  }

  // Adds an array of any other library, and makes sure that its memory is ready for the call and outlasts the GPU's
  // work.
  CWRAP_SHARED void admit_other(int index, PyObject* object, Array& array) {
    if (!is_on_gpu(object)) {
      if (describe_array(*this, index, object, array) == Producer::none) fail_type(index, "an array on a GPU", object);
      fail_device(index, Device::cuda, Text() << place_of(Device::cpu));
    }
    expect_library(index, object, Library::other);
    OwnStream own = describe_other(*this, index, object, gpu_.stream, array);
    if (array.gpu < 0) find_gpu(index, array);
    if (array.gpu < 0) return;
    auto own_stream = static_cast<cudaStream_t>(own.handle);
    if (gpu_.admit(*this, index, array.gpu)) gpu_.stream = own_stream;
    else if (own.is_known && own_stream != gpu_.stream) borrow_from(index, own_stream);
    if (gpu_.is_capturing(*this)) return;  // a graph's arrays are its owner's to keep
    if (own.is_known || array.readonly) return keep_in_flight(index, object);
    if (!waits_) hold<WaitForGpu>(kCallsOwn).stream = gpu_.stream;
    waits_ = true;
  }

  // For an array on another stream than the call's. The call waits for that stream, and that stream then waits for the
  // call.
  void borrow_from(int index, cudaStream_t own) {
    if (gpu_.is_capturing(*this) != is_capturing(*this, own))  // CUDA would refuse too, and ruin the capture
      fail("RuntimeError", "%s and %s are on two streams, of which a graph is capturing only one: put both on that",
           name(first_index_), name(index));
    check(*this, order(own, gpu_.stream));
    HandBack& back = hold<HandBack>(kCallsOwn);
    back.used = gpu_.stream;
    back.own = own;
  }

  // Asks CUDA which GPU has the array's address. An empty array has none, and so is on no GPU in particular.
  void find_gpu(int index, Array& array) const {
    if (!array.data || !array.size()) return;
    cudaPointerAttributes attributes;
    check(*this, cudaPointerGetAttributes(&attributes, array.data));
    if (attributes.type == cudaMemoryTypeUnregistered)
      fail_device(index, Device::cuda, Text() << place_of(Device::cpu));
    array.gpu = attributes.device;
  }

  // Holds the array, and whatever was exported from it, until the GPU has finished the call.
  void keep_in_flight(int index, PyObject* object) {
    if (!in_flight_) {
      InFlight::release_finished();
      Object objects = PyList_New(0);
      cudaStream_t side = side_stream(*this, gpu_.device());
      in_flight_ = &hold<InFlight>(kCallsOwn);
      in_flight_->stream = gpu_.stream;
      in_flight_->side = side;
      in_flight_->objects = static_cast<Object&&>(objects);
    }
    check_status(PyList_Append(in_flight_->objects.get(), object));
    for (const Held* item = held; item; item = item->next)
      if (item->parameter == index && item->referent())
        check_status(PyList_Append(in_flight_->objects.get(), static_cast<PyObject*>(item->referent())));
  }

  // Refuses arrays of two libraries. They would have two current streams, and neither allocator knows of the other's.
  CWRAP_INLINE void expect_library(int index, PyObject* object, Library library) {
    if (!first_) {
      library_ = library;
      first_ = object;
      first_index_ = index;
      first_tensor = library == Library::torch ? object : nullptr;
      first_form = 0;
    } else if (CWRAP_UNLIKELY(Py_TYPE(object) != Py_TYPE(first_))) {
      compare_libraries(index, object);
    }
  }

  CWRAP_SHARED void compare_libraries(int index, PyObject* object) const {
    Text own = library_name(object), other = library_name(first_);
    if (strcmp(own.c_str(), other.c_str()))
      fail("TypeError", "%s comes from %s, but %s from %s: the GPU arrays of a call come from one library", name(index),
           own.c_str(), name(first_index_), other.c_str());
  }

  // Chooses the GPU and the stream when no input was on a GPU. An array in `out=` decides, if there is one. Otherwise
  // the call goes where PyTorch or CuPy would put its own work.
  CWRAP_SHARED void enter_without_arrays() {
    const Parameters& all = signature.parameters();
    for (int index = all.visible; index < all.count && !gpu_.is_entered(); index++) {
      PyObject* supplied = all.entries[index].flags & FromOut ? supplied_output(*this, index) : nullptr;
      Array array;
      if (supplied && is_on_gpu(supplied)) admit(index, supplied, array);
    }
    if (gpu_.is_entered()) return;
    bool follows_torch = !first_ && tensors::has_started_cuda();
    gpu_.enter(*this, follows_torch ? tensors::current_gpu() : -1);
    void* stream = follows_torch ? tensors::current_stream(gpu_.device()) : nullptr;
    if (!stream && library_ != Library::other && (cupy::array_type || cupy::load())) stream = cupy::current_stream();
    gpu_.stream = static_cast<cudaStream_t>(stream);
  }

  CWRAP_SHARED void make_gpu_output(int index, ArraySpec spec, Shape batch, Shape rest, Array& array,
                                    Returned& returned, const AxisOrder* order = nullptr) {
    returned.device = Device::cuda;
    if (PyObject* supplied = supplied_output(*this, index)) {
      read_on_gpu(index, supplied, spec, array);
      check_supplied(*this, index, spec, batch, rest, array);
      returned.object = Object::borrow(supplied);
      returned.supplied = true;
      return;
    }
    if (library_ == Library::none) library_ = library_in_use(index);
    if (library_ == Library::other)
      fail("TypeError", "pass out= for %s, which is allocated only beside an array of PyTorch or CuPy", name(index));
    if (library_ == Library::torch) tensors::expect_constant_inputs(*this);
    auto allocate = [&](const Array& planned, int64_t) {
      if (!order || library_ != Library::cupy) return new_array(index, planned, spec.fortran(), returned.object);
      returned.object = cupy::allocate_transposed(planned);
      return cupy::data_of(returned.object.get());
    };
    allocate_on_gpu(index, spec, batch, rest, array, allocate, order);
  }

  // The library for an output that has no array to go by. If the program could mean either, it refuses, or else an
  // import somewhere would change the type of the result. enter_without_arrays() finds the stream of the same library.
  CWRAP_SHARED Library library_in_use(int index) {
    enter_device();
    if (library_ != Library::none) return library_;  // `out=` has given another output
    bool has_torch = tensors::can_use_cuda(), has_cupy = cupy::array_type || cupy::load();
    if (has_torch && has_cupy)
      fail("TypeError", "pass out= for %s: PyTorch and CuPy are both imported, and no array says which to use",
           name(index));
    if (!has_torch && !has_cupy)
      fail("TypeError", "pass out= for %s, or import CuPy or a PyTorch with CUDA to allocate it", name(index));
    return has_torch ? Library::torch : Library::cupy;
  }

  // Allocates an array of the call's library as `made`, and returns its address.
  void* new_array(int index, const Array& planned, bool fortran, Object& made) {
    if (library_ == Library::torch) {
      made = first_ ? tensors::allocate_beside(first_, planned) : tensors::allocate_on(gpu_.device(), planned);
      return tensors::data_of(*this, index, made.get(), !planned.size(), Device::cuda);
    }
    made = cupy::allocate(planned, fortran);
    return cupy::data_of(made.get());
  }

  // Whether scratch memory can come from the library. Under capture, PyTorch keeps freed memory for the graph, but CuPy
  // would give it to another array.
  bool has_library_scratch() const {
    return library_ == Library::torch || (library_ == Library::cupy && !gpu_.is_capturing(*this));
  }

  CWRAP_SHARED void* new_scratch(int index, int64_t bytes) {
    if (!bytes) return nullptr;
    if (has_library_scratch()) {
      Array planned;
      plan_array(*this, index, spec_of<uint8_t, 1, C_order, 0>, {}, {&bytes, 1}, planned);
      return new_array(index, planned, false, hold<HeldObject>(index).object);
    }
    StreamMemory& scratch = hold<StreamMemory>(index);
    scratch.stream = gpu_.stream;
    if (gpu_.is_capturing(*this)) {
      check(*this, cudaMallocAsync(&scratch.block, size_t(bytes), gpu_.stream));
    } else {
      cudaMemPool_t pool = scratch_pool(*this, gpu_.device());
      check(*this, cudaMallocFromPoolAsync(&scratch.block, size_t(bytes), pool, gpu_.stream));
    }
    return scratch.block;
  }

  void* new_copy(int index, PyObject* source, ArraySpec spec, const Array& planned, Object* returned) {
    if (library_ == Library::other)
      fail("TypeError", "%s needs a copy, which only PyTorch and CuPy can make on a GPU", name(index));
    if (!returned && !has_library_scratch())
      fail("RuntimeError", "%s needs a copy, which CuPy cannot keep for a graph: convert it before the call",
           name(index));
    if (returned && library_ == Library::torch) tensors::expect_constant_inputs(*this);
    Object& copy = returned ? *returned : hold<HeldObject>(index).object;
    void* data = new_array(index, planned, spec.fortran(), copy);
    if (library_ == Library::torch) tensors::copy(copy.get(), source);
    else check_status(PyObject_SetItem(copy.get(), Py_Ellipsis, source));
    return data;
  }

  Library library_ = Library::none;
  PyObject* first_ = nullptr;  // of the arrays on a GPU
  int first_index_ = 0;
  InFlight* in_flight_ = nullptr;
  bool waits_ = false;
};

// The three numbers are those of cwrap::Call, in python/call.h.
template <int Count, int Least = Count, int Most = Count>
using Call = Bound<GpuArguments, Count, Least, Most>;

}  // namespace cuda
}  // namespace cwrap
