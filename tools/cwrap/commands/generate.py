"""`cwrap generate`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from cwrap.commands.planning import plan_all
from cwrap.model.errors import Error
from cwrap.workflow.depfile import make_rules
from cwrap.workflow.folder import OutputFolder


def run(options: Namespace) -> int:
    generations = plan_all(options.files, options.target, options.plugins)
    if options.adapt_headers:
        from cwrap.workflow.building import adapt  # not at the top: it brings the whole toolchain

        for generation in generations:
            adapt(generation)
    folder = OutputFolder(options.output, generations)
    if options.check:
        differences = list(folder.differences())
        sys.stdout.writelines(differences)
        if differences:
            print(f"cwrap: {options.output} is out of date: run the same command without --check", file=sys.stderr)
        return int(bool(differences))
    others: dict[Path, bytes] = {}
    if options.depfile:
        inputs = [path for generation in generations for path in generation.inputs]
        others[options.depfile] = os.fsencode(make_rules(folder.files, inputs))
    if options.build_info:
        from cwrap.workflow.build_info import build_info

        if len(generations) > 1:
            raise Error("--build-info describes one module", hint="run the command once for each file")
        others[options.build_info] = build_info(generations[0], options.output).encode()
    for path in others:
        folder.refuse_input(path)
        if path.resolve() in map(Path.resolve, folder.files):
            what = "depfile" if path == options.depfile else "file"
            raise Error(f"the {what} '{path}' has the name of an output", hint="choose another name")
    folder.write(others)
    return 0
