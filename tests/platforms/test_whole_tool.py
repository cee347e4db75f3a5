"""The README's way from a header to a package, for a platform on which the other tests do not run."""

import ctypes
import sys

import pytest

from support import command, python, run, write

pytestmark = pytest.mark.whole_tool


def test_from_a_header_to_a_package(tmp_path):
    if (
        sys.platform == "win32"
    ):  # under Wine, a child would otherwise start the desktop, which then keeps its pipes open
        ctypes.windll.user32.GetDesktopWindow()
    command("init", "mylib", cwd=tmp_path)
    folder = tmp_path / "mylib"
    files = {
        "csrc/mine.h": "#include <stddef.h>\n/** Adds up x, à la main. */\nlong total(const long* x, size_t n);\nint lost(void);",
        "csrc/mine.c": '#include "mine.h"\nlong total(const long* x, size_t n) { return n ? *x + total(x + 1, n - 1) : 0; }',
        "mine.rules.yaml": 'rules: [{argument: x, shape: "[n]", convert: true}]',
    }
    write(folder, files)
    said = command("import", "csrc/mine.h", "--rules", "mine.rules.yaml", "-o", "mine.yaml", cwd=folder).stderr
    assert "lacks: lost" in said and "1 ready" in said
    write(folder, {"kernels.yaml": (folder / "kernels.yaml").read_text() + "extends: [mine.yaml]\n"})
    assert command("check", "kernels.yaml", cwd=folder).stderr == ""
    assert "wrap_total" in command("show", "kernels.yaml", "total", "--trace", cwd=folder).stdout
    run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=folder)
    script = "import mylib; print(mylib.total([1, 2]), mylib.scale([1]), 'à la main' in mylib.total.__doc__)"
    assert python(script, cwd=folder / "src") == "3 [2.] True"
