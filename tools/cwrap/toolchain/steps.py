"""Compiles what has changed, in parallel, and links it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.toolchain import diagnostics, environment
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.files import temporary_name
from cwrap.toolchain.stamps import Fingerprints, Stamp, digest, fingerprints


class Product(NamedTuple):
    path: Path
    inputs: Fingerprints  # every file that went into it


def _dependencies(depfile: Path) -> list[str]:
    text = depfile.read_text(errors="surrogateescape").replace("\\\n", " ").partition(": ")[2]
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in re.findall(r"(?:\\ |\S)+", text)]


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
    def __init__(self, compiler: Compiler, steps: int) -> None:
        self.compiler = compiler
        self.progress = _Progress(steps)
        self.environment = environment.describe()

    def make(
        self, what: str, command: list[str], output: Path, finish: Callable[[Path], Iterable[Path | str]]
    ) -> Fingerprints:
        """Runs `command` unless `output` is current. `finish` checks the new file and names its inputs."""
        stamp = Stamp(output.with_suffix(".json"), command + self.environment)
        inputs = stamp.current() if output.exists() else None
        self.progress.step(what if inputs is None else None)
        if inputs is not None:
            return inputs
        stamp.clear()
        # Under a name of its own, which a compiler that outlived a killed build cannot be writing to.
        fresh, started = temporary_name(output), time.time_ns()
        depfile = fresh.with_suffix(".d")
        try:
            outputs = ["-o", str(fresh), *(["-MD", "-MT", "object", "-MF", str(depfile)] if "-c" in command else [])]
            result = subprocess.run(
                command + outputs,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "LC_MESSAGES": "C"},
            )
            said = result.stdout.decode(errors="replace")
            if result.returncode or not fresh.exists():
                raise diagnostics.failure(
                    what, said or f"{command[0]} exited with {result.returncode}", self.compiler.settings
                )
            if said:
                self.progress.show("")
                print(said, end="", file=sys.stderr)
            inputs = fingerprints(finish(fresh), started)
            fresh.replace(output)
        finally:
            fresh.unlink(missing_ok=True)
            depfile.unlink(missing_ok=True)
        stamp.record(inputs)
        return inputs

    def compile(self, source: Path, output: Path, is_wrapper: bool) -> Fingerprints:
        if not source.is_file():
            raise Error(f"the source '{source}' does not exist", hint="a path is relative to the file that names it")
        command = self.compiler.compile(source, is_wrapper)
        return self.make(
            f"compiling {source.name}", command, output, lambda fresh: _dependencies(fresh.with_suffix(".d"))
        )


def _worker_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def forget_build(work: Path) -> None:
    shutil.rmtree(work / "objects", ignore_errors=True)


def build_module(name: str, wrappers: list[Path], compiler: Compiler, work: Path) -> Product:
    sources = [*wrappers, *compiler.settings.sources]
    objects = [work / "objects" / f"{source.name}-{digest(bytes(source))[:8]}.o" for source in sources]
    (work / "objects").mkdir(parents=True, exist_ok=True)
    build = _Build(compiler, len(sources) + 1)

    def finish_link(fresh: Path) -> list[Path]:
        diagnostics.check_symbols(fresh, name, compiler.settings)
        return [*objects, *compiler.linked_files()]

    inputs: Fingerprints = {}
    pool = ThreadPoolExecutor(_worker_count())
    try:
        for found in pool.map(build.compile, sources, objects, [source in wrappers for source in sources]):
            inputs |= found
        module = work / "objects" / "module.so"
        inputs |= build.make(f"linking {name}", compiler.link(objects), module, finish_link)
    finally:
        pool.shutdown(cancel_futures=True)
        build.progress.show("")
    return Product(module, inputs)
