"""What it costs to choose among 27 combinations of dtypes in a call, and to compile eight `values`."""

import functools
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

import cwrap
from benchmarks import report, usage
from benchmarks.timing import Calls, best_of_processes, nanoseconds_per_call

DTYPES = ("int32", "float32", "float64")
TIMED = list(itertools.product(DTYPES, repeat=3))[2::4]  # seven of the 27, with the last
LAST_ARGUMENTS = {"arrays": '"const c_t c[1]"', "chosen": "dtype c_t"}
ROWS = {
    "three arrays": ("arrays", "f(a, b, c)"),
    "three tensors": ("arrays", "f(ta, tb, tc)"),
    "three arrays by keyword": ("arrays", "f(a=a, b=b, c=c)"),
    "two arrays and a dtype": ("chosen", "f(a, b, dtype)"),
    "two arrays and a dtype by keyword": ("chosen", "f(a, b, c_t=dtype)"),
}
WITH_VALUES = """\
code: |
  template <int D> int times(int n, const int* x) {{ return n ? D * x[0] : 0; }}
functions:
  - name: times
    cname: times<{constant}>
    return: int
    arguments: [int n, "const int x[n]", {argument}]
    after_call: result += {edit} * arg_d;
"""
BUILDS = {
    "one instance": ("8", "{arg: int d, pass: false}"),
    "eight `values`": ("$d", "{arg: int d, values: [8, 16, 24, 32, 40, 48, 56, 64], pass: false}"),
}


def _declaration() -> str:
    """Each function is there once with all the combinations, and once for each timed one alone."""
    everything = f"[{', '.join(DTYPES)}]"
    variants = {"all": (everything,) * 3, **{"_".join(dtypes): dtypes for dtypes in TIMED}}
    lines = ["code: template <class... T> static int nothing(T...) { return 0; }", "functions:"]
    for (kind, last), (name, (a, b, c)) in itertools.product(LAST_ARGUMENTS.items(), variants.items()):
        lines.append(
            f"  - {{name: {kind}_{name}, cname: nothing, return: int, release_gil: false, "
            f'dtypes: {{a_t: {a}, b_t: {b}, c_t: {c}}}, arguments: ["const a_t a[1]", "const b_t b[1]", {last}]}}'
        )
    return "\n".join(lines)


def _measure(path: Path) -> dict[tuple[str, tuple[str, ...], bool], float]:
    module, subjects = cwrap.load(path), {}
    for (row, (kind, call)), dtypes, chooses in itertools.product(ROWS.items(), TIMED, (False, True)):
        function = getattr(module, f"{kind}_{'all' if chooses else '_'.join(dtypes)}")
        a, b, c = (np.ones(1, dtype) for dtype in dtypes)
        variables = {"f": function, "a": a, "b": b, "c": c, "dtype": c.dtype}
        variables |= {f"t{name}": torch.from_numpy(variables[name]) for name in "abc"}
        subjects[row, dtypes, chooses] = Calls([call] * 4, variables)
    return nanoseconds_per_call(subjects)


def _call_table(folder: Path, repeat: int) -> str:
    path = folder / "combinations.yaml"
    path.write_text(_declaration())
    times = best_of_processes(functools.partial(_measure, path), repeat)
    rows = []
    for row in ROWS:
        alone = np.array([times[row, dtypes, False] for dtypes in TIMED])
        added = np.array([times[row, dtypes, True] for dtypes in TIMED]) - alone
        rows.append([row, f"{alone.mean():.0f}", f"{added.mean():.1f}", f"{added.max():.1f}"])
    return report.table(["ns per call", "one combination", "added by 27, mean", "worst"], rows)


def _build_seconds(folder: Path, constant: str, argument: str) -> tuple[float, float]:
    """The first build, from an empty cache, and one after an edit, when the runtime has been precompiled."""
    path = folder / "values.yaml"
    settings = [f"CWRAP_CACHE_DIR={tempfile.mkdtemp(dir=folder)}", "CPPFLAGS=", "CFLAGS=", "CXXFLAGS="]
    seconds = []
    for edit in range(3):
        path.write_text(WITH_VALUES.format(constant=constant, argument=argument, edit=edit))
        command = ["env", *settings, sys.executable, "-c", "import sys, cwrap; cwrap.load(sys.argv[1])", str(path)]
        seconds.append(usage.measure([command]).seconds)
    return seconds[0], seconds[-1]


def _build_table(folder: Path, repeat: int) -> str:
    runs = [[_build_seconds(folder, *texts) for texts in BUILDS.values()] for _ in range(repeat)]
    one, eight = np.min(runs, axis=0)
    labels = ("first build", "after an edit")
    rows = [[label, f"{a:.2f}", f"{b:.2f}", f"{b / a:.2f}"] for label, a, b in zip(labels, one, eight, strict=True)]
    return report.table(["CPU seconds", *BUILDS, "ratio"], rows)


def run(folder: Path, repeat: int) -> str:
    report.progress("Timing calls")
    calls = _call_table(folder, repeat)
    report.progress("Timing builds")
    return f"{calls}\n\n{_build_table(folder, repeat)}"
