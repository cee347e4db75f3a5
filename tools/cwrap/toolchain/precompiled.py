"""Compiles the C++ runtime ahead of time, so that an edit recompiles only the wrappers.

Most of the time that a small module takes to compile goes into the runtime: parsing its headers, and generating code
for its slow paths. Neither depends on the module, so the cache keeps both for each compiler and set of flags:

    runtime-<hash>/
        cwrap-cpython.h, .h.gch     includes the target's header, and is precompiled
        cwrap-cpython.o             the slow paths of that header
        cwrap-loops-python.h, .o    the same for an optional header, but that one is parsed in each build

The wrappers are compiled with `-include` of these headers, in which the slow paths count as defined elsewhere (see
include/cwrap/core/slow_paths.h). `extract_slow_paths` then copies the ones that they call into a small object file of
the module's own. So every module still has a private copy of the runtime, and nothing that it does not use.

Precompiling costs about as much as three small builds. It therefore waits until a second build needs the same header
with the same flags, and a build that happens only once, as under pip, pays nothing. All of this is only an
optimisation: whenever a step fails, the caller compiles the wrappers on their own.
"""

from __future__ import annotations

import os
import platform
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.toolchain import cache, environment, eviction, object_files, platforms, searches
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.files import temporary_name, write_files
from cwrap.toolchain.running import joined_flags, run_tool
from cwrap.toolchain.stamps import ABSENT, Fingerprints, Stamp, digest, fingerprints

# A smaller cache would evict the precompiled header, which takes about 40 MB, before it had paid for itself.
_SMALLEST_CACHE = 200 * 2**20
# These put the user's code before the runtime, hide flags from us, or make more than a plain object file.
_UNSUITABLE_FLAG = re.compile(
    r"@|--?include|--?imacros|-Wp,|-Xpreprocessor|-flto|--coverage|-f(?:profile|test-coverage)|-gsplit-dwarf|-save-temps"
)
_IN_NAMESPACE_CWRAP = re.compile(r"_ZZ?N[KVRO]*5cwrap")  # as the start of a mangled name
# GNU ld refuses to drop sections unless it is told to keep some symbol that exists, so each object file has this one.
_ANCHOR = "cwrap_slow_paths"
_DEFINE_ANCHOR = f'extern "C" [[gnu::weak, gnu::visibility("hidden")]] void {_ANCHOR}() {{}}\n'


class RuntimeHeaders(NamedTuple):
    """The headers of the runtime that a module's wrappers include."""

    names: list[str]  # the target's own comes first, such as "cwrap/cpython.h"
    hidden_macros: list[str]  # macros from the command line that the runtime must not see
    prologue: str  # C++ that precedes the headers in every file of wrappers


class Precompiled(NamedTuple):
    """What the cache holds for one module."""

    folder: Path
    flags: list[str]  # these make the compiler use it
    objects: list[Path]  # the slow paths
    inputs: Fingerprints  # the headers that it was made from, and the places where a new header would hide one of them

    @property
    def headers(self) -> set[str]:
        return {path for path, (status, _) in self.inputs.items() if status != ABSENT}


class Unusable(Exception):
    """The runtime cannot be precompiled, or its precompiled form cannot serve this module."""


def find_or_build(compiler: Compiler, headers: RuntimeHeaders) -> Precompiled | None:
    """Returns the precompiled runtime for these wrappers, or None if they are to be compiled without one."""
    command, module_folders = _without_module_folders(compiler.command_for_wrappers())
    if not _is_wanted(command):
        return None
    try:
        entry = _RuntimeEntry(command, headers)
        with entry.opened():
            precompiled = entry.bring_up_to_date()
    except (Unusable, Error, OSError):  # the cache may be missing, read-only or full
        return None
    if searches.would_hide(module_folders, precompiled.headers, entry.search_path):
        return None
    return precompiled


