"""Modules and a wheel that CMake builds through `cwrap_add_module`."""

import shutil
import sys
import zlib
from pathlib import Path

import pytest

from support import command, python, run, unpacked_wheel, write

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="needs the Debian package cmake")
HERE = Path(__file__).parent


def test_an_included_declaration_counts(tmp_path):
    source, build = shutil.copytree(HERE, tmp_path / "the source"), tmp_path / "the build"
    package = command("--cmake-dir").stdout.strip()
    run("cmake", "-S", source, "-B", build, f"-DPython_EXECUTABLE={sys.executable}", f"-Dcwrap_DIR={package}")
    run("cmake", "--build", build)
    assert python("import greeting; print(greeting.length('four'))", cwd=build) == "4"
    assert "Building" not in run("cmake", "--build", build).stdout
    (source / "functions.yaml").write_text((source / "functions.yaml").read_text().replace("length", "size"))
    run("cmake", "--build", build)
    assert python("import greeting; print(greeting.size('four'))", cwd=build) == "4"


def test_flags_arrive_as_a_build_of_cwraps_own_would_pass_them(tmp_path):
    declaration = """
        defines: ['TEXT="a;b[\\\\$"', "SQUARE(x)=((x) * (x))", NUMBER=1]
        sources: [shared.c]
        code: extern "C" int shared();
        compile_args: [-std=c++14, -std=c11, -fno-exceptions]
        link_args: [-Xlinker, -z, -Xlinker, now, -ffast-math]
        constants: [const char* TEXT, int NINE = SQUARE(3), int SHARED = shared()]
    """
    other = """
        sources: [shared.c, {file: own flags.c, args: [-DOWN=20]}]
        library_dirs: [lib]
        defines: [NUMBER=2]
        code: extern "C" int shared(), own();
        constants: [int SHARED = shared(), int OWN_NUMBER = own()]
    """
    lists = """
        cmake_minimum_required(VERSION 3.20)
        project(p C CXX)
        find_package(cwrap CONFIG REQUIRED)
        set(CMAKE_INSTALL_RPATH /opt/mine)
        cwrap_add_module(odd DECLARATION odd.yaml ABI3)
        cwrap_add_module(other DECLARATION other.yaml)
        get_target_property(rpath other INSTALL_RPATH)
        file(WRITE rpath.txt "${rpath}")
    """
    sources = {
        "shared.c": "#ifndef OWN\nint shared(void) { return NUMBER; }\n#endif\n",
        "own flags.c": "int own(void) { return OWN + NUMBER; }\n",
    }
    write(tmp_path, {"odd.yaml": declaration, "other.yaml": other, "CMakeLists.txt": lists, **sources})
    package = command("--cmake-dir").stdout.strip()
    run("cmake", "-B", "build", f"-DPython_EXECUTABLE={sys.executable}", f"-Dcwrap_DIR={package}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    printed = python("import odd; print(odd.TEXT, odd.NINE, float('5e-324') * len('x'))", cwd=tmp_path / "build")
    assert printed == "a;b[\\$ 9 5e-324"
    printed = python("import odd, other; print(odd.SHARED, other.SHARED, other.OWN_NUMBER)", cwd=tmp_path / "build")
    assert printed == "1 2 22"
    assert (tmp_path / "rpath.txt").read_text() == f"/opt/mine;{tmp_path / 'lib'}"


def test_hidden_state_is_refused_here_too(tmp_path):
    files = {
        "m.yaml": "sources: [k.c]\nfunctions: [{name: f, cname: int, return: int, arguments: [int x]}]",
        "k.c": "int next(void) { static int issued; return ++issued; }",
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.20)
            project(p C CXX)
            find_package(cwrap CONFIG REQUIRED)
            cwrap_add_module(m DECLARATION m.yaml TARGET torch)
        """,
    }
    write(tmp_path, files)
    package = command("--cmake-dir").stdout.strip()
    run("cmake", "-B", "build", f"-DPython_EXECUTABLE={sys.executable}", f"-Dcwrap_DIR={package}", cwd=tmp_path)
    failed = run("cmake", "--build", "build", cwd=tmp_path, check=False)
    assert failed.returncode and failed.stderr.count("  - ") == 1 and "issued', in k.c" in failed.stderr


def test_a_wheel_through_scikit_build_core(tmp_path):
    installed = unpacked_wheel(HERE, tmp_path)
    printed = python("import greeting; print(greeting.greet(), greeting.checksum())", cwd=installed)
    assert printed == f"hello, there {zlib.crc32(b'hello, there')}"
    assert "def greet" in (installed / "greeting.pyi").read_text()
