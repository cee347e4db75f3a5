// One call of a Python function by C.
//
// The generator writes a C function for each callback argument, called its trampoline. The trampoline packs C's
// arguments, calls run(), and reads what Python returned. It reads that value just as a wrapper reads an argument, so
// an Invocation is a `call` whose only argument, in slot 0, is the returned value:
//
//   call.run({cwrap::to_python(arg_x)});
//   result = call.scalar<double>(0);
#pragma once
#include "../call.h"
#include "../threads/module_turn.h"
// After Python.h:
#include "../../core/stack.h"

namespace CWRAP_HIDDEN cwrap {

class Invocation : public Arguments {
 public:
  // `wrapper` and `result_name` are for messages.
  Invocation(PyObject* function, const char* wrapper, const char* result_name)
      : Arguments(signature_, &returned_, 1),
        function_(Object::borrow(function)),
        parameter_{result_name},
        parameters_{1, 1, &parameter_, nullptr},
        signature_{wrapper, "", {}, nullptr, nullptr, &parameters_} {}

  void run(std::initializer_list<Object> arguments) {
    if (is_stack_nearly_full()) cwrap::fail("RecursionError", "callbacks are nested too deeply for the C stack");
    ModuleTurn::Pause pause;  // the Python function may wait for a thread that calls the module
    [[maybe_unused]] ModuleUnlock unlocked;
    result_ = PyObject_Call(function_.get(), Object(tuple(arguments)).get(), nullptr);
    returned_ = result_.get();
  }

 private:
  Object function_, result_;
  PyObject* returned_ = nullptr;
  Parameter parameter_;
  Parameters parameters_;
  Signature signature_;
};

}  // namespace cwrap
