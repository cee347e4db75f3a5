"""Builds for macOS with cwrap's own commands. Nothing here can run the result."""

import os
import struct
import subprocess
from pathlib import Path

import pytest
import ziglang

from cwrap.toolchain import platforms
from cwrap.workflow.building import build
from cwrap.workflow.generation import Generation
from support import MODULES

pytestmark = pytest.mark.macos

LIBC = Path(ziglang.__file__).parent / "lib" / "libc"  # Zig carries Apple's headers
EMPTY_LIBRARY = """--- !tapi-tbd
tbd-version: 4
targets: [arm64-macos]
install-name: /usr/lib/libSystem.B.dylib
exports: [{targets: [arm64-macos], symbols: [dyld_stub_binder]}]
...
"""
ARM64, BUNDLE, BUILD_VERSION = 0x0100000C, 8, 0x32


def load_commands(binary):
    position = 32
    for _ in range(struct.unpack_from("<I", binary, 16)[0]):
        kind, size = struct.unpack_from("<II", binary, position)
        yield kind, binary[position + 8 : position + size]
        position += size


@pytest.fixture
def for_macos(monkeypatch, tmp_path):
    (tmp_path / "lib").mkdir()
    for name in ("System", "m"):
        (tmp_path / f"lib/lib{name}.tbd").write_text(EMPTY_LIBRARY)
    (system,) = LIBC.glob("include/any-*[sn]-any/mach")
    llvm = Path(subprocess.check_output(["clang", "-print-resource-dir"], text=True)).parents[2]
    target = f"--target=x86_64-apple-darwin -Wno-nullability-completeness -idirafter {system.parent}"
    monkeypatch.setenv("CC", f"clang {target} -nostdlibinc")
    monkeypatch.setenv("CXX", f"clang++ {target} -nostdlibinc -isystem {llvm}/include/c++/v1")
    monkeypatch.setenv("LDFLAGS", f"-fuse-ld=lld -mlinker-version=700 -nostdlib++ -L{tmp_path}/lib -Qunused-arguments")
    monkeypatch.setenv("CFLAGS", "-O0 -Wall -Wextra -Werror")
    monkeypatch.setattr(platforms, "current", platforms.MacOS())
    monkeypatch.setattr(platforms.current, "python_headers", lambda: [os.environ["CWRAP_TEST_MACOS_HEADERS"]])


def test_a_bundle_for_the_architecture_and_the_release_that_are_asked_for(for_macos, monkeypatch, tmp_path):
    monkeypatch.setenv("ARCHFLAGS", "-arch arm64")
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "12.3")
    binary = build(Generation(MODULES / "building/everywhere.yaml"), tmp_path / "work").binary
    _, processor, _, kind = struct.unpack_from("<4I", binary)
    oldest = struct.unpack_from("<II", dict(load_commands(binary))[BUILD_VERSION])[1]
    assert (processor, kind, oldest) == (ARM64, BUNDLE, 12 << 16 | 3 << 8)
    assert b"_PyInit_everywhere" in binary