def extract_slow_paths(compiler: Compiler, precompiled: Precompiled, wrappers: Path, output: Path) -> None:
    """Writes an object file with just those slow paths that the object file `wrappers` needs.

    This is a link of its own, because dropping unused sections from the whole module would drop the user's too.
    """
    needed = filter(_IN_NAMESPACE_CWRAP.match, object_files.undefined_symbols(wrappers))
    _link_partially(compiler.command_for_wrappers(), precompiled.objects, needed, output)


def _is_wanted(command: list[str]) -> bool:
    """Whether the environment, the platform and the flags allow precompiling."""
    # The bytes of a module depend on whether the runtime was precompiled, which a reproducible build cannot allow.
    if os.environ.get("CWRAP_PRECOMPILE") == "0" or "SOURCE_DATE_EPOCH" in os.environ:
        return False
    if not platforms.current.can_precompile or environment.is_zig(command):
        return False
    return eviction.size_limit() >= _SMALLEST_CACHE and not any(map(_UNSUITABLE_FLAG.match, command))


def _without_module_folders(command: list[str]) -> tuple[list[str], list[str]]:
    """Takes the module's own -I folders out of a command, so that all modules can share the result."""
    shared = {str(environment.INCLUDE_FOLDER), *platforms.current.python_headers()}
    kept, folders = [], []
    for word in joined_flags(command, ["-I"]):
        if word.startswith("-I") and word[2:] not in shared:
            folders.append(word[2:])
        else:
            kept.append(word)
    return kept, folders


def _run(command: Sequence[str], output: Path) -> None:
    """Runs a compiler or a linker, and moves its output into place only once it is complete."""
    unfinished = temporary_name(output)
    try:
        result = run_tool([*command, "-w", "-o", str(unfinished)])
        if result.status or not unfinished.exists():
            raise Unusable(result.errors)
        unfinished.replace(output)
    finally:
        unfinished.unlink(missing_ok=True)


def _link_partially(command: list[str], objects: Sequence[Path], roots: Iterable[str], output: Path) -> None:
    """Merges object files into one, which keeps only what can be reached from the symbols `roots`."""
    flags = ["-r", "-nostdlib", "-fno-sanitize=all", "-Wl,--gc-sections"]
    flags += [f"-Wl,-u,{name}" for name in (_ANCHOR, *roots)]
    _run([*command, *flags, *map(str, objects)], output)


