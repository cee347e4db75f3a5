"""`cwrap generate`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from cwrap.commands.planning import plan_all
from cwrap.model.errors import Error
from cwrap.outputs import OutputFolder


def _make_words(paths: Iterable[Path]) -> str:
    escapes = str.maketrans({" ": "\\ ", "#": "\\#", "$": "$$"})
    return " ".join(dict.fromkeys(os.path.abspath(path).translate(escapes) for path in paths))


def run(options: Namespace) -> int:
    generations = plan_all(options.files, options.target)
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
        depfile[options.depfile] = os.fsencode(f"{_make_words(folder.files)}: {_make_words(inputs)}\n")
    folder.write(depfile)
    return 0
