"""The steps of a build: it compiles each file that is out of date, in parallel, and then links the module."""

from __future__ import annotations

import functools
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.toolchain import diagnostics, environment, platforms, precompiled, searches, symbols
from cwrap.toolchain.compiler import Compiler, in_link_order
from cwrap.toolchain.files import CannotWrite, temporary_name
from cwrap.toolchain.precompiled import Precompiled, RuntimeHeaders
from cwrap.toolchain.progress import Progress
from cwrap.toolchain.running import run_tool
from cwrap.toolchain.stamps import Fingerprints, Stamp, digest

# Writes the given file, and returns the fingerprints of its inputs. It is also told when the step began, in ns.
_Action = Callable[[Path, int], Fingerprints]


class ObjectFile(NamedTuple):
    """The object file that one source compiles to."""

    source: Path
    path: Path
    is_generated: bool  # whether cwrap wrote the source, which then holds wrappers or launchers

    @property
    def slow_paths(self) -> Path:
        """A second object file, with the slow paths that this one calls. It exists if the runtime was precompiled."""
        return self.path.with_suffix(".runtime.o")


class Product(NamedTuple):
    """A linked module."""

    path: Path
    inputs: Fingerprints  # every file that went into it
    objects: list[ObjectFile]


def build_module(
    name: str,
    wrappers: list[Path],
    compiler: Compiler,
    work: Path,
    called: Collection[str],
    runtime: RuntimeHeaders | None,
) -> Product:
    """Builds the generated files `wrappers` and the user's sources into a module, in the folder `work`.

    `called` has the names of the C functions that the wrappers call. `runtime` names the headers that may come
    precompiled from the cache.
    """
    sources = [*wrappers, *in_link_order(compiler.settings)]
    objects = [_object_file_for(source, work, source in wrappers) for source in sources]
    build, module = _Build(compiler, len(objects) + 1, called, runtime=runtime), work / "objects" / "module"
    try:
        inputs = build.compile_all(objects)
        try:
            inputs |= build.link(name, objects, module)
        except Error as error:
            # The precompiled runtime lacks a slow path if a template is marked as an ordinary function. Wrappers that
            # are compiled on their own do not mind that.
            if runtime is None or "cwrap::" not in str(error) or not _discard_if_precompiled(objects):
                raise
            return build_module(name, wrappers, compiler, work, called, runtime=None)
    finally:
        build.progress.clear()
    return Product(module, inputs, objects)


def compile_to_inspect(
    original: ObjectFile, compiler: Compiler, flags: Sequence[str], called: Collection[str]
) -> ObjectFile:
    """Compiles a source once more, with further flags, into an object file that is read and never linked."""
    inspected = original._replace(path=original.path.with_suffix(".inspected.o"))
    build = _Build(compiler, 1, called, last_flags=["-w", "-fno-lto", *flags])
    try:
        build.compile(inspected)
    finally:
        build.progress.clear()
    return inspected


def forget_build(work: Path) -> None:
    """Makes the next build in this folder compile everything again."""
    shutil.rmtree(work / "objects", ignore_errors=True)


def _object_file_for(source: Path, work: Path, is_generated: bool) -> ObjectFile:
    """The name includes a hash of the source's path, since sources in two folders may have the same name."""
    (work / "objects").mkdir(parents=True, exist_ok=True)
    return ObjectFile(source, work / "objects" / f"{source.name}-{digest(bytes(source))[:8]}.o", is_generated)


def _discard_if_precompiled(objects: list[ObjectFile]) -> bool:
    """Deletes the object files that rely on the precompiled runtime, and says whether there were any."""
    relying = [object_file for object_file in objects if object_file.slow_paths.exists()]
    for object_file in relying:
        object_file.path.unlink()
        object_file.slow_paths.unlink()
    return bool(relying)


