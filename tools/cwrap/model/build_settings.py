"""How to compile and link a module. The lowering fills these settings in, and the toolchain follows them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

# An item of `archs`, such as `90`, `sm_90a` or `80-real`.
ARCHITECTURE = re.compile(r"all|all-major|native|(?:sm_)?(?P<number>[1-9]\d{1,2}[af]?)(?:-(?P<only>real|virtual))?")


class CudaSettings(NamedTuple):
    is_used: bool = False  # by a function. A module with a .cu source needs CUDA in any case
    is_optional: bool = False
    archs: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    included_sources: tuple[Path, ...] = ()  # each is compiled as part of a launcher file, and not on its own


@dataclass
class BuildSettings:
    sources: list[Path] = field(default_factory=list)
    include_dirs: list[Path] = field(default_factory=list)
    library_dirs: list[Path] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    pkg_config: list[str] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    compile_args: list[str] = field(default_factory=list)
    source_args: dict[Path, list[str]] = field(default_factory=dict)  # further flags for single sources
    # Sources that plugins write, each with its further flags. Only a build knows where they will lie.
    generated_sources: dict[str, list[str]] = field(default_factory=dict)
    link_args: list[str] = field(default_factory=list)
    cuda: CudaSettings = field(default_factory=CudaSettings)

    def locate_generated_sources(self, folder: Path) -> None:
        """Makes ordinary sources of the generated ones, given the folder that has the generated files."""
        for name, args in self.generated_sources.items():
            self.sources.append(folder / name)
            if args:
                self.source_args[folder / name] = args
