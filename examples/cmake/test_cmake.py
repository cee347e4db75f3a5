import shutil
import sys
from pathlib import Path

import pytest

from support import python, run


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs the Debian package cmake")
def test_the_depfile_makes_an_included_declaration_count(tmp_path):
    source, build = shutil.copytree(Path(__file__).parent, tmp_path / "the source"), tmp_path / "the build"
    run("cmake", "-S", source, "-B", build, f"-DPython_EXECUTABLE={sys.executable}")
    run("cmake", "--build", build)
    assert python("import greeting; print(greeting.length('four'))", cwd=build) == "4"
    assert "Generating" not in run("cmake", "--build", build).stdout
    (source / "functions.yaml").write_text((source / "functions.yaml").read_text().replace("length", "size"))
    run("cmake", "--build", build)
    assert python("import greeting; print(greeting.size('four'))", cwd=build) == "4"
