"""Helpers that many test files share. pytest puts this folder on the path, so a test imports them by name.

A typical test compiles a declaration from tests/modules, and calls it:

    m = module_fixture("calls/functions.yaml")

    def test_an_angle_wraps(m):
        assert m.angle(370) == 10
"""

import gc
import os
import shutil
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import pytest

import cwrap

ROOT = Path(__file__).parents[2]
MODULES = ROOT / "tests" / "modules"
KERNELS = ROOT / "declarations" / "kernels.yaml"
SANITIZED = "-fsanitize" in os.environ.get("CFLAGS", "")


def module_fixture(path, **keywords):
    """Makes a fixture that builds and imports a declaration file, whose path is absolute or relative to MODULES.

    All tests share one cache, so a file that several of them use is compiled once. Keywords go to `cwrap.load`.
    """

    @pytest.fixture(scope="module")
    def built():
        return cwrap.load(MODULES / path, **keywords)

    return built


def write(folder, files):
    """Writes a dict of file names and contents into the folder, and returns the path of the first. Text is dedented."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
    return folder / next(iter(files))


def run(*command, cwd=None, env=None, check=True):
    """Runs a program and captures its output. Unless `check` is false, a failure fails the test with that output."""
    environment = {**os.environ, **(env or {})}
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=600
    )
    assert not check or result.returncode == 0, f"exit {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result


def command(*arguments, **keywords):
    """Runs the `cwrap` command in a new process."""
    return run(sys.executable, "-m", "cwrap", *arguments, **keywords)


def python(code, **keywords):
    """Runs code in a new Python process, and returns what it printed."""
    return run(sys.executable, "-c", textwrap.dedent(code), **keywords).stdout.strip()


def faults(folder, text, name="m.yaml", **keywords):
    """Generates code for the declaration `text`, which must fail and write nothing. Returns the error's message."""
    with pytest.raises(cwrap.Error) as caught:
        cwrap.generate(write(folder, {name: text}), folder / "out", **keywords)
    assert not (folder / "out").exists()
    return str(caught.value)


def generated(folder, text, name="m.yaml", **keywords):
    """Returns the C++ that cwrap generates for the declaration `text`."""
    return cwrap.generate(write(folder, {name: text}), folder / "out", **keywords)[0].read_text()


def unpacked_wheel(project, folder):
    """Builds a wheel from a copy of the project, with the installed build tools. Returns the folder of its files."""
    source, path = (
        shutil.copytree(project, folder / "source"),
        f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    )
    run(
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--skip-dependency-check",
        source,
        env={"PATH": path},
    )
    shutil.unpack_archive(next(source.glob("dist/*.whl")), folder / "installed", "zip")
    return folder / "installed"


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _settle():
    """Frees what Python would free later anyway, so that it does not count as a leak."""
    gc.collect()
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()  # the caches hold attribute names


def assert_no_leak(action, *watched, times=500 if SANITIZED else 10_000):
    """Runs `action` many times: no reference count may move, and no Python or C memory may pile up."""
    for _ in range(200):
        action()
    _settle()
    counts, blocks, resident = [sys.getrefcount(value) for value in watched], sys.getallocatedblocks(), resident_bytes()
    for _ in range(times):
        action()
    _settle()
    assert [sys.getrefcount(value) for value in watched] == counts
    assert sys.getallocatedblocks() - blocks < 200
    assert SANITIZED or resident_bytes() - resident < 2**20  # a sanitizer holds on to freed memory


def failing(function, error, *arguments, **keywords):
    """Returns a function that calls `function` and expects `error`. It is cheaper than pytest.raises in a leak test."""

    def action():
        try:
            function(*arguments, **keywords)
        except error:
            return
        raise AssertionError(f"{error} was not raised")

    return action


def example_fixture(path, package):
    """Like module_fixture, for an example that needs a system package, and must build without a warning."""

    @pytest.fixture(scope="module")
    def built():
        try:
            with warnings.catch_warnings(action="error"):
                return cwrap.load(path)
        except cwrap.Error as error:
            if "development package" not in str(error):
                raise
            pytest.skip(f"needs the Debian package {package}")

    return built
