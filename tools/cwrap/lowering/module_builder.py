"""ModuleBuilder: all that a generated module has besides its wrappers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cwrap.dialect.c_math import MathCall
from cwrap.headers.signs import names_in_macros
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.wrapper import Launcher, WrapperBuilder
from cwrap.model.build_settings import BuildSettings
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.text import names_in
from cwrap.tree.nodes import Statement
from cwrap.types.fields import Field


class Include(NamedTuple):
    spelling: str  # with its quotes or angle brackets
    at: Location | None = None
    c_linkage: bool = False
    uses_restrict: bool = False
    is_local: bool = False  # it lies in one of the module's own folders
    condition: str = ""  # for the preprocessor
    c_math: tuple[MathCall, ...] = ()  # the functions of math.h that a C header calls, which C++ would overload
    before_c_math: tuple[str, ...] = ()  # the standard headers to include before the macros for those calls


class LauncherFile(NamedTuple):
    """A generated .cu file."""

    includes: list[Include]
    launchers: list[Launcher]


class ClassStub(NamedTuple):
    """A class in the stub. Its methods are added from the wrappers."""

    name: str
    header: str  # up to and with the colon
    body: tuple[str, ...] = ()
    doc: str = ""


class ExtraFile(NamedTuple):
    text: str
    author: str


class ModuleBuilder:
    def __init__(self, wrappers: list[WrapperBuilder], ctx: Compilation) -> None:
        self.wrappers, self.ctx, self.module = wrappers, ctx, ctx.module
        self.signatures = tuple(wrapper.signature for wrapper in wrappers)

        # The C++ file, from top to bottom. The wrappers stand between `preamble` and `epilogue`.
        self.includes: dict[str, Include] = {}
        self.variables: list[str] = []  # declarations of variables that all the module's C++ files share
        self.prototypes: list[str] = list(ctx.prototypes)
        self.preamble: list[Statement] = []
        self.epilogue: list[Statement] = []
        self.init: list[Statement] = []  # they run at import, where `module` is the Python module

        self.fields: list[tuple[str, Field]] = []  # those of structs and handles, each with the C type that has it

        # The files for nvcc.
        self.device_includes: dict[str, Include] = {}  # headers that only nvcc can compile
        self.launcher_files: list[LauncherFile] = []

        # The stub.
        self.classes: list[ClassStub] = []
        self.stub_text: list[str] = []
        self.stub_annotations: set[str] = set()  # those in `stub_text` whose modules the stub must import
        self.exported: dict[str, Location] = {}  # each name in the Python module, with where it is declared

        # The build.
        self.build = BuildSettings()
        self.files: dict[str, ExtraFile] = {}  # by their paths in the output folder
        self.inputs: list[Path] = []  # the files besides the declarations that the output depends on
        self.has_inline_code = False  # a header may define kernels, which are then compiled with the wrappers
        self.has_unread_headers = False
        self.has_static_data = False  # a header or the preamble may have a variable, which each C++ file would copy

    def statement(self, code: str, at: Location | None, user_code: str = "") -> Statement:
        """Makes a statement for the preamble, the epilogue or the import. A compiler's error in it points to `at`."""
        return Statement(code.rstrip(), self.ctx.author, at, blames_declaration=at is not None, user_code=user_code)

    def statement_of(self, pieces: Sequence[tuple[str, Location]]) -> Statement:
        """The same for pieces of C++ that each have a place of their own."""
        places = tuple(at for code, at in pieces for _ in code.split("\n"))
        return self.statement("\n".join(code for code, _ in pieces), places[0])._replace(line_places=places)

    def at_import(self, code: str, at: Location | None) -> None:
        self.init.append(self.statement(code, at))

    def assert_that(self, condition: str, problem: str, at: Location) -> None:
        """Lets the compiler check what a declaration says about C."""
        self.epilogue.append(self.statement(f'static_assert({condition}, "{problem}");', at))

    def include(self, header: str) -> None:
        """Includes a header. A name without a suffix is that of a standard header."""
        name = header.strip('<>"')
        if header == name:
            header = f'"{name}"' if "." in name else f"<{name}>"
        self.includes.setdefault(name, Include(header))

    def export(self, name: str, at: Location) -> None:
        """Claims a name in the Python module."""
        if not name.isidentifier():
            raise Error(f"'{name}' is not a name that Python can use", at, "set `python_name`")
        if self.exported.setdefault(name, at) != at:
            raise Error(f"the module already has a '{name}'", at, f"it is declared at {self.exported[name]}")

    def add_file(self, path: str, text: str) -> None:
        relative, author = PurePosixPath(path), self.ctx.author
        if relative.is_absolute() or ".." in relative.parts or not relative.name:
            raise Error(f"the plugin {author} writes '{path}', outside the output folder", hint="use a relative path")
        if earlier := self.files.get(str(relative)):
            raise Error(f"both {earlier.author} and {author} write '{path}'", hint="rename one")
        self.files[str(relative)] = ExtraFile(text, author)

    def names_in_macros(self) -> set[str] | None:
        """The names that a macro may use inside a wrapper, or None if some macros are out of sight."""
        from_plugins = [name for name, include in self.includes.items() if include.at is None and "." in name]
        if self.has_unread_headers or any(not name.startswith("cwrap/") for name in from_plugins):
            return None
        code = "\n".join([self.ctx.c_names.code, *(statement.user_code for statement in self.preamble)])
        return names_in_macros(code) | names_in(" ".join([*self.build.defines, *self.build.compile_args]))
