doc: Special functions of the GNU Scientific Library, over arrays.
headers: [gsl/gsl_errno.h, gsl/gsl_sf.h]
pkg_config: [gsl]
init: gsl_set_error_handler_off();  # by default GSL aborts
exceptions: {GslError: ArithmeticError, GslWarning: RuntimeWarning}
types:
  gsl_sf_result: {struct: [double val, double err], python_name: Estimate}
  gsl_mode_t: {enum: {double: GSL_PREC_DOUBLE, single: GSL_PREC_SINGLE}, python_name: Precision}

# Each function returns a status. Where a value is merely too large or too small, the infinity or zero is of use.
defaults:
  vectorize: true
  release_gil: true  # these functions keep no state
  return: int
  raises: {when: result && result != GSL_EOVRFLW && result != GSL_EUNDRFLW, type: GslError, message: "{gsl_strerror(result)}"}
  warns: {when: result, type: GslWarning, message: "{gsl_strerror(result)}"}

functions:
  - {name: gamma, cname: gsl_sf_gamma_e, arguments: [double x, &value {arg: gsl_sf_result* value, output: true}]}
  - {name: bessel_jn, cname: gsl_sf_bessel_Jn_e, arguments: [int n, double x, *value]}
  - {name: zeta, cname: gsl_sf_hzeta_e, arguments: [double s, {arg: double q, default: 1}, *value]}
  - {name: airy_ai, cname: gsl_sf_airy_Ai_e, arguments: [double x, {arg: gsl_mode_t precision, default: double}, *value]}
  - name: elliptic
    cname: gsl_sf_elljac_e
    doc: The Jacobi elliptic functions sn, cn and dn.
    arguments:
      - double u
      - double m
      - {arg: double* sn, output: true}
      - {arg: double* cn, output: true}
      - {arg: double* dn, output: true}
  - name: legendre
    cname: gsl_sf_legendre_Pl_array
    doc: The Legendre polynomials up to a degree, along a new last axis.
    arguments: [int degree, double x, {arg: "double values[degree + 1]", output: true}]
