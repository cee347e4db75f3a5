"""`cwrap check`: reports the faults and warnings that `cwrap generate` would, and writes nothing."""

from __future__ import annotations

from argparse import Namespace

from cwrap.commands.planning import plan_all


def run(options: Namespace) -> int:
    for generation in plan_all(options.files, options.target, options.plugins):
        generation.check_file_names()
    return 0
