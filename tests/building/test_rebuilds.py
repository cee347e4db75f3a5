"""What is rebuilt and when, what a failed build says, and what it leaves."""

import os
import pty
import re
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

import cwrap
from cwrap.cli import main
from cwrap.targets import cpython
from support import command, python, run, write

PROJECT = {
    "m.yaml": "extends: [base.yaml]\nplugins: [plugin.py:Add]\nheaders: [k.h]\nsources: [k.c]",
    "base.yaml": "functions: [{name: f, return: int, arguments: [CONSTANT 1]}]",
    "plugin.py": """
        import cwrap
        class Add(cwrap.Plugin):
            def process_option(self, option, wrapper):
                wrapper.add(cwrap.Phase.AFTER_CALL, "result += 10;")
    """,
    "k.h": "int f(int x);",
    "k.c": '#include "k.h"\n#include "deep/only_c.h"\n#ifndef FLAG\n#define FLAG 0\n#endif\nint f(int x) { return x + DEEP + FLAG; }\n',
    "deep/only_c.h": "#define DEEP 100\n",
}
ONE_FUNCTION = "functions: [{name: f, cname: int, return: int, arguments: [CONSTANT 1]}]"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "with spaces, été #1"


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """Logs the compilers; gives the names of the files compiled since it was last asked."""
    log = tmp_path / "log"
    log.touch()
    for variable, default in (("CC", "cc"), ("CXX", "c++")):
        script = write(
            tmp_path, {variable: f'#!/bin/sh\necho "$@" >> "{log}"\nexec {os.environ.get(variable, default)} "$@"\n'}
        )
        script.chmod(stat.S_IRWXU)
        monkeypatch.setenv(variable, str(script))

    def take():
        text = log.read_text()
        log.write_text("")
        return sorted(re.findall(r"([\w.]+) -o .* -MD", text))

    return take


def edit(path, old, new):
    """Keeps the size and the time, as a careless tool might."""
    status = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_rebuilds_follow_content(folder, compiled, monkeypatch):
    path = write(folder, PROJECT)
    first = cwrap.load(path)
    assert (first.f(), compiled()) == (111, ["k.c", "m.cpp"])
    write(folder, PROJECT)
    assert (cwrap.load(path), compiled()) == (first, [])
    for name, old, new, expected, files in (
        ("base.yaml", "CONSTANT 1", "CONSTANT 2", 112, ["m.cpp"]),
        ("plugin.py", "10", "20", 122, ["m.cpp"]),
        ("deep/only_c.h", "100", "300", 322, ["k.c"]),
    ):
        edit(folder / name, old, new)
        assert (cwrap.load(path).f(), compiled()) == (expected, files)
    monkeypatch.setenv("CFLAGS", "-DFLAG=4000 -std=c99")
    assert (cwrap.load(path).f(), first.f()) == (4322, 111)


def test_an_unchanged_load_imports_no_generator(folder):
    path = write(folder, {"m.yaml": "headers: [k.h]\n" + ONE_FUNCTION.replace("1", "ONE"), "k.h": "#define ONE 1"})
    script = f"""
        import sys, cwrap
        print(cwrap.load({str(path)!r}).f(), sorted({{"yaml", "jinja2", "setuptools"}} & set(sys.modules)))
    """
    assert [python(script), python(script)] == ["1 ['jinja2', 'yaml']", "1 []"]
    edit(folder / "k.h", "1", "2")
    assert python(script).startswith("2")


def test_load_hides_no_other_module(folder):
    assert cwrap.load(write(folder, {"os.yaml": ONE_FUNCTION})).f() == 1
    assert sys.modules["os"] is os


