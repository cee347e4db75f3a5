"""What it costs to load a small module again after an edit, next to compiling a nearly empty C++ file."""

import sys
import sysconfig
import tempfile
from pathlib import Path

from benchmarks import recipes, report, usage

DECLARATION = """\
code: static double total(int n, const double* x) {{ double sum = 0; while (n--) sum += x[n]; return sum; }}
functions:
  - name: total
    return: double
    arguments: [int n, "const double x[n]"]
    after_call: result += {edit};
"""
LOAD = "import sys, cwrap; cwrap.load(sys.argv[1])"
NEARLY_EMPTY = "#include <Python.h>\n#include <cmath>\n#include <string>\n"
ROWS = (
    "first load, with an empty cache",
    "first edit, which precompiles the runtime",
    "each later edit",
    "no change",
)


def load_after_edits(folder: Path) -> list[usage.Usage]:
    """Measures one load for each of ROWS, in a new process each time, starting from an empty cache."""
    declaration = folder / "edited.yaml"
    settings = [f"CWRAP_CACHE_DIR={tempfile.mkdtemp(dir=folder)}", "CPPFLAGS=", "CFLAGS=", "CXXFLAGS="]
    measured = []
    for edit in (0, 1, 2, 2):
        declaration.write_text(DECLARATION.format(edit=edit))
        measured.append(usage.measure([["env", *settings, sys.executable, "-c", LOAD, declaration]]))
    return measured


def compile_nearly_empty_file(folder: Path) -> usage.Usage:
    source = folder / "nearly_empty.cpp"
    source.write_text(NEARLY_EMPTY)
    flags = ["-std=c++17", "-O2", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"]
    return usage.measure([[*recipes.CXX, *flags, source, "-o", source.with_suffix(".so")]])


def run(folder: Path, repeat: int) -> str:
    report.progress("Loading a module after each of several edits")
    runs = [load_after_edits(folder) for _ in range(repeat)]
    rows = [[label, *min(measured).cells()] for label, *measured in zip(ROWS, *runs, strict=True)]
    yardstick = min(compile_nearly_empty_file(folder) for _ in range(repeat))
    rows.append(["a file that only includes Python.h, cmath and string", *yardstick.cells()])
    return report.table(["`cwrap.load` of one function, whole process", "CPU seconds", "peak MiB"], rows)
