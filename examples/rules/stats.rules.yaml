# cwrap import gsl/gsl_statistics_double.h --rules stats.rules.yaml -o stats.yaml
libraries: [gsl]
strip: [gsl_stats_]
rules:
  - {argument: [data, sorted_data, data1, data2, w], shape: "[n]", layout: strided}
  - {argument: data1, shape: "[n1]", layout: strided}
  - {argument: data2, shape: "[n2]", layout: strided}
  - {argument: stride, value: "view_data.stride[0]"}
  - {argument: stride, value: "view_sorted_data.stride[0]"}
  - {argument: stride1, value: "view_data1.stride[0]"}
  - {argument: stride2, value: "view_data2.stride[0]"}
  - {argument: wstride, value: "view_w.stride[0]"}
  - {argument: [min, max, min_index, max_index], output: true}
  - {argument: work, shape: "[3 * n]", workspace: true}
  - {argument: work_int, shape: "[5 * n]", workspace: true}
  - {argument: k, bounds: [0, n]}
  # GSL reads the first element of an array even if it is empty, and takes an index from a fraction.
  - {argument: n, bounds: [1, 1 << 62]}
  - {function: "*_quantile_*", before_call: 'CWRAP_CHECK(arg_f >= 0 && arg_f <= 1, "f must be from 0 to 1");'}
  - {function: "*_trmean_*", before_call: 'CWRAP_CHECK(arg_trim >= 0, "trim must not be negative");'}