class _RuntimeEntry(cache.Entry):
    """The folder for one compiler, set of flags and target. Its methods need the folder's lock."""

    def __init__(self, command: list[str], headers: RuntimeHeaders) -> None:
        self.command, self.headers = command, headers
        self.search_path = searches.search_list(command, "c++")[0]
        # -march=native means something else on each machine that shares the cache.
        machine = [platform.node()] if any(flag.endswith("=native") for flag in command) else []
        target = self._source(headers.names[0], "CWRAP_EXTERNAL_SLOW_PATHS")
        self.recipe = [*command, *self.search_path, *machine, target, *environment.describe_compilers()]
        super().__init__(cache.cache_folder() / f"runtime-{digest(repr(self.recipe).encode())}")

    def bring_up_to_date(self) -> Precompiled:
        """Compiles each of the headers that has been asked for before. The others stay ordinary headers."""
        target = self.headers.names[0]
        due = [name for name in self.headers.names if self._note_request(name)]
        if target not in due:
            raise Unusable("no earlier build has had these flags")
        target_inputs = self._update(target, {})
        inputs = dict(target_inputs)
        for name in due[1:]:
            inputs |= self._update(name, target_inputs)
        flags = [word for name in due for word in ("-include", str(self._path(name, ".h")))]
        return Precompiled(self.folder, flags, [self._path(name, ".o") for name in due], inputs)

    def _path(self, name: str, suffix: str) -> Path:
        """The file in this entry that belongs to the header `name`."""
        return self.folder / (name.removesuffix(".h").replace("/", "-") + suffix)

    def _note_request(self, name: str) -> bool:
        """Records that a build needs the header, and says whether an earlier one did."""
        mark = self._path(name, ".requested")
        if mark.exists():
            return True
        mark.touch()
        self.has_changed = True
        return False

    def _source(self, name: str, mode: str) -> str:
        """C++ that includes one header with its slow paths in the given mode, and then returns to the default."""
        macros, switch = self.headers.hidden_macros, "#include <cwrap/core/slow_paths.h>"
        lines = [
            self.headers.prologue,
            *(f'#pragma push_macro("{macro}")\n#undef {macro}' for macro in macros),
            f"#define {mode}",
            switch,
            f"#include <{name}>",
            f"#undef {mode}",
            switch,
            *(f'#pragma pop_macro("{macro}")' for macro in macros),
        ]
        return "\n".join(lines) + "\n"

    def _update(self, name: str, target_inputs: Fingerprints) -> Fingerprints:
        """Compiles one header unless it is up to date, and returns the files that went into it."""
        stamp = Stamp(self._path(name, ".json"), self.recipe)
        products = (".o", ".h.gch") if name == self.headers.names[0] else (".o",)
        if all(self._path(name, suffix).exists() for suffix in products) and (inputs := stamp.current()) is not None:
            return inputs
        failure = Stamp(self._path(name, ".failed.json"), self.recipe)
        if failure.current() is not None:
            raise Unusable("an earlier attempt failed, and the runtime has not changed since")
        self.has_changed = True
        stamp.clear()
        started = time.time_ns()
        try:
            search = self._compile(name)
        except Unusable:
            failure.record(fingerprints(environment.INCLUDE_FOLDER.rglob("*.h"), started))
            raise
        inputs = search.fingerprints(started, known=target_inputs)  # a depfile omits what a precompiled header read
        stamp.record(inputs)
        return inputs

    def _compile(self, name: str) -> searches.Search:
        """Compiles the header's slow paths, and precompiles it if it is the target's. Returns the headers read."""
        header, source, depfile, slow_paths = (self._path(name, suffix) for suffix in (".h", ".cpp", ".d", ".o"))
        target = self.headers.names[0]
        write_files({header: self._source(name, "CWRAP_EXTERNAL_SLOW_PATHS").encode()})
        write_files({source: (self._source(name, "CWRAP_EMIT_SLOW_PATHS") + _DEFINE_ANCHOR).encode()})
        flags = ["-ffunction-sections", "-fdata-sections"]  # so that the linker can drop each one separately
        is_clang = environment.is_clang(self.command)
        if is_clang:  # it would otherwise emit just one of the two symbols that each constructor and destructor has
            flags += ["-Xclang", "-mno-constructor-aliases"]
        if name != target:  # An optional header builds on the target's, whose slow paths are compiled already.
            flags += ["-include", str(self._path(target, ".h"))]
        _run([*self.command, *flags, "-MD", "-MT", "object", "-MF", str(depfile), "-c", str(source)], slow_paths)
        if name == target:
            self._check_linker(slow_paths)
            self._precompile(header, is_clang)
        read = [path for path in searches.read_depfile(depfile) if not path.startswith(str(self.folder))]
        return searches.headers_of([*self.command, "-c", str(source)], read, users_folders=[])

    def _check_linker(self, slow_paths: Path) -> None:
        """Finds out now, and not in every build, if `extract_slow_paths` cannot work with this toolchain."""
        if not object_files.is_elf(slow_paths):
            raise Unusable("the compiler builds for another system")
        trial = self.folder / "trial.o"
        _link_partially(self.command, [slow_paths], [], trial)
        trial.unlink()

    def _precompile(self, header: Path, is_clang: bool) -> None:
        # Clang would refuse the result once a header had merely been touched. The stamp compares contents instead.
        flags = ["-Xclang", "-fno-pch-timestamp"] if is_clang else []
        _run([*self.command, *flags, "-x", "c++-header", str(header)], header.with_suffix(".h.gch"))
