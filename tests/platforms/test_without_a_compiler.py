"""With the extra `compiler`, Python is all that a machine needs."""

import sys

from support import ROOT, run


def test_zig_builds_where_there_is_no_other(tmp_path):
    bare = {"PATH": str(tmp_path), "CC": "", "CXX": "", "CFLAGS": ""}
    built = run(sys.executable, "-m", "cwrap", "build", ROOT / "examples/hello/hello.yaml", "-o", tmp_path, env=bare)
    assert built.stderr.startswith("cwrap: building with Zig. The first build"), built.stderr
    assert len(built.stderr.splitlines()) == 1, built.stderr[:2000]
    before = set(ROOT.iterdir())
    run(sys.executable, "-m", "pytest", "-q", "tests/test_everywhere.py", cwd=ROOT, env={**bare, "CFLAGS": "-O1"})
    assert not {path for path in ROOT.glob("[!.]*") if path.is_file()} - before
