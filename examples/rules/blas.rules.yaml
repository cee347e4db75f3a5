# cwrap import gsl/gsl_blas.h --rules blas.rules.yaml -o blas.yaml
headers: [gsl/gsl_errno.h]
libraries: [gsl, gslcblas]
strip: [gsl_blas_]
init: gsl_set_error_handler_off();  # GSL compares the lengths itself, and would end the process if they differed
types:
  gsl_vector: &vector {array: {size: "$view.shape[0]", stride: "$view.stride[0]", data: $view.data, block: nullptr}}
  gsl_matrix: &matrix {array: {size1: "$view.shape[0]", size2: "$view.shape[1]", tda: $view.ld, data: $view.data, block: nullptr}}
  gsl_vector_float: *vector
  gsl_matrix_float: *matrix
  # A complex descriptor points to the real and imaginary parts, so its rules must name the elements' type.
  gsl_vector_complex: {array: {size: "$view.shape[0]", stride: "$view.stride[0]", data: (double*)$view.data, block: nullptr}}
  gsl_matrix_complex: {array: {size1: "$view.shape[0]", size2: "$view.shape[1]", tda: $view.ld, data: (double*)$view.data, block: nullptr}}
  gsl_vector_complex_float: {array: {size: "$view.shape[0]", stride: "$view.stride[0]", data: (float*)$view.data, block: nullptr}}
  gsl_matrix_complex_float: {array: {size1: "$view.shape[0]", size2: "$view.shape[1]", tda: $view.ld, data: (float*)$view.data, block: nullptr}}
rules:
  - {result: int, raises: {when: result, type: ValueError, message: "{gsl_strerror(result)}"}}
  - {type: [gsl_vector*, const gsl_vector*, gsl_vector_float*, const gsl_vector_float*], shape: "[$name_n]", layout: strided}
  - {type: [gsl_matrix*, const gsl_matrix*, gsl_matrix_float*, const gsl_matrix_float*], shape: "[$name_m][$name_n]", layout: C_padded}
  - {type: const gsl_vector_complex*, arg: "const complex128 $name[$name_n]", layout: strided}
  - {type: gsl_vector_complex*, arg: "complex128 $name[$name_n]", layout: strided}
  - {type: const gsl_matrix_complex*, arg: "const complex128 $name[$name_m][$name_n]", layout: C_padded}
  - {type: gsl_matrix_complex*, arg: "complex128 $name[$name_m][$name_n]", layout: C_padded}
  - {type: const gsl_vector_complex_float*, arg: "const complex64 $name[$name_n]", layout: strided}
  - {type: gsl_vector_complex_float*, arg: "complex64 $name[$name_n]", layout: strided}
  - {type: const gsl_matrix_complex_float*, arg: "const complex64 $name[$name_m][$name_n]", layout: C_padded}
  - {type: gsl_matrix_complex_float*, arg: "complex64 $name[$name_m][$name_n]", layout: C_padded}
  - {function: "gsl_blas_[sd]dot", argument: [X, Y], shape: "[n]"}
  - {argument: [result, dotu, dotc], output: true}
  - {function: ["gsl_blas_?rotg", "gsl_blas_?rotmg"], type: [float*, double*], shape: one}
  - {function: "gsl_blas_?rotg", argument: [c, s], output: true}
  - {argument: P, shape: "[5]"}
  - {function: "gsl_blas_?rotmg", argument: P, output: true}
