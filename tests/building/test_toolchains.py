"""Compilers, loaders and frameworks other than this machine's, as far as their words go."""

import sys
import sysconfig

import pytest

from cwrap.toolchain import environment, platforms, symbols
from support import KERNELS, command, module_fixture, python, write

for_jax, for_torch = (module_fixture(KERNELS, target=name) for name in ("jax", "torch"))


@pytest.mark.parametrize(
    ("built_with", "expected"), [("env gcc -pthread -B /gone", ["env", "gcc"]), ("no-such-ccache gcc", ["gcc"])]
)
def test_a_python_that_was_built_through_a_launcher(monkeypatch, built_with, expected):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setitem(sysconfig.get_config_vars(), "CC", built_with)
    assert environment.compiler_command("CC") == expected


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("Error relocating /m.so: lost: symbol not found", "the symbol 'lost'"),
        ("dlopen(/m.so, 0x0002): symbol not found in flat namespace '_lost'", "the symbol 'lost'"),
        ("dlopen(/m.so, 2): Symbol not found: _lost\n  Referenced from: /m.so", "the symbol 'lost'"),
        ("Error loading shared library libz.so.1: No such file or directory (needed by /m.so)", "needs 'libz.so.1'"),
        ("dlopen(/m.so, 0x0002): Library not loaded: @rpath/libz.dylib\n", "needs '@rpath/libz.dylib'"),
    ],
)
def test_the_loaders_of_musl_and_macos(monkeypatch, tmp_path, said, message):
    monkeypatch.setattr(symbols, "_output_of", lambda command, given="": said if command[0] == sys.executable else "")
    with pytest.raises(symbols.Error, match=message):
        symbols.check(tmp_path / "m.so", "m", ["c++"], ())


def test_macos_follows_python_unless_told_otherwise(monkeypatch):
    for name in ("ARCHFLAGS", "MACOSX_DEPLOYMENT_TARGET"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setitem(sysconfig.get_config_vars(), "CFLAGS", "-O3 -arch arm64 -arch x86_64")
    monkeypatch.setitem(sysconfig.get_config_vars(), "MACOSX_DEPLOYMENT_TARGET", "10.9")
    flags = platforms.MacOS().compile_flags()[2:]
    assert flags == ["-arch", "arm64", "-arch", "x86_64", "-mmacosx-version-min=10.13"]
    assert platforms.for_one_architecture(flags) == ["-arch", "arm64", "-mmacosx-version-min=10.13"]


def test_msvc_is_sent_to_cmake(tmp_path):
    path = write(tmp_path, {"m.yaml": "functions: []"})
    said = command("build", path, "-o", tmp_path, env={"CXX": "cl.exe"}, check=False).stderr
    assert "cannot drive 'cl.exe'" in said and "cwrap_add_module" in said


@pytest.mark.parametrize(("framework", "version"), [("jax", "0.9.2"), ("torch", "2.9.1+cpu")])
def test_a_framework_that_is_too_old_is_an_import_error(request, framework, version):
    script = f"""
        import importlib.util, sys, types
        sys.modules[{framework!r}] = types.SimpleNamespace(__version__={version!r}, __spec__=None)
        spec = importlib.util.spec_from_file_location("kernels_{framework}", {request.getfixturevalue(f"for_{framework}").__file__!r})
        try:
            spec.loader.exec_module(importlib.util.module_from_spec(spec))
        except ImportError as error:
            print(error)
    """
    assert python(script).endswith(f"or later, not {version}")
