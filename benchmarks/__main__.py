"""Compares cwrap with its peers, and prints each result as a Markdown table."""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks import report

SUITES = (
    "calls",
    "build",
    "editing",
    "generate",
    "importing",
    "loops",
    "copies",
    "structs",
    "choosing",
    "frameworks",
    "cuda",
)


def run_suite(name: str, folder: Path, repeat: int, chart: Path | None) -> str:
    suite = importlib.import_module(f"benchmarks.{name}")  # late, so that each needs only its own packages
    arguments = (folder, repeat, chart) if name == "calls" else (folder, repeat)
    return str(suite.run(*arguments))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument(
        "--repeat",
        type=int,
        default=3,
        metavar="N",
        help="keep the best of N runs, each in a new process (default: %(default)s)",
    )
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the result of calls, as SVG")
    options = parser.parse_args()
    suites = options.suites or SUITES
    if unknown := [name for name in suites if name not in SUITES]:
        parser.error(f"no suite is named '{unknown[0]}'; there are {', '.join(SUITES)}")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    if options.chart and "calls" not in suites:
        parser.error("--chart needs the suite calls")
    if options.chart and not options.chart.parent.is_dir():
        parser.error(f"--chart: there is no folder '{options.chart.parent}'")

    for name in suites:
        with tempfile.TemporaryDirectory(prefix="cwrap-benchmark-") as folder:
            table = run_suite(name, Path(folder), options.repeat, options.chart)
        print(f"{report.environment(name)}\n\n{table}\n", flush=True)


if __name__ == "__main__":
    main()
