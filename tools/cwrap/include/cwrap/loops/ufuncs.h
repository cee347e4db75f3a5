// Makes real numpy.ufuncs, whose inner loops call the wrappers. embedded/loops/ufuncs.py chooses the loops.
#pragma once
#include "../python/embedding.h"
#include "python.h"

namespace CWRAP_HIDDEN cwrap {

struct OperandType {
  DType dtype;
  StructClass* record = nullptr;
};

template <class T>
constexpr OperandType operand{Traits<T>::element.dtype};
constexpr OperandType struct_operand(StructClass& record) { return {DType::other, &record}; }

// One overload of a function with `vectorize`.
struct LoopEntry {
  const char* name;  // null ends a table
  Signature* signature;
  Function* wrapper;
  std::initializer_list<OperandType> types;  // of the looped inputs, and then of the outputs
  bool writes_in_place;
  const char* cores;  // NumPy's signature, with {} for each constant; null without a ufunc
  std::initializer_list<int64_t> constants = {};
};

namespace ufuncs {

// What NumPy passes to inner_loop() for one of a ufunc's loops. It is never freed, since NumPy keeps a pointer to it.
struct Context {
  const LoopEntry* entry;
  const numpy::Ufunc* ufunc;
  const char* types;
  PyObject* keywords;  // the names of the keyword-only inputs, or null
};

inline decltype(numpy::Ufunc::vectorcall) numpys_own_call;

// Runs the ordinary wrapper on one piece; see ufunc_piece.h.
inline void call_wrapper(const Context& context, UfuncPiece& piece) {
  PyObject* args[kMaxParameters];
  for (int i = 0; i < context.ufunc->inputs; i++) args[i] = &piece.ob_base;
  Py_ssize_t positional = context.ufunc->inputs - (context.keywords ? tuple_size(context.keywords) : 0);
  Py_DecRef(context.entry->wrapper(nullptr, args, positional, context.keywords));
}

// Runs a piece of `reduce` or `accumulate`. Each result must be in NumPy's memory before the next element reads it, so
// the first input cannot go through a buffer in bulk. It does need a buffer where NumPy has int64 for a narrower
// integer, and then the elements go one at a time.
CWRAP_SHARED void run_reduction(const Context& context, UfuncPiece piece) {
  const DType declared = context.entry->types.begin()->dtype;
  if (declared == DType::boolean) *piece.data[0] = *piece.data[0] != 0;  // NumPy's own copy of the first element
  if (declared == DType::other || declared == numpy::kByTypeNumber[int(context.types[0])])
    return call_wrapper(context, piece);
  char* data[] = {piece.data[0], piece.data[1], piece.data[2]};
  const int64_t count = piece.lengths[0], one = 1;
  piece.data = data;
  piece.lengths = &one;
  for (int64_t i = 0; i < count && !PyErr_Occurred() && PyErr_CheckSignals() == 0; i++) {
    call_wrapper(context, piece);
    for (int position = 0; position < 3; position++) data[position] += piece.steps[position];
  }
}

inline void run_piece(const Context& context, char** data, const int64_t* lengths, const int64_t* steps) {
  UfuncPiece piece{{}, context.ufunc, data, lengths, steps, context.types, WarningTally::of(context.ufunc)};
  Py_SET_TYPE(&piece.ob_base, UfuncPiece::type);
  if (piece.feeds_back()) run_reduction(context, piece);
  else call_wrapper(context, piece);
}

// The function that NumPy calls. NumPy may have released the GIL. It also goes on calling after an error, and raises
// that only at the end, so later pieces are skipped here.
inline void inner_loop(char** data, const int64_t* lengths, const int64_t* steps, void* context) {
  PyGILState_STATE before = PyGILState_Ensure();
  if (!PyErr_Occurred() && PyErr_CheckSignals() == 0) run_piece(*static_cast<Context*>(context), data, lengths, steps);
  PyGILState_Release(before);
}

// Deals with two inputs that NumPy would get wrong. It would take a struct's tuple for a row of numbers, so that
// becomes a structured array. And it would lay a mask over core dimensions, so that is refused.
CWRAP_COLD PyObject* prepared_input(Frame& frame, const Context& context, int index) {
  [[maybe_unused]] ModuleLock lock;
  PyObject* object = frame.args[index];
  if (context.ufunc->has_core && numpy::is_array(object) && numpy::is_masked(object))
    frame.fail_type(index, "an array without a mask", object);
  StructClass* record = context.entry->types.begin()[index].record;
  if (!record || !(PyTuple_Check(object) || PyList_Check(object))) return object;
  int rank = context.ufunc->has_core ? context.ufunc->core_ranks[index] : 0;
  return frame.keep(index, records_from_list(frame, index, *record, object, rank));
}

// A ufunc gives a `char` as uint8, which NumPy would write to an array of S1 as its first decimal digit.
CWRAP_SHARED void refuse_text_output(const Frame& frame, PyObject* out) {
  for (Py_ssize_t i = 0; PyTuple_Check(out) && i < tuple_size(out); i++) refuse_text_output(frame, tuple_item(out, i));
  if (numpy::is_array(out) && numpy::fields_of(out).descr->kind == 'S')
    frame.fail("TypeError", "a ufunc gives numbers, and for a char its code: pass out.view('u1')");
}

// Replaces the ufunc's vectorcall, to prepare the inputs before NumPy's own runs, and to issue the warnings afterwards.
inline PyObject* call(PyObject* own, PyObject* const* args, size_t nargs_and_flag, PyObject* kwnames) try {
  const auto& ufunc = *reinterpret_cast<numpy::Ufunc*>(own);
  const auto& context = *static_cast<Context*>(ufunc.contexts[0]);
  Py_ssize_t nargs = nargs_and_flag << 1 >> 1, count = nargs + (kwnames ? tuple_size(kwnames) : 0);
  if (count > kMaxParameters) return numpys_own_call(own, args, nargs, kwnames);  // for its error
  Frame frame(*context.entry->signature, args, nargs);
  PyObject* prepared[kMaxParameters];
  for (int i = 0; i < count; i++) {
    bool is_plain = i >= nargs || i >= ufunc.inputs || Py_TYPE(args[i]) == numpy::array_type || PyFloat_Check(args[i]);
    prepared[i] = is_plain ? args[i] : prepared_input(frame, context, i);
    if (i >= ufunc.inputs) refuse_text_output(frame, args[i]);
  }
  WarningTally tally(own);
  Object result = numpys_own_call(own, prepared, nargs, kwnames);
  tally.warn();
  return result.release();
} catch (...) {
  return raise_current();
}

// Chooses the loop of a ufunc over structs. NumPy's own rule takes every structured dtype for the same, so the Python
// function in `owner` chooses.
inline int resolve_types(PyObject* own, int, PyObject** operands, PyObject* wanted, PyObject** dtypes) try {
  const auto& ufunc = *reinterpret_cast<numpy::Ufunc*>(own);
  Object given = PyTuple_New(ufunc.operands);
  for (int i = 0; i < ufunc.operands; i++)
    PyTuple_SetItem(given.get(), i, Py_NewRef(operands[i] ? operands[i] : Py_None));
  Object chosen = PyObject_CallFunctionObjArgs(ufunc.owner, given.get(), wanted ? wanted : Py_None, nullptr);
  for (int i = 0; i < ufunc.operands; i++) dtypes[i] = Py_NewRef(tuple_item(chosen.get(), i));
  return 0;
} catch (...) {
  raise_current();
  return -1;
}

inline const char* lasting_copy(const char* bytes, size_t size) {
  return static_cast<char*>(memcpy(new char[size + 1], bytes, size + 1));
}

// make_ufunc(name, doc, cores or None, inputs, type numbers, entries, keywords or None, resolver or None)
CWRAP_COLD PyObject* make(PyObject*, PyObject* args) try {
  [[maybe_unused]] ModuleLock lock;
  const char *name, *doc, *cores;
  int inputs;
  PyObject *types, *entries, *keywords, *resolver;
  if (!PyArg_ParseTuple(args, "ssziSOOO", &name, &doc, &cores, &inputs, &types, &entries, &keywords, &resolver))
    return nullptr;
  if (!UfuncPiece::type) {
    static PyType_Slot slots[] = {{0, nullptr}};
    static PyType_Spec spec = {"cwrap.piece", sizeof(UfuncPiece), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    UfuncPiece::type = as_type(Object(PyType_FromSpec(&spec)).release());
  }
  int count = int(tuple_size(entries)), type_count = int(PyBytes_Size(types));
  auto* functions = new numpy::Ufunc::InnerLoop[count];
  auto** contexts = new void*[count]();
  const char* all_types = lasting_copy(PyBytes_AsString(types), type_count);
  for (int i = 0; i < count; i++) {  // from 2.6 on, NumPy copies these pointers as it makes the ufunc
    auto* entry = static_cast<const LoopEntry*>(PyCapsule_GetPointer(tuple_item(entries, i), nullptr));
    functions[i] = inner_loop;
    contexts[i] = new Context{entry, nullptr, all_types + i * (type_count / count),
                              keywords == Py_None ? nullptr : Py_NewRef(keywords)};
  }

  using Make = PyObject*(numpy::Ufunc::InnerLoop*, void**, const char*, int, int, int, int, const char*, const char*,
                         int, const char*);
  constexpr int kMakeWithSignature = 31, kNoIdentity = -1;
  void* table = PyCapsule_GetPointer(attribute(numpy::core_module(), "_UFUNC_API").get(), nullptr);
  if (!table) return nullptr;
  Object made = reinterpret_cast<Make*>(static_cast<void**>(table)[kMakeWithSignature])(
      functions, contexts, all_types, count, inputs, type_count / count - inputs, kNoIdentity,
      lasting_copy(name, strlen(name)), lasting_copy(doc, strlen(doc)), 0, cores);

  auto* ufunc = reinterpret_cast<numpy::Ufunc*>(made.get());
  for (int i = 0; i < count; i++) static_cast<Context*>(contexts[i])->ufunc = ufunc;
  numpys_own_call = ufunc->vectorcall;
  ufunc->vectorcall = call;
  if (resolver != Py_None) {
    ufunc->owner = Py_NewRef(resolver);
    ufunc->resolve_types = resolve_types;
  }
  return made.release();
} catch (...) {
  return raise_current();
}

// Python calls this as dtype_of(capsule, position). It returns the dtype of one of a LoopEntry's operands.
CWRAP_COLD PyObject* dtype_of_operand(PyObject*, PyObject* args) try {
  [[maybe_unused]] ModuleLock lock;
  PyObject* capsule;
  int position;
  if (!PyArg_ParseTuple(args, "Oi", &capsule, &position)) return nullptr;
  OperandType type = static_cast<const LoopEntry*>(PyCapsule_GetPointer(capsule, nullptr))->types.begin()[position];
  return Py_NewRef(type.record ? struct_dtype(*type.record) : &numpy::import_descr(type.dtype)->ob_base);
} catch (...) {
  return raise_current();
}

inline PyMethodDef helpers[] = {
    {"make_ufunc", make, METH_VARARGS, nullptr}, {"dtype_of", dtype_of_operand, METH_VARARGS, nullptr}, {}};

// The arguments of Entry, in embedded/loops/entries.py.
CWRAP_COLD Object describe(const LoopEntry& entry) {
  Object constants = integer_tuple(entry.constants.begin(), int(entry.constants.size()));
  return Py_BuildValue("(ssOzOO)", entry.name, entry.signature->text, entry.writes_in_place ? Py_True : Py_False,
                       entry.cores, constants.get(),
                       Object(PyCapsule_New(const_cast<LoopEntry*>(&entry), nullptr, nullptr)).get());
}

}  // namespace ufuncs
}  // namespace cwrap
