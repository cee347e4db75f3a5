"""`out.link` adds to a module's build, and `--plugin` runs a plugin that the declaration does not name."""

import json
import math
import re
import zlib

import pytest

import cwrap
from support import command, faults, python, run, write


def linking(files=None, **keys):
    def process_module(self, module, out):
        for name, text in (files or {}).items():
            out.file(name, text)
        out.link(**keys)

    return type("Linker", (cwrap.Plugin,), {"process_module": process_module})()


def test_every_key_reaches_the_build(tmp_path):
    path = write(
        tmp_path,
        {
            "m.yaml": """
                headers: [parts.h]
                functions: [{name: total, return: long}]
            """,
            "include/parts.h": "long total(void); long archived(void); long written(void);",
            "src/total.c": """
                #include <zlib.h>
                #include "parts.h"
                long total(void) { return archived() + written() + DEFINED + (long)adler32(1, (const Bytef*)"a", 1); }
            """,
            "lib/archived.c": "long archived(void) { return 1; }",
        },
    )
    run("cc", "-fPIC", "-c", "archived.c", cwd=tmp_path / "lib")
    run("ar", "rcs", "libarchived.a", "archived.o", cwd=tmp_path / "lib")
    plugin = linking(
        {"written.c": "long written(void) { return 20; }\n"},
        sources=["src/total.c", "written.c"],
        include_dirs=[tmp_path / "include"],
        library_dirs=["lib"],
        libraries=["archived", "z"],
        defines=["DEFINED=300"],
    )
    assert cwrap.load(path, plugins=[plugin]).total() == 321 + zlib.adler32(b"a")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"define": ["A"]}, r"(?s)m.yaml:1:1: error: the plugin Linker.*unknown key 'define'.*did you mean 'defines'"),
        ({"libraries": [["z"]]}, r"m.yaml:1:1: error: in the plugin Linker.*'libraries'"),
    ],
)  # fmt: skip
def test_a_wrong_link_is_an_error(tmp_path, keys, message):
    assert re.search(message, faults(tmp_path, "functions: []", plugins=[linking(**keys)]))


def including(header, files=None):
    def process_module(self, module, out):
        for name, text in (files or {}).items():
            out.file(name, text)
        out.include(header)

    return type("Includer", (cwrap.Plugin,), {"process_module": process_module})()


def test_an_included_c_header_keeps_its_meaning(tmp_path):
    files = {
        "m.yaml": """
            sources: [c.c]
            functions: [{name: grow, return: double, arguments: [float x]}, {name: one, return: int}]
        """,
        "c.h": "#include <math.h>\nstatic inline double grow(float x) { return exp(x); }\nint one(void);",
        "c.c": "int one(void) { return 1; }",
    }
    m = cwrap.load(write(tmp_path, files), plugins=[including("c.h")])
    assert (m.grow(100), m.one()) == (math.exp(100), 1)


def test_a_macro_that_calls_math_needs_its_header_declared(tmp_path):
    write(tmp_path, {"c.h": "#include <math.h>\n#define GROW(x) exp(x)\n"})
    text = "functions: [{name: GROW, return: double, arguments: [float x]}]"
    found = faults(tmp_path, text, plugins=[including("c.h")])
    assert re.search(r"(?s)m.yaml:1:\d+: error: the macro GROW of 'c.h' calls exp.*add `headers: \[c.h\]`", found)
    path = write(tmp_path, {"m.yaml": f"headers: [c.h]\n{text}"})
    assert cwrap.load(path, plugins=[including("c.h")]).GROW(100) == math.exp(100)


def test_an_old_copy_of_a_written_header_is_never_compiled(tmp_path):
    def writing(value):
        return [including("g.h", {"g.h": f"inline int f() {{ return {value}; }}\n"})]

    path = write(tmp_path, {"m.yaml": "functions: [{name: f, return: int}]"})
    cwrap.generate(path, tmp_path, plugins=writing(1))
    assert cwrap.load(path, plugins=writing(2)).f() == 2
    write(tmp_path, {"m.yaml": "sources: [s.cpp]\nfunctions: [{name: f, return: int}]", "s.cpp": '#include "g.h"'})
    with pytest.raises(
        cwrap.Error, match=r"(?s)read '.*g\.h' in place of the 'g.h' that the plugin Includer.*delete it"
    ):
        cwrap.load(path, plugins=writing(2))


@pytest.fixture
def project(tmp_path):
    """A declaration in a folder of its own, with a key from a plugin that it does not name."""
    write(
        tmp_path,
        {
            "declarations/m.yaml": """
                functions: [{name: labs, return: long, arguments: [{arg: long x, even: true}]}]
            """,
            "even.py": """
                import cwrap

                class Even(cwrap.Plugin):
                    keys = (cwrap.Key("even", on="argument", type=bool, doc="Must be even."),)

                    def process_option(self, option, wrapper):
                        for argument in option.arguments:
                            if argument.get("even"):
                                wrapper.check(cwrap.Phase.VALIDATE, f"{argument.var} % 2 == 0", "it is odd")

                    def process_module(self, module, out):
                        out.link(include_dirs=["for_even"])
            """,
        },
    )
    return tmp_path


def with_plugin(project, *arguments, plugin="even.py:Even", **keywords):
    return command(*arguments, "--plugin", plugin, cwd=project, **keywords)


def test_check_show_and_schema_take_a_plugin(project):
    assert "unknown argument key 'even'" in command("check", "declarations/m.yaml", cwd=project, check=False).stderr
    assert with_plugin(project, "check", "declarations/m.yaml").stderr == ""
    assert re.search(r"Even.*it is odd", with_plugin(project, "show", "declarations/m.yaml", "labs", "--trace").stdout)
    assert "Must be even." in with_plugin(project, "schema").stdout


def test_generate_reports_the_plugin_and_its_flags(project):
    with_plugin(project, "generate", "declarations/m.yaml", "-o", "out", "--depfile", "m.d", "--build-info", "m.json")
    assert "it is odd" in (project / "out/m.cpp").read_text()
    assert "even.py" in (project / "m.d").read_text()
    assert (
        str(project.resolve() / "declarations/for_even") in json.loads((project / "m.json").read_text())["include_dirs"]
    )


def test_build_takes_a_plugin_and_sees_an_edit_to_it(project):
    call = "import m\ntry:\n  m.labs(-3)\nexcept ValueError as error:\n  print(m.labs(-4), error)"
    with_plugin(project, "build", "declarations/m.yaml", "-o", ".")
    assert python(call, cwd=project) == "4 labs(): it is odd"
    (project / "even.py").write_text((project / "even.py").read_text().replace("it is odd", "it is not even"))
    with_plugin(project, "build", "declarations/m.yaml", "-o", ".")
    assert python(call, cwd=project) == "4 labs(): it is not even"


@pytest.mark.parametrize(
    ("plugin", "cause"), [("odd.py:Even", "odd.py"), ("even.py:Evn", "Even"), ("even.py", "Class")]
)
def test_a_plugin_that_is_not_there_is_named(project, plugin, cause):
    result = with_plugin(project, "check", "declarations/m.yaml", plugin=plugin, check=False)
    assert result.returncode == 1
    assert cause in result.stderr and "Traceback" not in result.stderr
