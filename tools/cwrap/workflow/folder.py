"""Writes generated files into an output folder, or compares them with what the folder holds."""

from __future__ import annotations

import difflib
import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.targets.listing import BANNER
from cwrap.toolchain.files import read_if_present, write_files
from cwrap.workflow.generation import Generation


def _is_generated(data: bytes) -> bool:
    return BANNER.encode() in data[:500]


class OutputFolder:
    """The files that some modules should have in one folder.

    Creating it writes nothing, but raises an error if writing would destroy an input or somebody's own file, or if two
    modules clash.
    """

    def __init__(self, folder: Path, generations: Sequence[Generation]) -> None:
        self.folder = folder
        self.files: dict[Path, bytes] = {}
        self.leftovers: list[Path] = []  # generated parts of a module that has since become smaller
        self._inputs = {
            file.resolve()
            for generation in generations
            for file in (*generation.inputs, *generation.plan.out.build.sources)
        }
        source_folders = {file.parent for file in self._inputs}
        for generation in generations:
            at = generation.plan.module.where("module")
            for name, text in generation.files.items():
                path, data = folder / name, text.encode()
                self.refuse_input(path, at)
                # Among the sources, a file that has the wrappers' name may be somebody's own work.
                if path.resolve().parent in source_folders and _is_generated(data):
                    found = read_if_present(path)
                    if found and not _is_generated(found):
                        message = f"the output '{path}' would overwrite a file that cwrap did not write"
                        raise Error(message, at, "move that file, or choose another output folder")
                if self.files.setdefault(path, data) != data:
                    raise Error(f"two modules would both write '{path}'", at, "give each its own `module:` name")
            stem = glob.escape(generation.name)
            for path in (*folder.glob(f"{stem}.part*.cpp"), *folder.glob(f"{stem}.launch*.cu")):
                if path not in self.files and _is_generated(path.read_bytes()):
                    self.leftovers.append(path)

    def refuse_input(self, path: Path, at: Location | None = None) -> None:
        """Raises an error if `path`, which is about to be written, is one of the inputs."""
        if path.resolve() in self._inputs:
            raise Error(f"the output '{path}' would overwrite an input", at, "choose another place for it")

    def write(self, also: dict[Path, bytes] | None = None) -> None:
        """Writes the generated files together with those of `also`, and deletes the leftovers."""
        write_files(self.files | (also or {}))
        for path in self.leftovers:
            path.unlink()

    def differences(self) -> Iterator[str]:
        """A unified diff from what the folder holds to what it should."""
        for path, wanted in (self.files | dict.fromkeys(self.leftovers, b"")).items():
            found = read_if_present(path)
            if found is None:
                yield f"{path} is missing\n"
            elif found != wanted:
                old, new = (data.decode(errors="replace").splitlines(keepends=True) for data in (found, wanted))
                yield from difflib.unified_diff(old, new, str(path), f"{path} (regenerated)")
