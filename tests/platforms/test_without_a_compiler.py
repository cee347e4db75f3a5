"""With the extra `compiler`, Python is all that a machine needs."""

import sys

import pytest

from support import ROOT, command, python, run, write

pytestmark = pytest.mark.without_compiler


def test_zig_builds_where_there_is_no_other(tmp_path):
    bare = {"PATH": str(tmp_path), "CC": "", "CXX": "", "CFLAGS": ""}
    built = run(sys.executable, "-m", "cwrap", "build", ROOT / "examples/hello/hello.yaml", "-o", tmp_path, env=bare)
    assert built.stderr.startswith("cwrap: building with Zig. The first build"), built.stderr
    assert len(built.stderr.splitlines()) == 1, built.stderr[:2000]
    before = set(ROOT.iterdir())
    run(sys.executable, "-m", "pytest", "-q", "-m", "each_platform or zig", cwd=ROOT, env={**bare, "CFLAGS": "-O1"})
    assert not {path for path in ROOT.glob("[!.]*") if path.is_file()} - before


def test_an_error_reaches_pytorch_though_zig_has_another_cpp_library(tmp_path):
    text = """
        code: static void f(const float*) {}
        functions: [{name: f, before_call: 'CWRAP_CHECK(*arg_x > 0, "not positive");', arguments: ["const float x[1]"]}]
    """
    bare = {"PATH": str(tmp_path), "CC": "", "CXX": "", "CFLAGS": ""}
    command("build", write(tmp_path, {"m.yaml": text}), "--target", "torch", "-o", tmp_path, env=bare)
    script = """
        import torch, m_torch
        try:
            m_torch.f(-torch.ones(1))
        except ValueError as error:
            print(error)
    """
    assert python(script, cwd=tmp_path).endswith("not positive")
