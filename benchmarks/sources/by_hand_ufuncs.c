// The kernels of loops.h as ufuncs on NumPy's own API. `rotate` takes for granted that its cores are dense.
#include <Python.h>
#include <numpy/ndarraytypes.h>
#include <numpy/ufuncobject.h>

#include "loops.h"

#define AT(operand) (void*)(operands[operand] + i * steps[operand])

static void blend_all(char** operands, const npy_intp* lengths, const npy_intp* steps, void* context) {
  const npy_intp count = lengths[0], size = sizeof(double);
  const double *a = (void*)operands[0], *b = (void*)operands[1];
  double* result = (void*)operands[2];
  if (steps[0] == size && steps[1] == size && steps[2] == size)
    for (npy_intp i = 0; i < count; i++) result[i] = blend(a[i], b[i]);
  else
    for (npy_intp i = 0; i < count; i++) *(double*)AT(2) = blend(*(double*)AT(0), *(double*)AT(1));
}

static void rotate_all(char** operands, const npy_intp* lengths, const npy_intp* steps, void* context) {
  for (npy_intp i = 0; i < lengths[0]; i++) rotate(AT(0), AT(1), AT(2));
}

static void add_ufunc(PyObject* module, const char* name, PyUFuncGenericFunction* loop, const char* cores) {
  static char types[] = {NPY_DOUBLE, NPY_DOUBLE, NPY_DOUBLE};
  static void* contexts[1];
  PyModule_AddObject(
      module, name,
      PyUFunc_FromFuncAndDataAndSignature(loop, contexts, types, 1, 2, 1, PyUFunc_None, name, "", 0, cores));
}

PyMODINIT_FUNC PyInit_by_hand_ufuncs(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "by_hand_ufuncs"};
  static PyUFuncGenericFunction loops[] = {blend_all, rotate_all};
  import_umath();
  PyObject* module = PyModule_Create(&definition);
  add_ufunc(module, "blend", &loops[0], NULL);
  add_ufunc(module, "rotate", &loops[1], "(3,3),(3)->(3)");
  return module;
}
