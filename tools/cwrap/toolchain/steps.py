"""Compiles what has changed, in parallel, and links it."""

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
from cwrap.toolchain.running import run_tool
from cwrap.toolchain.stamps import Fingerprints, Stamp, absences, digest, fingerprints


class Compiled(NamedTuple):
    source: Path
    path: Path  # of its object file
    is_generated: bool  # the source has wrappers

    @property
    def slow_paths(self) -> Path:
        """The object file with the slow paths that it calls. This exists only if the runtime was precompiled."""
        return self.path.with_suffix(".runtime.o")


class Product(NamedTuple):
    path: Path
    inputs: Fingerprints  # every file that went into it
    objects: list[Compiled]


class _Progress:
    """One line, rewritten in place, and only on a terminal."""

    def __init__(self, total: int) -> None:
        self.total, self.started = total, 0
        self.visible = sys.stderr is not None and sys.stderr.isatty()
        self.lock = threading.Lock()

    def step(self, what: str | None) -> None:
        with self.lock:
            self.started += 1
            if what:
                self.show(f"[{self.started}/{self.total}] {what}")

    def show(self, text: str) -> None:
        if self.visible:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


class _Build:
    def __init__(
        self,
        compiler: Compiler,
        steps: int,
        called: Collection[str],
        last_flags: Sequence[str] = (),
        runtime: RuntimeHeaders | None = None,
    ) -> None:
        self.runtime = runtime
        self._runtime_lock = threading.Lock()
        self.called = called
        self.last_flags = last_flags  # for the compiler, after the user's own
        self.compiler = compiler
        self.progress = _Progress(steps)
        self.environment = environment.describe()

    def make(
        self, what: str, command: list[str], output: Path, run: Callable[[Path, int], Fingerprints]
    ) -> Fingerprints:
        """Unless `output` is current, has `run` write it under another name, and moves it into place."""
        stamp = Stamp(output.with_suffix(".json"), command + self.environment)
        inputs = stamp.current() if output.exists() else None
        self.progress.step(what if inputs is None else None)
        if inputs is not None:
            return inputs
        stamp.clear()
        if not os.access(output.parent, os.W_OK):
            raise CannotWrite(f"cannot write '{output}'")
        # Under a name of its own, which a compiler that outlived a killed build cannot be writing to.
        fresh, started = temporary_name(output), time.time_ns()
        try:
            inputs = run(fresh, started)
            fresh.replace(output)
        finally:
            fresh.unlink(missing_ok=True)
            fresh.with_suffix(".d").unlink(missing_ok=True)
        stamp.record(inputs)
        return inputs

    def run_step(self, what: str, command: list[str], output: Path, options: Sequence[str] = ()) -> str:
        """Shows its warnings, and gives its standard output."""
        result = run_tool([*command, "-o", str(output), *options])
        said = result.errors
        if result.status or not output.exists():
            said = said or result.out or f"{command[0]} exited with {result.status}"
            raise diagnostics.failure(what, said, self.compiler.settings, output.parent)
        if said:
            self.progress.show("")
            print(said, end="", file=sys.stderr)
        return result.out

    def compile_probing(self, what: str, command: list[str], output: Path, options: list[str]) -> None:
        """A function that only its arguments find has no prototype to ask for. The next try skips its check."""
        unprobed: set[str] = set()
        first: diagnostics.ToolFailure | None = None
        while True:
            try:
                skips = [f"-DCWRAP_UNPROBED_{name}=CWRAP_SKIP_CHECK" for name in sorted(unprobed)]
                self.run_step(what, command, output, [*options, *skips])
                return
            except diagnostics.ToolFailure as failure:
                first = first or failure
                if unprobed & failure.undeclared_names():  # misspelt, which the first message says best
                    raise diagnostics.failure(what, first.said, self.compiler.settings, output.parent) from None
                failed = failure.failed_probes() | (failure.undeclared_names() & set(self.called))
                if failed <= unprobed:
                    raise
                unprobed |= failed

    def compile(self, compiled: Compiled) -> Fingerprints:
        source, output, is_wrapper = compiled
        if not source.is_file():
            raise Error(f"the source '{source}' does not exist", hint="a path is relative to the file that names it")
        what, command = f"compiling {source.name}", self.compiler.compile(source, is_wrapper, self.last_flags)

        def run(fresh: Path, started: int) -> Fingerprints:
            depfile = fresh.with_suffix(".d")
            options = ["-MD", "-MT", "object", "-MF", str(depfile)]
            runtime = self.compile_with_runtime(what, command, compiled, fresh, options)
            if runtime is None:
                compiled.slow_paths.unlink(missing_ok=True)
                self.compile_probing(what, command, fresh, options)
            read = searches.dependencies(depfile)
            known = runtime.inputs if runtime else {}
            if runtime:  # evicting it from the cache must not outdate the module
                read = [*known, *(path for path in read if not path.startswith(str(runtime.folder)))]
            found = searches.headers_of(command, read, self.compiler.settings.include_dirs)
            unknown = (path for path in found.read if path not in known)
            return absences(found.passed_over, started) | fingerprints(unknown, started) | known

        return self.make(what, command, output, run)

    @functools.cached_property
    def precompiled_runtime(self) -> Precompiled | None:
        return precompiled.find_or_build(self.compiler, self.runtime) if self.runtime else None

    def compile_with_runtime(
        self, what: str, command: list[str], compiled: Compiled, output: Path, options: list[str]
    ) -> Precompiled | None:
        """Tries to compile wrappers against the precompiled runtime, and returns that if it worked.

        After a failure the caller compiles without it, so that an error reads the same whatever the cache holds.
        """
        if not compiled.is_generated or compiled.source.suffix != ".cpp":
            return None
        with self._runtime_lock:
            runtime = self.precompiled_runtime
        if runtime is None:
            return None
        try:
            self.compile_probing(what, command, output, [*options, *runtime.flags])
            precompiled.extract_slow_paths(self.compiler, runtime, output, compiled.slow_paths)
        except (Error, precompiled.Unusable):
            return None
        return runtime

    def compile_all(self, objects: Sequence[Compiled]) -> Fingerprints:
        inputs: Fingerprints = {}
        pool = ThreadPoolExecutor(_worker_count())
        try:
            for found in pool.map(self.compile, objects):
                inputs |= found
        finally:
            pool.shutdown(cancel_futures=True)
        return inputs

    def link(self, name: str, objects: list[Path], output: Path) -> Fingerprints:
        what, command = f"linking {name}", self.compiler.link(objects)

        def run(fresh: Path, started: int) -> Fingerprints:
            if environment.is_zig(command):
                _note_first_link()
            try:
                trace = self.run_step(what, command, fresh)
            except diagnostics.ToolFailure as failure:
                if missing := set(symbols.undefined_in(failure.said)):
                    raise symbols.missing_symbols(missing, name) from None
                raise
            if platforms.current.has_late_symbols and not symbols.may_be_missing(self.compiler.settings.link_args):
                symbols.check(fresh, name, command, self.called)
            found = searches.libraries_of(command, trace)
            return absences(found.passed_over, started) | fingerprints(found.read, started)

        return self.make(what, command, output, run)


