"""A program for CMake to run before it links: `inspect_objects DECLARATION TARGET OBJECT...`.

It refuses hidden state, as cwrap's own builds do.
"""

from __future__ import annotations

import sys
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.toolchain.object_files import is_bitcode
from cwrap.toolchain.steps import ObjectFile
from cwrap.workflow.generation import Generation
from cwrap.workflow.hidden_state import is_undecided, refuse_hidden_state


def main(declaration: str, target: str, *objects: str) -> None:
    try:
        generation = Generation(Path(declaration), target)
        if is_undecided(generation):
            paths = [path for path in map(Path, objects) if not is_bitcode(path)]
            # CMake names the object file of m.cpp m.cpp.o.
            object_files = [ObjectFile(Path(path.stem), path, path.stem == f"{generation.name}.cpp") for path in paths]
            refuse_hidden_state(generation, object_files)
    except Error as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
