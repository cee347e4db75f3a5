"""What plugins add to a module besides its wrappers."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal, NamedTuple

from cwrap.analysis.signature import Signature
from cwrap.dialect.c_math import MathCall
from cwrap.headers.signs import names_in_macros
from cwrap.model.errors import Error
from cwrap.model.location import Location, Text
from cwrap.model.text import names_in
from cwrap.pipeline.statements import Stage, Statement

if TYPE_CHECKING:
    from cwrap.pipeline.context import Context

ARCHITECTURE = re.compile(r"all|all-major|native|(?:sm_)?(?P<number>[1-9]\d{1,2}[af]?)(?:-(?P<only>real|virtual))?")
SECTIONS = ("preamble", "init", "stub")


class Include(NamedTuple):
    spelling: str  # with its quotes or angle brackets
    at: Location | None = None
    c_linkage: bool = False
    uses_restrict: bool = False
    is_local: bool = False  # it lies in one of the module's own folders
    condition: str = ""  # for the preprocessor
    c_math: tuple[MathCall, ...] = ()  # the functions of math.h that a C header calls, which C++ would overload
    before_c_math: tuple[str, ...] = ()  # the standard headers to include before the macros for those calls


class Launcher(NamedTuple):
    """A function that nvcc compiles, and through which a wrapper reaches device code."""

    signature: Signature
    header: str  # its declaration, without the semicolon
    statements: tuple[Statement, ...]


class LauncherFile(NamedTuple):
    includes: list[Include]
    launchers: list[Launcher]


class ClassStub(NamedTuple):
    """A class in the stub; its methods come from the wrappers."""

    name: str
    header: str  # up to and with the colon
    body: tuple[str, ...] = ()
    doc: str = ""


class CudaSettings(NamedTuple):
    is_used: bool = False  # by a function; a .cu source needs CUDA as well
    is_optional: bool = False
    archs: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    included_sources: tuple[Path, ...] = ()  # each is compiled as part of a launcher file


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
    link_args: list[str] = field(default_factory=list)
    cuda: CudaSettings = field(default_factory=CudaSettings)


class Output:
    """Public: `signatures`, `include`, `add` and `file`."""

    def __init__(self, ctx: Context, signatures: tuple[Signature, ...]) -> None:
        self.ctx = ctx
        self.signatures = signatures  # of every overload, in the order of the declarations
        self.includes: dict[str, Include] = {}
        self.device_includes: dict[str, Include] = {}  # headers that only nvcc can compile
        self.sections: dict[str, list[Statement]] = {section: [] for section in SECTIONS}
        self.variables: list[str] = []  # declarations that every C++ file of the module shares
        self.prototypes: list[str] = []  # they precede the preamble; `epilogue` may hold their definitions
        self.epilogue: list[Statement] = []
        self.launcher_files: list[LauncherFile] = []
        self.classes: list[ClassStub] = []
        self.stub_types: set[str] = set()  # annotations in the "stub" section, whose modules it must import
        self.files: dict[str, tuple[str, str]] = {}  # the text, and the plugin that wrote it
        self.inputs: list[Path] = []  # other files that the output depends on
        self.build = BuildSettings()
        self.has_inline_code = False  # a header may define kernels, which then compile with the wrappers
        self.has_unread_headers = False
        self.has_static_data = False  # a header or the preamble may have a variable, which each C++ file would copy
        self.exported: dict[str, Location] = {}

    def include(self, header: str) -> None:
        """Includes a C++ header. A name without a suffix is a standard one."""
        name = header.strip('<>"')
        if header == name:
            header = f'"{name}"' if "." in name else f"<{name}>"
        self.includes.setdefault(name, Include(header))

    def add(self, section: Literal["preamble", "init", "stub"], code: str) -> None:
        """Adds C++ before the wrappers, C++ that runs at import (with `PyObject* module`), or stub text."""
        if section not in SECTIONS:
            raise ValueError(f"unknown section {section!r}; choose from {', '.join(SECTIONS)}")
        self.sections[section].append(self.statement(code, code.at if isinstance(code, Text) else None, code))

    def file(self, path: str, text: str) -> None:
        """Writes a further file, relative to the output folder."""
        relative = PurePosixPath(path)
        if relative.is_absolute() or ".." in relative.parts or not relative.name:
            raise Error(
                f"the plugin {self.ctx.running} writes '{path}', outside the output folder", hint="use a relative path"
            )
        if str(relative) in self.files:
            raise Error(f"both {self.files[str(relative)][1]} and {self.ctx.running} write '{path}'", hint="rename one")
        self.files[str(relative)] = (text, self.ctx.running)

    def statement(self, code: str, at: Location | None, written: str = "") -> Statement:
        return Statement(Stage.MODULE, code.rstrip(), self.ctx.running, at, at is not None, written=written)

    def at_import(self, code: str, at: Location) -> None:
        self.sections["init"].append(self.statement(code, at))

    def export(self, name: str, at: Location) -> None:
        """Claims a name in the Python module."""
        if not name.isidentifier():
            raise Error(f"'{name}' is not a name that Python can use", at, "set `python_name`")
        if self.exported.setdefault(name, at) != at:
            raise Error(f"the module already has a '{name}'", at, f"it is declared at {self.exported[name]}")

    def names_in_macros(self) -> set[str] | None:
        """What a macro may name inside a wrapper. None if some macros are out of sight."""
        from_plugins = [name for name, each in self.includes.items() if each.at is None and "." in name]
        if self.has_unread_headers or any(not name.startswith("cwrap/") for name in from_plugins):
            return None
        code = "\n".join([self.ctx.c_names.code, *(each.written for each in self.sections["preamble"])])
        return names_in_macros(code) | names_in(" ".join([*self.build.defines, *self.build.compile_args]))
