"""Writes files so that a failure or an interruption leaves the old ones whole."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from cwrap.model.errors import Error


class CannotWrite(Error):
    """A file could not be written, as in a folder that is read-only."""


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def temporary_name(path: Path) -> Path:
    """An unused, hidden name in the same folder, from which a finished file can be renamed atomically."""
    return path.with_name(f".{os.urandom(4).hex()}.{path.name[-100:]}.tmp")


def is_writable(folder: Path) -> bool:
    """Finds out by creating a file, since os.access calls every folder writable on Windows."""
    probe = temporary_name(folder / "probe")
    try:
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


def write_files(files: Mapping[Path, bytes]) -> None:
    """Writes each file under a temporary name, and renames them only once all are complete.

    A file that already has the right content is left alone, so that its time does not make other tools rebuild.
    """
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, data in files.items():
            if read_if_present(path) != data:
                path.parent.mkdir(parents=True, exist_ok=True)
                staged[path] = temporary_name(path)
                staged[path].write_bytes(data)
                if path.suffix in (".so", ".pyd"):
                    staged[path].chmod(staged[path].stat().st_mode | 0o111)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise CannotWrite(f"cannot write '{path}': {error.strerror}", hint="check the output folder") from None
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
