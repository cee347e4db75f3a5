"""Plans the files that a command line names."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from cwrap.model.errors import Error, Report
from cwrap.workflow.generation import Generation


def plan_all(files: Iterable[Path], target: str, plugin_specs: Sequence[str]) -> list[Generation]:
    """Plans each file and prints its warnings. If any has errors, it raises those of all the files at once."""
    report, generations = Report(), []
    for file in dict.fromkeys(files):
        try:
            generations.append(Generation(file, target, plugin_specs=plugin_specs))
        except Error as error:
            report.add(error)
        else:
            for warning in generations[-1].warnings:
                print(warning, file=sys.stderr)
    report.raise_errors()
    return generations
