"""`cwrap build`: compiles each declaration file in the cache, and then writes all the modules to the output folder."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from cwrap.commands.planning import plan_all
from cwrap.toolchain import cache
from cwrap.toolchain.environment import module_suffix, remove_other_abi
from cwrap.workflow.building import build
from cwrap.workflow.folder import OutputFolder


def run(options: Namespace) -> int:
    generations = plan_all(options.files, options.target, options.plugins)
    OutputFolder(options.output, generations)  # refuses a clash of names before anything is compiled
    modules: dict[Path, bytes] = {}
    for generation in generations:
        abi = "abi3" if options.abi3 else ""
        with cache.workspace(generation.plan.module.files[0], options.target, abi) as workspace:
            built = build(generation, workspace.folder, options.abi3)
        for warning in built.warnings:
            print(warning, file=sys.stderr)
        stem = options.output.joinpath(*generation.name.split("."))
        modules[stem.with_suffix(module_suffix(options.abi3))] = built.binary
    OutputFolder(options.output, generations).write(modules)  # a build may have added files for C headers
    for module in modules:
        remove_other_abi(module)
    return 0
