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
    depfile = {}
    if options.depfile:
        inputs = [path for generation in generations for path in generation.inputs]
        folder.refuse_input(options.depfile)
        if options.depfile.resolve() in map(Path.resolve, folder.files):
            raise Error(f"the depfile '{options.depfile}' has the name of an output", hint="choose another name")
        depfile[options.depfile] = os.fsencode(_make_rules(folder.files, inputs))
    folder.write(depfile)
    return 0
