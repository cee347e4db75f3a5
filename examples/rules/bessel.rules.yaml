# cwrap import gsl/gsl_sf_bessel.h --rules bessel.rules.yaml -o bessel.yaml
libraries: [gsl]
init: gsl_set_error_handler_off();  # by default GSL aborts
strip: [gsl_sf_bessel_, gsl_sf_]
rules:
  - {result: int, raises: {when: result != 0, type: ArithmeticError, message: "{gsl_strerror(result)}"}}
  - {type: [gsl_sf_result*, gsl_sf_result_e10*], output: true}
  - {argument: "*_array", shape: "[nmax - nmin + 1]", output: true}
  - {argument: "*_array", shape: "[lmax + 1]", output: true}
  - {argument: [nmin, nmax, lmax], bounds: [0, 1000000]}
  - {argument: v, shape: "[size]"}
  - {argument: mode, bounds: [0, 3]}
  - {function: "*n_*array", before_call: 'CWRAP_CHECK(arg_nmax >= arg_nmin, "nmax is below nmin");'}
