"""`cwrap generate`: writes the C++ and the stubs, for another build system to compile."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from cwrap.commands.planning import plan_all
from cwrap.model.errors import Error
from cwrap.workflow.depfile import make_rules
from cwrap.workflow.folder import OutputFolder
from cwrap.workflow.generation import Generation


def _report_differences(folder: OutputFolder, output: Path) -> int:
    """Prints a diff for `--check`, and returns the exit status."""
    differences = list(folder.differences())
    if not differences:
        return 0
    sys.stdout.writelines(differences)
    print(f"cwrap: {output} is out of date: run the same command without --check", file=sys.stderr)
    return 1


def _files_for_build_system(
    options: Namespace, generations: list[Generation], folder: OutputFolder
) -> dict[Path, bytes]:
    """The files that `--depfile` and `--build-info` ask for."""
    files: dict[Path, bytes] = {}
    if options.depfile:
        inputs = [path for generation in generations for path in generation.inputs]
        files[options.depfile] = os.fsencode(make_rules(folder.files, inputs))
    if options.build_info:
        from cwrap.workflow.build_info import build_info

        if len(generations) > 1:
            raise Error("--build-info describes one module", hint="run the command once for each file")
        files[options.build_info] = build_info(generations[0], options.output, options.with_cuda).encode()
    for path in files:
        folder.refuse_input(path)
        if path.resolve() in map(Path.resolve, folder.files):
            what = "depfile" if path == options.depfile else "file"
            raise Error(f"the {what} '{path}' has the name of an output", hint="choose another name")
    return files


def run(options: Namespace) -> int:
    generations = plan_all(options.files, options.target, options.plugins)
    if options.adapt_headers:
        from cwrap.workflow.building import adapt  # not at the top: it brings the whole toolchain

        for generation in generations:
            adapt(generation)
    folder = OutputFolder(options.output, generations)
    if options.check:
        return _report_differences(folder, options.output)
    folder.write(_files_for_build_system(options, generations, folder))
    return 0
