"""The cache drops what was used longest ago, and never what is in use."""

import subprocess
import sys

import pytest

from cwrap.toolchain import eviction
from cwrap.toolchain.cache import cache_folder
from support import command, python, write


def declaration(number):
    return f"functions: [{{name: f, cname: abs, return: int, arguments: [CONSTANT {number}]}}]"


def test_builds_and_loads(tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    write(tmp_path, {**{f"{name}.yaml": declaration(i) for i, name in enumerate("abc")}, "cache/mine/notes": "kept"})
    monkeypatch.setenv("CWRAP_CACHE_DIR", str(cache))
    monkeypatch.chdir(tmp_path)

    def entries():
        return sorted(stamp.parent.name[0] for stamp in cache.glob("*/used"))

    script = "import cwrap, os, sys; cwrap.load('a.yaml'); os.fork() and sys.exit(); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as user:
        user.stdout.readline(), user.wait()  # the child goes on
        command("build", "b.yaml", "-o", "out")
        assert python("import cwrap; print(cwrap.load('c.yaml').f())", env={"CWRAP_CACHE_SIZE": "1K"}) == "2"
        assert entries() == ["a", "c"]
        user.communicate(b"\n")

    python("import cwrap; cwrap.load('a.yaml')")  # which is now the later one
    size = int(next(cache.glob("a-*/used")).read_text())
    python("import cwrap; cwrap.load('b.yaml')", env={"CWRAP_CACHE_SIZE": str(int(2.5 * size))})
    assert entries() == ["a", "b"] and (cache / "mine/notes").read_text() == "kept"


def test_an_entry_that_is_being_built_stays(tmp_path):
    busy, idle, newest = (write(tmp_path, {f"{name}-{'0' * 24}/used": "100"}).parent for name in "abc")
    foreign = write(tmp_path, {f"photos-{'0' * 24}/used.txt": "mine"})
    with eviction.lock_of(busy):
        eviction.keep_under(0, newest)
    assert [(folder / "used").exists() for folder in (busy, idle, newest)] == [True, False, True] and foreign.exists()


@pytest.mark.parametrize(("text", "size"), [("", 2 << 30), ("1.5 GiB", 3 << 29), ("500m", 500 << 20), ("lots", None)])
def test_the_size(monkeypatch, tmp_path, text, size):
    monkeypatch.setenv("CWRAP_CACHE_SIZE", text)
    if size:
        assert eviction.size_limit() == size
    else:
        said = command("build", write(tmp_path, {"m.yaml": declaration(0)}), "-o", tmp_path, check=False).stderr
        assert "CWRAP_CACHE_SIZE is 'lots'" in said


@pytest.mark.skipif(sys.platform != "linux", reason="each system has its own place for caches")
def test_the_default_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("CWRAP_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert cache_folder() == tmp_path / ".cache" / "cwrap"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "elsewhere"))
    assert cache_folder() == tmp_path / "elsewhere" / "cwrap"
