"""`ModuleHeaders`: what one module's headers contain, and how its wrappers must include them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cwrap.dialect import c_math
from cwrap.dialect.preprocessed import is_standard
from cwrap.headers import signs
from cwrap.headers.c_names import CNames
from cwrap.headers.device_code import CudaNeeds, cuda_needs, is_toolkit_header
from cwrap.headers.files import HeaderFiles, SourceFile, joined_code
from cwrap.headers.math_calls import MathInHeader, math_in
from cwrap.headers.own_code import OwnCode
from cwrap.headers.preprocessor import preprocess
from cwrap.model.graphs import reachable
from cwrap.model.text import bare_code, names_in


class ModuleInputs(NamedTuple):
    """What a declaration says about its C and C++."""

    header_names: Sequence[str]  # without quotes or angle brackets
    folders: Sequence[Path]
    defines: Sequence[str] = ()
    code: Sequence[str] = ()
    passages: Sequence[str] = ()
    uses_cuda: bool = False
    cuda_sources: Sequence[Path] = ()
    has_c_sources: bool = False


class Header(NamedTuple):
    """What is known of one item of `headers`, together with the files that it includes."""

    needs_c_linkage: bool  # it is C, and has no `extern "C"` of its own
    cuda: CudaNeeds
    is_unread: bool  # it was not found when the module's names were collected, so it may have any macro
    may_define_functions: bool
    is_local: bool = False  # it lies in one of the module's own folders
    may_have_variable: bool = False
    uses_restrict: bool = False
    math: MathInHeader = MathInHeader()
    paths: Sequence[Path] = ()  # the files that were read, on which the generated code therefore depends


def may_be_c(name: str) -> bool:
    """Whether a header of this name could be C. Only its text can settle that."""
    return name.endswith(".h") and not name.startswith(("pybind11/", "cwrap/"))


class ModuleHeaders:
    """Reads a module's headers, sources and `code` once, and answers what the rest of cwrap asks about them."""

    def __init__(self, inputs: ModuleInputs) -> None:
        self._inputs = inputs
        self._files = files = HeaderFiles(inputs.folders, inputs.defines)
        self._found = {name: file for name in inputs.header_names if (file := files.find(name))}
        self._cuda = {name: cuda_needs(name, files) for name in inputs.header_names if inputs.uses_cuda}
        self._cuda_sources = [files.read(source) for source in inputs.cuda_sources]
        self._own_code = "\n".join(map(bare_code, [*inputs.code, *inputs.passages]))
        self._header_code = joined_code(files.with_includes(self._found.values()))
        self._device_code = joined_code(files.with_includes(self._cuda_sources))
        self._math: dict[tuple[SourceFile, ...], MathInHeader] = {}  # by the files that were searched

    def add_names_to(self, c_names: CNames) -> None:
        """Gives analysis the text in which it looks names up."""
        c_names.code = "\n".join([self._header_code, self._own_code, self._device_code])
        c_names.own_code = OwnCode(self._own_code, f"{self._header_code}\n{self._device_code}")
        c_names.defines += self._inputs.defines
        c_names.read_libraries = self._library_texts
        if self._inputs.uses_cuda:
            c_names.only_for_nvcc, c_names.seen_by_host = self._names_only_for_nvcc(), self._host_names

    def search_in(self, folders: Sequence[Path]) -> None:
        """Replaces the module's folders. A build system's plugin adds its own only after the functions are analysed."""
        self._files.folders = folders

    def can_find(self, name: str) -> bool:
        return self._files.find(name) is not None

    @property
    def code_may_have_variable(self) -> bool:
        """Whether the key `code` may define a variable, of which each part of a split module would get a copy."""
        return any(signs.may_have_variable(bare_code(code)) for code in self._inputs.code)

    def describe(self, name: str, sources: Sequence[Path]) -> Header:
        """Describes one of the module's headers. Its `sources` help to tell C from C++."""
        has_suffix = "." in name  # as C++'s standard headers do not
        cuda, is_unread = self._cuda.get(name, CudaNeeds()), has_suffix and name not in self._found
        file = self._files.find(name)
        if file is None:
            is_toolkit = self._inputs.uses_cuda and is_toolkit_header(name)
            return Header(may_be_c(name) and not is_toolkit, cuda, is_unread, may_define_functions=has_suffix)
        parts = self._files.with_includes([file])
        seems_c, math = may_be_c(name) and not _has_own_linkage(parts), self._math_in(name)
        # A header that reads as C is C++ after all if only C++ sources use it. Sources can be large, so ask late.
        users = self._sources_using(file, sources) if seems_c or math.calls else []
        if math.calls and _are_cplusplus(users) and any(self._surely_uses(source, file) for source in users):
            math = MathInHeader()
        return Header(
            needs_c_linkage=seems_c and not _are_cplusplus(users),
            cuda=cuda,
            is_unread=is_unread,
            may_define_functions=any(signs.defines_function(part.code) for part in parts),
            is_local=self._files.find_own(name) is not None,
            may_have_variable=any(signs.may_have_variable(part.code) for part in parts),
            uses_restrict=any(signs.uses_restrict(part.code) for part in parts),
            math=math,
            paths=[part.path for part in parts],
        )

    def math_in_macro(self, name: str) -> list[c_math.MathCall]:
        """The calls of math.h that `name` expands to, if it is a C header's macro."""
        macros, calls = self._math_macros
        if name not in macros or name in c_math.NAMES:
            return []
        return [calls[reached] for reached in sorted(reachable(name, macros)) if reached in calls]

    def _library_texts(self) -> list[str]:
        return [part.text for header in self._found.values() for part in self._files.with_library(header)]

    @cached_property
    def _host_names(self) -> set[str]:
        for_host = [file for name, file in self._found.items() if not self._cuda[name].nvcc]
        return names_in(joined_code(self._files.with_includes(for_host))) | names_in(self._own_code)

    def _names_only_for_nvcc(self) -> set[str]:
        """The names that the wrappers' compiler cannot use, because only device code has them."""
        libraries = {name.partition("/")[0] for name, needs in self._cuda.items() if needs.nvcc}  # cub, never read here
        names = (names_in(self._header_code) | names_in(self._device_code) | libraries) - self._host_names
        if self._inputs.has_c_sources:
            # A header that C includes too has C's linkage in the wrappers. Without a guard it has C++'s in a .cu file,
            # so the wrappers could not link to that file's functions, and must reach them through a launcher.
            for source in self._cuda_sources:
                if not any(part.states_linkage for part in self._files.with_includes([source])):
                    names |= names_in(source.code)
        return names

    def _sources_using(self, header: SourceFile, paths: Sequence[Path]) -> list[SourceFile]:
        """The sources that are named after the header, or may include it."""
        sources = [self._files.read(path) for path in paths if path.is_file()]
        return [
            source
            for source in sources
            if source.path.stem == header.path.stem or header in self._files.with_includes([source])
        ]

    def _surely_uses(self, source: SourceFile, header: SourceFile) -> bool:
        """Like `_sources_using`, but an #include under an #if that may be false does not count."""
        return source.path.stem == header.path.stem or header in preprocess(source, self._files, "c++").certain_files

    @cached_property
    def _math_macros(self) -> tuple[dict[str, set[str]], dict[str, c_math.MathCall]]:
        """The macros of the C headers that call math.h, and those headers' calls by name."""
        found = [math for math in map(self._math_in, self._found) if math.calls]
        macros = {name: body for math in found for name, body in math.macros.items()}
        # Sorting lets a parenthesised call win, since its macro serves both spellings.
        return macros, {call.name: call for call in sorted(call for math in found for call in math.calls)}

    def _math_in(self, name: str) -> MathInHeader:
        """The calls of math.h in a header. There are none to protect in a standard header or in C++."""
        header = self._files.find(name) if name.endswith(".h") else None
        if header is None or (is_standard(name) and not self._files.find_own(name)):
            return MathInHeader()
        parts = tuple(self._files.with_library(header))
        if parts not in self._math:
            math = math_in(header, self._files)
            self._math[parts] = math._replace(calls=self._without_users_macros(math.calls, parts))
        return self._math[parts]

    def _without_users_macros(
        self, calls: tuple[c_math.MathCall, ...], parts: Sequence[SourceFile]
    ) -> tuple[c_math.MathCall, ...]:
        """Leaves out the functions that the user, or tgmath.h, has made macros of. Those have the meaning they want."""
        if not calls:
            return calls
        outside_headers = "\n".join([self._own_code, self._device_code, *self._inputs.header_names])
        code = "\n".join([joined_code(parts), self._header_code])
        headers = dict.fromkeys([parts[0], *self._found.values()])
        if "tgmath.h" in outside_headers:
            return ()
        if "tgmath.h" in code:
            for header in headers:
                if "tgmath.h" in preprocess(header, self._files, "c", with_library=True).certain_outside:
                    return ()
        macros = {*signs.macros_in(outside_headers), *names_in(" ".join(self._inputs.defines))}
        if not {call.name for call in calls}.isdisjoint(signs.macros_in(code)):
            for header in headers:
                preprocessed = preprocess(header, self._files, "either", with_library=True)
                macros.update(signs.macros_in(preprocessed.possible_code))
        return tuple(call for call in calls if call.name not in macros)


def _are_cplusplus(sources: Sequence[SourceFile]) -> bool:
    """Whether there are sources, and they are all C++ that asks for no C linkage."""
    return bool(sources) and all(source.path.suffix != ".c" and not source.states_linkage for source in sources)


def _has_own_linkage(parts: Sequence[SourceFile]) -> bool:
    """Whether a header, given with the files that it includes, says `extern "C"` itself or is C++."""
    header, *included = parts
    if header.states_linkage or signs.has_cplusplus(header.code):
        return True
    # An included header that tests __cplusplus may be C, with its C++ inside that test.
    return any(signs.has_cplusplus(part.code) and "__cplusplus" not in part.code for part in included)
