import shutil
import sys
import zlib
from pathlib import Path

import pytest

from support import command, python, run, unpacked_wheel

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


def test_a_wheel_through_scikit_build_core(tmp_path):
    installed = unpacked_wheel(HERE, tmp_path)
    printed = python("import greeting; print(greeting.greet(), greeting.checksum())", cwd=installed)
    assert printed == f"hello, there {zlib.crc32(b'hello, there')}"
    assert "def greet" in (installed / "greeting.pyi").read_text()
