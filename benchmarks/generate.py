"""How generation scales, next to the cost of only loading the same YAML."""

import sys
import tempfile
from pathlib import Path

from benchmarks import report, usage

COUNTS = (1_000, 10_000)
# The hook differs each time, so that no two wrappers are the same.
DECLARATION = """\
  - name: function_{index}
    return: double
    arguments:
      - const double x[n]
      - int n
      - long offset
      - arg: double factor
        default: 0.5
    before_call: arg_offset -= {index};
"""
LOAD_YAML = "import sys, yaml; yaml.load(open(sys.argv[1], 'rb'), yaml.CSafeLoader)"


def write_declarations(folder: Path, count: int) -> Path:
    path = folder / f"functions_{count}.yaml"
    path.write_text("functions:\n" + "".join(DECLARATION.format(index=index) for index in range(count)))
    return path


def generate(file: Path) -> usage.Usage:
    with tempfile.TemporaryDirectory(dir=file.parent) as output:  # empty, so that every file has to be written
        return usage.measure([[sys.executable, "-m", "cwrap", "generate", file, "-o", output]])


def run(folder: Path, repeat: int) -> str:
    files = {count: write_declarations(folder, count) for count in COUNTS}
    rows = []
    for count, file in files.items():
        report.progress(f"Generating {count:,} wrappers")
        used = min(generate(file) for _ in range(repeat))
        rows.append(["`cwrap generate`", f"{count:,}", *used.cells()])
    largest = max(COUNTS)
    used = min(usage.measure([[sys.executable, "-c", LOAD_YAML, files[largest]]]) for _ in range(repeat))
    rows.append(["`yaml.load` with libyaml", f"{largest:,}", *used.cells()])
    return report.table(["whole process", "declarations", "CPU seconds", "peak MiB"], rows)
