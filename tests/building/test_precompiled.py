"""The runtime is compiled once for each set of flags, and a module behaves the same with or without that."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import cwrap
from cwrap.toolchain.environment import INCLUDE_FOLDER, PACKAGE_FOLDER, compiler_command, is_zig
from support import command, python, run, write

pytestmark = pytest.mark.skipif(is_zig(compiler_command("CXX")), reason="Zig has a cache of its own")

ADD = """
    headers: [k.h]
    sources: [k.c]
    functions: [{{name: f, return: int, arguments: [int x], after_call: result += {amount};}}]
    {more}
"""
KERNEL = {"k.h": "int f(int x);", "k.c": "int f(int x) { return 2 * x; }"}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, in which nothing keeps the runtime from being precompiled."""
    monkeypatch.setenv("CWRAP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CFLAGS", "-O0 -Wall -Wextra -Werror")
    for variable in ("CWRAP_PRECOMPILE", "CWRAP_CACHE_SIZE", "SOURCE_DATE_EPOCH"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path / "cache"


def declare(folder, amount, name="m", more=""):
    write(folder, KERNEL)
    return write(folder, {f"{name}.yaml": ADD.format(amount=amount, more=more)})


def is_precompiled(cache, name="m"):
    return any(cache.glob(f"{name}-*/objects/*.runtime.o"))


def defined_symbols(module, *options):
    listing = run("nm", "--defined-only", "--demangle", *options, module.__file__).stdout
    return {line.split(maxsplit=2)[2] for line in listing.splitlines()}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_second_build_precompiles_the_runtime(tmp_path, cache, monkeypatch, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    monkeypatch.setenv("CXX", compiler)
    alone = cwrap.load(declare(tmp_path, 1))
    needed = {name for name in defined_symbols(alone) if "cwrap::" in name}
    assert (alone.f(10), is_precompiled(cache), list(cache.glob("*/*.gch"))) == (21, False, [])

    edited = cwrap.load(declare(tmp_path, 2))
    assert (edited.f(10), is_precompiled(cache)) == (22, True)
    with pytest.raises(TypeError, match="x must be"):  # the message comes from a slow path
        edited.f("ten")
    assert {name for name in defined_symbols(edited) if "cwrap::" in name} <= needed
    assert not [name for name in defined_symbols(edited, "--dynamic") if "cwrap" in name]

    (header,) = cache.glob("runtime-*/*.gch")
    written = header.stat().st_mtime_ns
    assert cwrap.load(declare(tmp_path / "elsewhere", 3, "other")).f(10) == 23
    assert is_precompiled(cache, "other") and header.stat().st_mtime_ns == written

    # A module outlives the runtime's entry in the cache, and can even be linked again without it.
    shutil.rmtree(header.parent)
    assert cwrap.load(tmp_path / "m.yaml") is edited
    write(tmp_path, {"k.c": "int f(int x) { return 3 * x; }"})
    assert (cwrap.load(tmp_path / "m.yaml").f(10), header.parent.exists()) == (32, False)


def test_macros_headers_errors_and_concurrent_builds(tmp_path, cache):
    defines = "defines: [size=100, STEP_SIZE=7]"  # the runtime has many variables called `size`
    cwrap.load(declare(tmp_path, 0, more=defines))
    paths = [declare(tmp_path, f"size + STEP_SIZE * {number}", f"m{number}", defines) for number in range(3)]
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(python, [f"import cwrap; print(cwrap.load({str(path)!r}).f(1))" for path in paths])
    assert list(answers) == ["102", "109", "116"]
    assert all(is_precompiled(cache, path.stem) for path in paths)

    # The user's folder comes first, even for a header that the precompiled runtime has read already.
    write(tmp_path / "hiding", {"stdarg.h": "#include_next <stdarg.h>\n#define FROM_MINE 40\n"})
    assert cwrap.load(declare(tmp_path / "hiding", "FROM_MINE", "hiding", defines)).f(1) == 42

    wrong = declare(tmp_path, "no_such", "wrong", defines)
    messages = [
        command("build", wrong, "-o", tmp_path, check=False, env={"CWRAP_PRECOMPILE": on}).stderr for on in "10"
    ]
    assert messages[0] == messages[1] and re.search("wrong.yaml:3:.*no_such", messages[0])


def test_a_changed_runtime_is_compiled_again(tmp_path, cache):
    package = shutil.copytree(PACKAGE_FOLDER, tmp_path / "tools" / "cwrap")
    target_header = package / "include/cwrap/cpython.h"
    original = target_header.read_text()

    def build_with(definition):
        target_header.write_text(f"{original}namespace CWRAP_HIDDEN cwrap {{ {definition} }}\n")
        path = declare(tmp_path, "cwrap::amount(0)")
        command("build", path, "--abi3", "-o", tmp_path, cwd=tmp_path, env={"PYTHONPATH": str(package.parent)})
        return python("import m; print(m.f(0))", cwd=tmp_path), is_precompiled(cache)

    assert build_with("CWRAP_COLD int amount(int) { return 1; }") == ("1", False)
    assert build_with("CWRAP_COLD int amount(int) { return 2; }") == ("2", True)
    assert build_with("CWRAP_COLD int amount(int) { return 3; }") == ("3", True)
    # A template with the wrong mark is missing from the precompiled runtime, so the build does without that.
    assert build_with("template <class T> CWRAP_COLD int amount(T) { return 4; }") == ("4", False)


@pytest.mark.parametrize("setting", ["CWRAP_PRECOMPILE=0", "SOURCE_DATE_EPOCH=0", "CXXFLAGS=-include math.h"])
def test_what_turns_it_off(tmp_path, cache, monkeypatch, setting):
    monkeypatch.setenv(*setting.split("="))
    assert cwrap.load(declare(tmp_path, 1)).f(1) == 3
    assert not list(cache.glob("runtime-*"))


def is_in_template(lines, number):
    """Whether a line starts a template, or lies within one. The layout that clang-format gives shows which."""
    limit = None  # only a line with less indentation than this can enclose the one in question
    for position in range(number, 0, -1):
        line, above = lines[position], lines[position - 1].strip()
        indent = len(line) - len(line.lstrip())
        if re.match(r"\s*($|#|//|public:|protected:|private:)", line) or (limit is not None and indent >= limit):
            continue
        if "template <" in line or (above.startswith("template <") and not above.endswith((";", "{", "}"))):
            return True
        limit = indent
    return False


def test_each_template_in_the_runtime_has_the_mark_for_templates():
    """With CWRAP_SHARED or CWRAP_COLD, every module that used the template would be compiled twice."""
    wrong = []
    for header in INCLUDE_FOLDER.rglob("*.h"):
        lines = header.read_text().splitlines()
        for number, line in enumerate(lines):
            mark = re.search(r"CWRAP_(?:SHARED|COLD)(_TEMPLATE)? ", re.sub("(#|//).*", "", line))
            if mark and bool(mark[1]) != is_in_template(lines, number):
                wrong.append(f"{header.name}:{number + 1}")
    assert wrong == []
