"""`cwrap generate`, `build`, `check` and `show`."""

import os
import pty
import re
import subprocess
import sys

import pytest

from support import KERNELS, command, python, write

SYSTEM_LIBRARIES = """
    module: pkg.system
    headers: [math.h, zlib.h]
    libraries: [m, z]
    functions:
      - name: hypot
        return: double
        before_call: CWRAP_CHECK(!isnan(arg_x), "x is not a number");
        arguments: [double x, double y]
      - {name: frexp, return: double, arguments: [double x, {arg: int* exponent, output: true}]}
      - name: ldexp
        return: double
        before_call: if (arg_exponent > 100) arg_exponent = 100;
        arguments: [double x, int exponent]
      - name: crc32
        return: unsigned long
        arguments:
          - {arg: unsigned long crc, default: 0}
          - const void data[n]
          - unsigned n
"""
SMALL = "functions:\n  - name: f\n    before_call: |\n      one();\n      two();\n    arguments:\n      - int a\n  - name: g\n"


def test_build_over_libm_and_zlib(tmp_path):
    folder = tmp_path / "a folder, été"
    path = write(folder, {"é é.yaml": SYSTEM_LIBRARIES})
    assert command("build", path, "-o", folder / "out").stderr == ""
    script = """
        import math, sys, zlib
        from pkg import system
        data = bytes(range(256)) * 9
        assert system.hypot(3, 4.5) == math.hypot(3, 4.5) and system.frexp(10) == math.frexp(10)
        assert system.ldexp(3, 4) == math.ldexp(3, 4) and system.ldexp(1, 999) == 2.0**100
        assert system.crc32(data) == zlib.crc32(data) and system.crc32(memoryview(data)[9:], 7) == zlib.crc32(data[9:], 7)
        try:
            system.hypot(math.nan, 1)
        except ValueError as error:
            print(error, sorted({"numpy", "cwrap"} & set(sys.modules)))
    """
    assert python(script, cwd=folder / "out") == "x is not a number []"
    assert (folder / "out/pkg/system.pyi").exists()


def test_generate_is_repeatable_and_leaves_current_files_alone(tmp_path):
    command("generate", KERNELS, "-o", tmp_path, env={"PYTHONHASHSEED": "1"})
    before = {file: file.stat().st_ino for file in tmp_path.iterdir()}
    command("generate", KERNELS.name, "-o", tmp_path, cwd=KERNELS.parent, env={"PYTHONHASHSEED": "2"})
    assert {file: file.stat().st_ino for file in tmp_path.iterdir()} == before


def test_generate_check_prints_a_diff_and_writes_nothing(tmp_path):
    path = write(tmp_path, {"m.yaml": SMALL})
    assert "m.cpp is missing" in command("generate", path, "-o", tmp_path / "out", "--check", check=False).stdout
    command("generate", path, "-o", tmp_path / "out")
    command("generate", path, "-o", tmp_path / "out", "--check")
    path.write_text(SMALL.replace("two", "three"))
    result = command("generate", path, "-o", tmp_path / "out", "--check", check=False)
    assert result.returncode == 1
    assert "-  two();\n+  three();" in result.stdout
    assert "two();" in (tmp_path / "out/m.cpp").read_text()


def test_an_output_never_replaces_an_input(tmp_path):
    write(tmp_path, {"m.yaml": "sources: [m.cpp]", "m.cpp": "// mine"})
    result = command("generate", "m.yaml", "-o", ".", cwd=tmp_path, check=False)
    assert (result.returncode, "would overwrite an input" in result.stderr) == (1, True)
    result = command("generate", "m.yaml", "-o", "m.yaml", cwd=tmp_path, check=False)
    assert (result.returncode, "cannot write" in result.stderr) == (1, True)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "m.yaml": "sources: [m.cpp]",
        "m.cpp": "// mine",
    }


def test_hand_written_files_beside_the_declaration_are_safe(tmp_path):
    files = {"m.yaml": "sources: [k.c]", "k.c": "// mine", "m.cpp": "// mine too"}
    write(tmp_path, files)
    assert "did not write" in command("generate", "m.yaml", "-o", ".", cwd=tmp_path, check=False).stderr
    result = command("generate", "m.yaml", "-o", "out", "--depfile", "k.c", cwd=tmp_path, check=False)
    assert "would overwrite an input" in result.stderr
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == files


def test_two_files_with_one_module_name(tmp_path):
    write(tmp_path, {"a.yaml": "module: m", "b.yaml": "module: m"})
    assert (
        "two modules would both write"
        in command("generate", "a.yaml", "b.yaml", "-o", "out", cwd=tmp_path, check=False).stderr
    )


def test_check_warns_and_passes(tmp_path):
    path = write(tmp_path, {"m.yaml": "functions: [{name: f, arguments: [{arg: int x, pass: false}]}]"})
    assert "warning: neither the call, a shape nor a hook uses the argument 'x'" in command("check", path).stderr
    assert "cannot read" in command("check", tmp_path / "missing.yaml", check=False).stderr


def test_show(tmp_path):
    path = write(tmp_path, {"m.yaml": SMALL})
    command("generate", path, "-o", tmp_path)
    whole, one = command("show", path).stdout, command("show", path, "f").stdout
    assert whole == (tmp_path / "m.cpp").read_text()
    assert one in whole
    assert one.startswith("// f(a: int) -> None")
    assert "wrap_g" not in one
    assert "did you mean 'f'" in command("show", path, "F", check=False).stderr


def test_show_in_an_ascii_locale(tmp_path):
    path = write(tmp_path, {"m.yaml": "code: // é"})
    assert "// \\xe9" in command("show", path, env={"PYTHONIOENCODING": "ascii"}).stdout


def test_trace_names_the_plugin_and_the_line(tmp_path):
    traced = command("show", write(tmp_path, {"m.yaml": SMALL}), "f", "--trace").stdout
    for pattern in (r"Unpack m.yaml:7 +\|   int arg_a", r"Hooks m.yaml:5 +\|   two", r"Call m.yaml:2 +\|   f\(arg_a"):
        assert re.search(pattern, traced), traced


@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_show_highlights_on_a_terminal(tmp_path, environment, coloured):
    reading, writing = pty.openpty()
    arguments = [sys.executable, "-m", "cwrap", "show", write(tmp_path, {"m.yaml": SMALL}), "g"]
    subprocess.run(arguments, stdout=writing, env={**os.environ, "NO_COLOR": "", **environment}, check=True)
    assert (b"\x1b[" in os.read(reading, 65536)) == coloured


def test_help_and_import_stay_light():
    script = """
        import contextlib, io, sys, cwrap, cwrap.cli
        with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
            cwrap.cli.main(["--help"])
        print(sorted({"setuptools", "numpy", "jinja2", "yaml"} & set(sys.modules)))
    """
    assert python(script) == "[]"
