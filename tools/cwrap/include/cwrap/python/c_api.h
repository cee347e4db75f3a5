// Includes Python.h with the settings that every module needs. Python.h must come before any standard header, which is
// why other files mark their includes with "After Python.h".
#pragma once
#ifndef PY_SSIZE_T_CLEAN
#define PY_SSIZE_T_CLEAN
#endif
#if defined(_WIN64) && !defined(MS_WIN64)
#define MS_WIN64  // without which, under MinGW, Python's headers take pointers for 32 bits wide
#endif
#include <Python.h>

// The headers of 3.12 and 3.13.0 take these objects for immortal, even in a module that is to run on 3.11.
#ifdef Py_LIMITED_API
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)
#endif