def test_concurrent_and_killed_builds(folder, compiled, tmp_path):
    arguments = [sys.executable, "-c", f"import cwrap; print(cwrap.load({str(write(folder, PROJECT))!r}).f())"]
    victim = subprocess.Popen(arguments)
    while not (tmp_path / "log").read_text() and victim.poll() is None:
        time.sleep(0.01)
    victim.send_signal(signal.SIGKILL)  # its compilers run on
    victim.wait()
    compiled()
    racers = [subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert [racer.communicate()[0] for racer in racers] == ["111\n"] * 4
    assert compiled().count("m.cpp") == 1


@pytest.mark.parametrize(
    ("extra", "environment", "message"),
    [
        ("headers: [no_such.h]", {}, r"the header 'no_such.h' was not found \(included at m.yaml:2\)"),
        ("libraries: [no_such]", {}, "m.yaml:2:13: error: the library 'no_such' was not found"),
        ("pkg_config: [no_such]", {}, "m.yaml:2:14: error: pkg-config"),
        ('code: extern "C" int no_such(); int used = no_such();', {}, "the symbol 'no_such', which nothing defines"),
        ("", {"CXX": "no-such++"}, "the C.. compiler 'no-such..' was not found"),
        ("init: |\n  int fine = 0;\n  fine = no_such;", {}, "m.yaml:4:.*no_such"),
        ("defaults:\n  after_call: |\n    result++;\n\n    result = no_such;", {}, "m.yaml:6:.*no_such"),
    ],
)
def test_a_failed_build_says_why_and_leaves_the_last_module(folder, extra, environment, message):
    write(folder, {"m.yaml": f"{ONE_FUNCTION}\n{extra}", "out/m.so": "the last good one"})
    result = command("build", "m.yaml", "-o", "out", cwd=folder, env=environment, check=False)
    assert result.returncode == 1
    assert re.search(message, result.stderr), result.stderr
    assert "Traceback" not in result.stderr
    assert [(file.name, file.read_text()) for file in (folder / "out").iterdir()] == [("m.so", "the last good one")]


def test_progress_shows_on_a_terminal(folder):
    reading, writing = pty.openpty()
    subprocess.run(
        [sys.executable, "-m", "cwrap", "build", write(folder, PROJECT), "-o", folder], stderr=writing, check=True
    )
    assert re.search(r"\[\d/3\] compiling k.c.*\[3/3\] linking m", os.read(reading, 65536).decode())


def test_a_depfile_drives_make(folder):
    folder = folder.with_name("plain folder")
    write(folder, PROJECT)
    command("generate", "m.yaml", "-o", "out", "--depfile", "m.d", cwd=folder)
    prerequisites = (folder / "m.d").read_text().splitlines()[0].partition(": ")[2]
    assert sorted(re.findall(r"plain\\ folder/(\S+)", prerequisites)) == ["base.yaml", "k.h", "m.yaml", "plugin.py"]
    assert run("make", "-n", "-f", "m.d", cwd=folder).stderr == ""


@pytest.mark.parametrize("name", ["lr=0.1", "a b=c", "12:30", "50%", "a;b", "a|b", "run[1] (#2)", "$x"])
def test_make_regenerates_in_a_folder_of_any_name(tmp_path, monkeypatch, name):
    path = write(tmp_path / name, {"m.yaml": "extends: [base.yaml]", "base.yaml": "functions: []"})
    monkeypatch.chdir(path.parent)
    assert main(["generate", "m.yaml", "-o", "out", "--depfile", "m.d"]) == 0
    Path("Makefile").write_text("out/m.cpp:\n\t@echo stale\ninclude m.d\n")
    assert "stale" not in run("make").stdout
    os.utime("base.yaml", (time.time() + 5,) * 2)
    assert "stale" in run("make").stdout
    os.remove("base.yaml")
    assert "stale" in run("make").stdout


def test_ninja_reads_that_depfile_too(tmp_path):
    folder = write(tmp_path / "lr=0.1 a", {"m.yaml": "extends: [base.yaml]", "base.yaml": "functions: []"}).parent
    generate = f"{sys.executable} -m cwrap generate m.yaml -o . --depfile m.d"
    write(folder, {"build.ninja": f"rule r\n  command = {generate}\n  depfile = m.d\n  deps = gcc\nbuild m.cpp: r\n"})
    ninja = shutil.which("ninja") or Path(sys.executable).with_name("ninja")
    run(ninja, cwd=folder)
    assert "no work" in run(ninja, "-n", cwd=folder).stdout
    os.utime(folder / "base.yaml", (time.time() + 5,) * 2)
    assert "generate" in run(ninja, "-n", cwd=folder).stdout


def test_a_large_module_is_split_and_rebuilt_in_part(folder, compiled, monkeypatch):
    monkeypatch.setattr(cpython, "WRAPPERS_PER_FILE", 4)
    functions = "".join(
        f"  - {{name: f{i}, cname: int, return: int, arguments: [Side s], after_call: result += {i}00;}}\n"
        for i in range(12)
    )
    text = f"headers: [k.h]\ntypes: {{Side: {{enum: [LEFT, RIGHT]}}}}\nfunctions:\n{functions}".replace(
        "+= 000", "+= 0"
    )
    path = write(folder, {"m.yaml": text, "k.h": "typedef enum { LEFT, RIGHT } Side;"})
    m = cwrap.load(path)
    assert [getattr(m, f"f{i}")(m.Side.RIGHT) for i in range(12)] == list(range(1, 1200, 100))
    assert compiled() == ["m.cpp", "m.part1.cpp", "m.part2.cpp", "m.part3.cpp"]
    before = {file: file.stat().st_ino for file in cwrap.generate(path, folder / "out")}
    path.write_text(text.replace("+= 700", "+= 7"))
    assert (cwrap.load(path).f7("LEFT"), len(compiled())) == (7, 1)
    assert sum(before[file] != file.stat().st_ino for file in cwrap.generate(path, folder / "out")) == 1
    for key in ("split: false", "code: static int state;"):
        path.write_text(f"{text}{key}")
        cwrap.generate(path, folder / "out")
        assert sorted(file.name for file in (folder / "out").iterdir()) == ["m.cpp", "m.pyi"]


def test_a_makefile_with_relative_targets_regenerates(tmp_path):
    rule = f"out/m.cpp: m.yaml\n\t{sys.executable} -m cwrap generate m.yaml -o out --depfile m.d\n-include m.d\n"
    write(tmp_path, PROJECT)
    (tmp_path / "Makefile").write_text(rule)
    run("make", cwd=tmp_path)
    write(tmp_path, {"base.yaml": PROJECT["base.yaml"].replace("CONSTANT 1", "CONSTANT 77")})
    os.utime(tmp_path / "base.yaml", (time.time() + 5,) * 2)
    run("make", cwd=tmp_path)
    assert "f(77)" in (tmp_path / "out/m.cpp").read_text()
    write(tmp_path, {"m.yaml": ONE_FUNCTION})
    (tmp_path / "base.yaml").unlink()
    run("make", cwd=tmp_path)
    assert "f(77)" not in (tmp_path / "out/m.cpp").read_text()


@pytest.mark.parametrize("variable", ["LDFLAGS", "LIBRARY_PATH"])
def test_a_library_that_the_linker_found_is_an_input(tmp_path, monkeypatch, variable):
    def archive(folder, value):
        write(tmp_path / folder, {"f.c": f"int f(void) {{ return {value}; }}"})
        run("cc", "-fPIC", "-c", "f.c", cwd=tmp_path / folder)
        run("ar", "rc", "libfound.a", "f.o", cwd=tmp_path / folder)

    folders = [tmp_path / "first", tmp_path / "second"]
    monkeypatch.setenv(variable, "-L{} -L{}".format(*folders) if variable == "LDFLAGS" else "{}:{}".format(*folders))
    text = 'libraries: [found]\ncode: extern "C" int f();\nfunctions: [{name: f, return: int}]'
    path = write(tmp_path, {"m.yaml": text})
    for value, folder in enumerate(["second", "second", "first"]):
        archive(folder, value)
        assert cwrap.load(path).f() == value


def test_a_header_that_comes_to_hide_another_is_an_input(folder, compiled):
    files = {
        "m.yaml": "include_dirs: [first, second]\nheaders: [k.h]\nsources: [src/k.c]\nfunctions: [{name: f, return: int}]",
        "k.h": "int f(void);",
        "src/k.c": '#include "deep/v.h"\n#if __has_include("more.h")\n#undef V\n#define V 9\n#endif\nint f(void) { return V; }',
    }
    path = write(folder, files)
    for value, name in enumerate(["second/deep/v.h", "first/deep/v.h", "src/deep/v.h"]):
        write(folder, {name: f"#define V {value}"})
        assert cwrap.load(path).f() == value
    write(folder, {"second/more.h": ""})
    assert cwrap.load(path).f() == 9
    compiled()
    write(folder, {"unrelated.h": "", "first/notes.txt": ""})
    assert (cwrap.load(path).f(), compiled()) == (9, [])
    (folder / "second/more.h").unlink()
    assert cwrap.load(path).f() == 2


def test_a_plugins_helper_is_found_beside_it_and_may_be_edited(folder):
    plugin = (
        PROJECT["plugin.py"].replace("import cwrap", "import cwrap, amounts").replace('"result += 10;"', "amounts.CODE")
    )
    files = {**PROJECT, "plugin.py": plugin, "amounts.py": "CODE = 'result += 10;'"}
    path, other = write(folder, files), write(folder / "other", {**files, "amounts.py": "CODE = 'result += 30;'"})
    assert (cwrap.load(path).f(), cwrap.load(other).f()) == (111, 131)
    edit(folder / "amounts.py", "10", "20")
    assert cwrap.load(path).f() == 121
    command("generate", path, "-o", folder / "out", "--depfile", folder / "m.d")
    assert "amounts.py" in (folder / "m.d").read_text()


def test_an_imported_plugin_may_be_edited(folder, monkeypatch):
    path = write(folder, {**PROJECT, "m.yaml": PROJECT["m.yaml"].replace("plugin.py", "edited_plugin")})
    write(folder, {"on_path/edited_plugin.py": PROJECT["plugin.py"]})
    monkeypatch.syspath_prepend(folder / "on_path")
    assert cwrap.load(path).f() == 111
    edit(folder / "on_path/edited_plugin.py", "10", "20")
    assert cwrap.load(path).f() == 121


def test_a_read_only_cache_serves_while_it_is_up_to_date(folder, tmp_path):
    paths = [write(folder, PROJECT), write(folder, {"plain.yaml": ONE_FUNCTION})]
    script = f"import cwrap; print([cwrap.load(path).f() for path in {list(map(str, paths))}])"
    environment = {"CWRAP_CACHE_DIR": str(tmp_path / "cache")}
    python(script, env=environment)
    run("chmod", "-R", "a-w", tmp_path / "cache")
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert run(*unprivileged, sys.executable, "-c", script, env=environment).stdout == "[111, 1]\n"
    for name, old, new in (("plain.yaml", "1", "2"), ("deep/only_c.h", "100", "200")):
        edit(folder / name, old, new)
        said = run(*unprivileged, sys.executable, "-c", script, env=environment, check=False).stderr
        assert "is out of date, and the folder is read-only" in said
    run("chmod", "-R", "u+w", tmp_path / "cache")
