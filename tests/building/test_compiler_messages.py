"""A compiler's error is traced to the line that a user can change."""

import os
import re
import shutil

import pytest

import cwrap
from cwrap.cli import main
from support import write

COMPILERS = [("gcc", "g++"), ("clang", "clang++")]
FILES = {
    "m.yaml": """
        headers: [lib.h]
        plugins: [broken.py:Broken]
        functions:
          - name: total
            return: double
            arguments:
              - int n
              - const float x[n]
          - name: fill
            arguments:
              - int n
              - const double y[n]
          - {name: make, return: Token, arguments: [Token t]}
          - name: label
            return: const char*
    """,
    "lib.h": """
        double total(int n, const double* x);
        void fill(int n, double* y);
        const int* label(void);
        typedef int Token;
        Token make(Token t);
    """,
    "broken.py": """
        import cwrap

        class Broken(cwrap.Plugin):
            def get_type(self, ctype, ctx):
                if ctype.name == "Token":
                    return cwrap.Type(
                        unpack="from_python($arg)",
                        pack="to_python($result)",
                    )

            def process_option(self, option, wrapper):
                if option.name == "make":
                    wrapper.add(cwrap.Phase.BEFORE_CALL, "log_the_call();")

            def process_module(self, module, out):
                out.add("preamble", "int counter = start_value;")
                out.file("extra.h", "int other = other_value;")
                out.include("extra.h")
    """,
}


def failure(folder, files):
    with pytest.raises(cwrap.Error) as caught:
        cwrap.load(write(folder, files))
    return caught.value


@pytest.mark.parametrize(("cc", "cxx"), COMPILERS)
def test_a_wrong_pointer_and_a_plugins_code(tmp_path, monkeypatch, cc, cxx):
    if not shutil.which(cxx):
        pytest.skip(f"needs {cxx}")
    monkeypatch.setenv("CC", cc)
    monkeypatch.setenv("CXX", cxx)
    faults = {(fault.at.source.name, fault.at.line): fault for fault in failure(tmp_path, FILES).faults if fault.at}
    assert faults["m.yaml", 8].message == "'x' does not have the type of argument 2 of total"
    assert faults["m.yaml", 8].hint.endswith(f"{os.sep}lib.h:1")
    assert faults["m.yaml", 15].message == "label does not return this type"
    assert "`cast_const: true`" in faults["m.yaml", 12].hint
    for line, name in {
        3: "other_value",
        7: "from_python",
        8: "to_python",
        13: "log_the_call",
        16: "start_value",
    }.items():
        assert re.match(
            f"the C\\+\\+ of the plugin Broken does not compile: .*{name}", faults["broken.py", line].message
        )


@pytest.mark.parametrize(
    ("header", "place"),
    [("double first(double x)\ndouble last(double x);", r"lib\.h:[12]:"), ("double last(double x)", "lib.h")],
    ids=["in the middle", "at the end"],
)
def test_a_missing_semicolon_is_a_few_lines(tmp_path, header, place):
    text = "headers: [lib.h]\nfunctions: [{name: last, return: double, arguments: [double x]}]"
    said = str(failure(tmp_path, {"m.yaml": text, "lib.h": header}))
    assert re.search(place, said) and len(said.splitlines()) <= 12 and "not declared" not in said
    if log := re.search(r"all (\d+) lines are in (.*)", said):
        with open(log[2]) as whole:
            assert len(whole.readlines()) == int(log[1])


def test_show_prints_the_entry_of_a_function_that_is_only_registered(tmp_path, capsys):
    text = "functions: [{name: mine, only_register: true, override_method_flags: METH_O}]"
    assert main(["show", str(write(tmp_path, {"m.yaml": text})), "mine"]) == 0
    assert 'CWRAP_REGISTER("mine", METH_O, "", mine)' in capsys.readouterr().out
