// Keeps a checkpoint from running a stateful kernel again. embedded/torch/effects.py says why this is asked here.
#pragma once
#include "torch_shim.h"

namespace CWRAP_HIDDEN cwrap {
namespace aten {

inline PyObject* replay_refusal;  // given an overload's symbol: a message, or None

// on_replay(function), for the embedded Python.
inline PyObject* on_replay(PyObject*, PyObject* function) {
  replay_refusal = Py_NewRef(function);
  Py_RETURN_NONE;
}

// Only a backward pass can replay a call, so any other call need not take the GIL to ask Python. This uses
// torch::autograd::get_current_graph_task_id, which is no part of the stable ABI. Without it, every call asks.
inline bool may_be_in_backward() {
  static const auto current_task =
      reinterpret_cast<int (*)()>(dlsym(shim.library, "_ZN5torch8autograd25get_current_graph_task_idEv"));
  return !current_task || current_task() != -1;
}

CWRAP_SHARED void refuse_replay(const char* symbol) {
  if (!may_be_in_backward()) return;
  PyGILState_STATE state = PyGILState_Ensure();
  Finally leaving([&] { PyGILState_Release(state); });
  PyObject* answer = PyObject_CallFunction(replay_refusal, "s", symbol);
  if (!answer)
    fail("RuntimeError", python_text("cannot ask whether a checkpoint is running: %R", SavedError::take().get()));
  Object refusal = answer;
  if (answer != Py_None) fail("NotImplementedError", python_text("%U", answer));
}

}  // namespace aten
}  // namespace cwrap
