doc: A special function, a random generator, a spline and an integrator from the GNU Scientific Library.
headers: [gsl/gsl_errno.h, gsl/gsl_integration.h, gsl/gsl_randist.h, gsl/gsl_rng.h, gsl/gsl_sf_gamma.h, gsl/gsl_spline.h]
pkg_config: [gsl]
init: gsl_set_error_handler_off();  # by default GSL aborts
exceptions: {GslError: RuntimeError}
types:
  gsl_sf_result: {struct: [double val, double err], python_name: Result}
  const gsl_rng_type*: {enum: {mt19937: gsl_rng_mt19937, taus2: gsl_rng_taus2}, python_name: Algorithm}
  gsl_rng*: {handle: Rng, free: gsl_rng_free}
  const gsl_interp_type*: {enum: {linear: gsl_interp_linear, cubic: gsl_interp_cspline}, python_name: Kind}
  gsl_spline*: {handle: Spline, free: gsl_spline_free}
  gsl_integration_workspace*: {handle: Integrator, free: gsl_integration_workspace_free}
  Integrand: {callback: "double(double x, void* data)", userdata: data}

functions:
  - name: gamma
    cname: gsl_sf_gamma_e
    doc: The gamma function, with an estimate of its error.
    release_gil: true  # it has no state
    return: int
    raises: &status {when: result, type: GslError, message: "{gsl_strerror(result)}"}
    arguments: [double x, {arg: gsl_sf_result* value, output: true}]

  - name: gsl_rng_alloc
    constructor: true
    return: gsl_rng*
    after_call: gsl_rng_set(result, arg_seed);
    arguments:
      - {arg: unsigned long seed, pass: false}
      - {arg: const gsl_rng_type* algorithm, default: mt19937}
  - {name: name, cname: gsl_rng_name, return: const char*, arguments: [const gsl_rng* self]}
  - {name: get, cname: gsl_rng_get, return: unsigned long, arguments: [gsl_rng* self]}
  - {name: gaussian, cname: gsl_ran_gaussian, return: double, arguments: [gsl_rng* self, {arg: double sigma, default: 1}]}
  - {name: clone, cname: gsl_rng_clone, return: gsl_rng*, arguments: [{arg: const gsl_rng* self, keep_alive: false}]}

  - name: gsl_spline_alloc
    doc: The spline through some points, whose x must increase.
    constructor: true
    return: gsl_spline*
    before_call: CWRAP_CHECK(arg_n >= gsl_interp_type_min_size(arg_kind), "too few points for this kind of spline");
    after_call: CWRAP_CHECK(!gsl_spline_init(result, arg_x, arg_y, arg_n), "x must increase");
    arguments:
      - {arg: const gsl_interp_type* kind, default: cubic}
      - size_t n
      - {arg: "const double x[n]", convert: true, pass: false}
      - {arg: "const double y[n]", convert: true, pass: false}
  - name: __call__
    cname: gsl_spline_eval_e
    return: int
    raises: *status
    arguments: [const gsl_spline* self, double x, CONSTANT NULL, {arg: double* y, output: true}]

  - name: gsl_integration_workspace_alloc
    constructor: true
    return: gsl_integration_workspace*
    arguments: [{arg: size_t limit, default: 1000}]
  - name: qags
    cname: gsl_integration_qags
    doc: The integral of f from a to b, and an estimate of its error. A nested integral needs its own Integrator.
    release_gil: true  # all of its state is in the workspace
    return: int
    raises: *status
    arguments:
      - arg: const gsl_function* integrand
        fields: [{arg: Integrand f, member: function}, {arg: void* params, value: userdata_f}]
      - double a
      - double b
      - {arg: double epsabs, default: 0, kwarg_only: true}
      - {arg: double epsrel, default: 1e-10, kwarg_only: true}
      - CONSTANT arg_self->limit
      - gsl_integration_workspace* self
      - {arg: double* integral, output: true}
      - {arg: double* error, output: true}
