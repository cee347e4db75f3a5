"""`cwrap generate`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Collection, Iterable
from pathlib import Path

from cwrap.commands.planning import plan_all
from cwrap.model.errors import Error
from cwrap.workflow.folder import OutputFolder


def _make_words(paths: Iterable[Path | str]) -> list[str]:
    escapes = str.maketrans({" ": "\\ ", "#": "\\#", "$": "$$"})
    return list(dict.fromkeys(str(path).translate(escapes) for path in paths))


def _make_rules(outputs: Collection[Path], inputs: Iterable[Path]) -> str:
    """Make compares names as text, so each output stands in full, and as the command line has it."""
    targets = _make_words([*map(os.path.abspath, outputs), *outputs])
    sources = _make_words(map(os.path.abspath, inputs))
    # An empty rule for each input lets make go on when one is gone.
    return f"{' '.join(targets)}: {' '.join(sources)}\n" + "".join(f"{source}:\n" for source in sources)


def run(options: Namespace) -> int:
    generations = plan_all(options.files, options.target)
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
        others[options.depfile] = os.fsencode(_make_rules(folder.files, inputs))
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
