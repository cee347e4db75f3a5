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
from cwrap.toolchain import diagnostics, environment, platforms, searches, symbols
from cwrap.toolchain.compiler import Compiler, in_link_order
from cwrap.toolchain.files import CannotWrite, temporary_name
from cwrap.toolchain.running import run_tool
from cwrap.toolchain.searches import Found
from cwrap.toolchain.stamps import Fingerprints, Stamp, absences, digest, fingerprints


class Compiled(NamedTuple):
    source: Path
    path: Path  # of its object file
    is_generated: bool  # the source has wrappers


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
    def __init__(self, compiler: Compiler, steps: int, called: Collection[str], last_flags: Sequence[str] = ()) -> None:
        self.called = called
        self.last_flags = last_flags  # for the compiler, after the user's own
        self.compiler = compiler
        self.progress = _Progress(steps)
        self.environment = environment.describe()

    def make(self, what: str, command: list[str], output: Path, run: Callable[[Path], Found]) -> Fingerprints:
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
            found = run(fresh)
            inputs = absences(found.passed_over, started) | fingerprints(found.read, started)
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

        def run(fresh: Path) -> Found:
            depfile = fresh.with_suffix(".d")
            options = ["-MD", "-MT", "object", "-MF", str(depfile)]
            self.compile_probing(what, command, fresh, options)
            return searches.headers_of(command, depfile, self.compiler.settings.include_dirs)

        return self.make(what, command, output, run)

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

        def run(fresh: Path) -> Found:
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
            return searches.libraries_of(command, trace)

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


def build_module(name: str, wrappers: list[Path], compiler: Compiler, work: Path, called: Collection[str]) -> Product:
    """`called` has the names of the functions that the wrappers call."""
    sources = [*wrappers, *in_link_order(compiler.settings)]
    objects = [_object_for(source, work, source in wrappers) for source in sources]
    build, module = _Build(compiler, len(objects) + 1, called), work / "objects" / "module"
    try:
        inputs = build.compile_all(objects)
        inputs |= build.link(name, [compiled.path for compiled in objects], module)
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
