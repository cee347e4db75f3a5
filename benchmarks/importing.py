"""`cwrap import` on six real headers, with the rules of examples/rules."""

import re
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import report

RULES = Path(__file__).parents[1] / "examples" / "rules"


def _import(rules: Path, header: str, folder: Path) -> tuple[float, str]:
    command = [sys.executable, "-m", "cwrap", "import", header, "--rules", str(rules), "-o", str(folder / "draft.yaml")]
    start = time.perf_counter()
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return time.perf_counter() - start, said


def _counts(said: str) -> tuple[int, int]:
    """The functions that are ready, and all but those that are skipped."""
    ready, still_open = map(int, re.findall(r"(\d+) ready, (\d+) with", said)[0])
    return ready, ready + still_open + sum(map(int, re.findall(r"left out (\d+)", said)))


def run(folder: Path, repeat: int) -> str:
    rows, empty = [], folder / "empty.yaml"
    empty.touch()
    for rules in sorted(RULES.glob("*.rules.yaml")):
        lines = rules.read_text().splitlines()
        header = lines[0].split()[3]  # from the command in its first comment
        report.progress(f"Importing {header}")
        seconds, said = min(_import(rules, header, folder) for _ in range(repeat))
        (ready, _), (unaided, whole) = _counts(said), _counts(_import(empty, header, folder)[1])
        share = f"{ready} ({ready / whole:.0%})"
        rows.append([f"`{Path(header).name}`", str(whole), str(unaided), str(len(lines)), share, f"{seconds:.1f}"])
    return report.table(["header", "functions", "ready without rules", "lines of rules", "ready", "seconds"], rows)