@functools.cache
def _note_first_link() -> None:
    print("cwrap: building with Zig. The first build on a machine takes minutes, for its C++ library.", file=sys.stderr)


def _worker_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def forget_build(work: Path) -> None:
    shutil.rmtree(work / "objects", ignore_errors=True)


def _object_for(source: Path, work: Path, is_generated: bool) -> Compiled:
    (work / "objects").mkdir(parents=True, exist_ok=True)
    return Compiled(source, work / "objects" / f"{source.name}-{digest(bytes(source))[:8]}.o", is_generated)


def _in_link_order(objects: list[Compiled]) -> list[Path]:
    return [path for compiled in objects for path in (compiled.path, compiled.slow_paths) if path.exists()]


def build_module(
    name: str,
    wrappers: list[Path],
    compiler: Compiler,
    work: Path,
    called: Collection[str],
    runtime: RuntimeHeaders | None,
) -> Product:
    """`called` has the names of the functions that the wrappers call."""
    sources = [*wrappers, *in_link_order(compiler.settings)]
    objects = [_object_for(source, work, source in wrappers) for source in sources]
    build, module = _Build(compiler, len(objects) + 1, called, runtime=runtime), work / "objects" / "module"
    try:
        inputs = build.compile_all(objects)
        try:
            inputs |= build.link(name, _in_link_order(objects), module)
        except Error as error:
            # A slow path is missing, as happens if a template in the runtime lacks its _TEMPLATE mark.
            precompiled_for = [compiled for compiled in objects if compiled.slow_paths.exists()]
            if not precompiled_for or "cwrap::" not in str(error):
                raise
            for compiled in precompiled_for:
                compiled.path.unlink()
                compiled.slow_paths.unlink()
            return build_module(name, wrappers, compiler, work, called, runtime=None)
    finally:
        build.progress.show("")
    return Product(module, inputs, objects)


def compile_to_inspect(
    compiled: Compiled, compiler: Compiler, flags: Sequence[str], called: Collection[str]
) -> Compiled:
    """Compiles the source once more, with further flags, into an object file that is only read."""
    again = compiled._replace(path=compiled.path.with_suffix(".inspected.o"))
    build = _Build(compiler, 1, called, ["-w", "-fno-lto", *flags])
    try:
        build.compile(again)
    finally:
        build.progress.show("")
    return again