class _Build:
    """What the steps of one build share. Several threads may call `compile` at once."""

    def __init__(
        self,
        compiler: Compiler,
        total_steps: int,
        called: Collection[str],
        last_flags: Sequence[str] = (),
        runtime: RuntimeHeaders | None = None,
    ) -> None:
        self.progress = Progress(total_steps)
        self._compiler = compiler
        self._called = called
        self._last_flags = last_flags  # for the compiler, after the user's own
        self._environment = environment.describe()
        self._runtime = runtime
        self._runtime_lock = threading.Lock()

    def compile_all(self, objects: Sequence[ObjectFile]) -> Fingerprints:
        """Brings the object files up to date, and returns all their inputs."""
        inputs: Fingerprints = {}
        pool = ThreadPoolExecutor(_processor_count())
        try:
            for own_inputs in pool.map(self.compile, objects):
                inputs |= own_inputs
        finally:
            pool.shutdown(cancel_futures=True)  # after an error, no further compiler is started
        return inputs

    def compile(self, object_file: ObjectFile) -> Fingerprints:
        """Brings one object file up to date, and returns its inputs."""
        source = object_file.source
        if not source.is_file():
            raise Error(f"the source '{source}' does not exist", hint="a path is relative to the file that names it")
        description = f"compiling {source.name}"
        command = self._compiler.compile(source, object_file.is_generated, self._last_flags)

        def action(output: Path, started_ns: int) -> Fingerprints:
            depfile = output.with_suffix(".d")
            options = ["-MD", "-MT", "object", "-MF", str(depfile)]
            runtime = self._try_precompiled(description, command, object_file, output, options)
            if runtime is None:
                object_file.slow_paths.unlink(missing_ok=True)
                self._run_compiler(description, command, output, options)
            read = searches.read_depfile(depfile)
            if runtime:  # The module depends on the runtime's headers, and not on the cache, which may be evicted.
                read = [*runtime.headers, *(path for path in read if not path.startswith(str(runtime.folder)))]
            search = searches.headers_of(command, read, self._compiler.settings.include_dirs)
            return search.fingerprints(started_ns, known=runtime.inputs if runtime else {})

        return self._make(description, command, object_file.path, action)

    def link(self, name: str, objects: list[ObjectFile], module: Path) -> Fingerprints:
        """Brings the module up to date, checks that it will load, and returns the linker's inputs."""
        paths = [object_file.path for object_file in objects]
        # Each file's slow paths follow it directly, so that the order of `in_link_order` holds for them too.
        for object_file in objects:
            if object_file.slow_paths.exists():
                paths.insert(paths.index(object_file.path) + 1, object_file.slow_paths)
        description, command = f"linking {name}", self._compiler.link(paths)

        def action(output: Path, started_ns: int) -> Fingerprints:
            if environment.is_zig(command):
                _warn_once_that_zig_is_slow()
            try:
                trace = self._run(description, command, output)
            except diagnostics.ToolFailure as failure:
                if missing := set(symbols.undefined_in(failure.output)):
                    raise symbols.missing_symbols(missing, name) from None
                raise
            link_args = self._compiler.settings.link_args
            if platforms.current.links_with_missing_symbols and not symbols.may_be_missing(link_args):
                symbols.check(output, name, command, self._called)
            return searches.libraries_of(command, trace).fingerprints(started_ns)

        return self._make(description, command, module, action)

    def _make(self, description: str, command: list[str], output: Path, action: _Action) -> Fingerprints:
        """Runs `action` to remake `output`, unless its command and inputs are unchanged. Returns those inputs."""
        stamp = Stamp(output.with_suffix(".json"), command + self._environment)
        if output.exists() and (inputs := stamp.current()) is not None:
            self.progress.skip_step()
            return inputs
        self.progress.start_step(description)
        stamp.clear()
        if not os.access(output.parent, os.W_OK):
            raise CannotWrite(f"cannot write '{output}'")
        # The compiler of a killed build may still be running, so each attempt writes to a name of its own.
        unfinished = temporary_name(output)
        try:
            inputs = action(unfinished, time.time_ns())
            unfinished.replace(output)
        finally:
            unfinished.unlink(missing_ok=True)
            unfinished.with_suffix(".d").unlink(missing_ok=True)
        stamp.record(inputs)
        return inputs

    def _run(self, description: str, command: list[str], output: Path, options: Sequence[str] = ()) -> str:
        """Runs a compiler or a linker, passes its warnings on, and returns its standard output."""
        result = run_tool([*command, "-o", str(output), *options])
        if result.status or not output.exists():
            messages = result.errors or result.out or f"{command[0]} exited with {result.status}"
            raise diagnostics.failure(description, messages, self._compiler.settings, output.parent)
        if result.errors:
            self.progress.clear()
            print(result.errors, end="", file=sys.stderr)
        return result.out

    def _run_compiler(self, description: str, command: list[str], output: Path, options: list[str]) -> None:
        """Compiles a file, and tries again without the prototype check of any function for which that check fails.

        The check names a function without calling it, which is an error if C++ can find the function only through
        its arguments. calls/prototype.h explains the macro that turns the check off.
        """
        unchecked: set[str] = set()
        first_failure: diagnostics.ToolFailure | None = None
        while True:
            try:
                macros = [f"-DCWRAP_UNPROBED_{name}=CWRAP_SKIP_CHECK" for name in sorted(unchecked)]
                self._run(description, command, output, [*options, *macros])
                return
            except diagnostics.ToolFailure as failure:
                first_failure = first_failure or failure
                if unchecked & failure.undeclared_names():
                    # The name is misspelt, which the first attempt says best. Its log has to be written again.
                    settings = self._compiler.settings
                    raise diagnostics.failure(description, first_failure.output, settings, output.parent) from None
                failed = failure.failed_prototype_checks() | (failure.undeclared_names() & set(self._called))
                if failed <= unchecked:
                    raise
                unchecked |= failed

    @functools.cached_property
    def _precompiled_runtime(self) -> Precompiled | None:
        """It is looked up only once wrappers need compiling, so a build with nothing to do never precompiles."""
        return precompiled.find_or_build(self._compiler, self._runtime) if self._runtime else None

    def _try_precompiled(
        self, description: str, command: list[str], object_file: ObjectFile, output: Path, options: list[str]
    ) -> Precompiled | None:
        """Tries to compile wrappers against the precompiled runtime, and returns that runtime if it worked.

        After a failure the caller compiles without it, so that an error reads the same whatever the cache holds.
        """
        if not object_file.is_generated or object_file.source.suffix != ".cpp":
            return None
        with self._runtime_lock:
            runtime = self._precompiled_runtime
        if runtime is None:
            return None
        try:
            self._run_compiler(description, command, output, [*options, *runtime.flags])
            precompiled.extract_slow_paths(self._compiler, runtime, output, object_file.slow_paths)
        except (Error, precompiled.Unusable):
            return None
        return runtime


@functools.cache
def _warn_once_that_zig_is_slow() -> None:
    print("cwrap: building with Zig. The first build on a machine takes minutes, for its C++ library.", file=sys.stderr)


def _processor_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
