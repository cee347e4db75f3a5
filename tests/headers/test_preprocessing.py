"""Generation follows `#include` and `#if` without a compiler. The C compiler's preprocessor gives the answers here."""

import re

import pytest

from cwrap.headers.files import HeaderFiles
from cwrap.headers.preprocessor import preprocess
from cwrap.toolchain.environment import compiler_command
from cwrap.workflow.generation import Generation
from support import generated, python, run, write

BRANCHES = {
    "top.h": r"""
        #ifndef TOP_H
        #define TOP_H
        #define VERSION(major, minor) ((major) * 100 + (minor))
        #define PART(name) #name
        /* #include "never.h"
        #if 0 */
        int always_1;
        #if LEVEL >= VERSION(1, 2) && \
            !defined(__cplusplus)
        int always_2;
        #include PART(part.h)
        #elif 1
        int never_1;
        #endif
        #ifndef WIDE
        #define WIDE 0
        #endif
        #if WIDE
        int maybe_1;
        #define FROM_A_BRANCH 1
        #elif 0
        int never_2;
        #else
        int maybe_2;
        #define FROM_A_BRANCH 0
        #endif
        #if FROM_A_BRANCH
        int maybe_3;
        #endif
        #undef LEVEL
        #ifdef LEVEL
        int never_3;
        #endif
        #include "top.h"
        #endif
    """,
    "part.h": "\ufeff#pragma once\r\n  #  if 1 // it's\r\nint always_3;\r\n#endif\r\n",
    "never.h": "int never_4;",
}


def variables(code):
    return set(re.findall(r"int (\w+);", code))


def test_certain_code_is_in_every_build_and_possible_code_in_some(tmp_path):
    write(tmp_path, BRANCHES)
    compiler = [*compiler_command("CC"), "-E", "-x", "c", "-DLEVEL=102", tmp_path / "top.h"]
    narrow, wide = (variables(run(*compiler, *flags).stdout) for flags in ([], ["-DWIDE=1"]))
    files = HeaderFiles([tmp_path], ["LEVEL=102"])
    preprocessed = preprocess(files.find("top.h"), files, "c")
    assert variables(preprocessed.certain_code) == narrow & wide == {"always_1", "always_2", "always_3"}
    assert variables(preprocessed.possible_code) == narrow | wide


@pytest.mark.parametrize("line", ["#if", "#if (", "#if 1 / 0", "#ifdef", "#define\n#if F(", "#define F(\n#if F(1)"])
def test_a_malformed_condition_is_left_to_the_compiler(tmp_path, line):
    write(tmp_path, {"m.h": f"#endif\n#else\n{line}\nint inside;\n#endif\n#include\n#include F(\n"})
    files = HeaderFiles([tmp_path])
    assert len(files.with_includes([files.find("m.h")])) == 1
    assert variables(preprocess(files.find("m.h"), files, "c").possible_code) == {"inside"}


def test_every_branch_counts_for_state_and_for_rebuilds(tmp_path):
    header = """
        #include "config.h"
        #if 0
        #include "unused.h"
        #endif
        #include BACKEND
        #include EXTRA
        // #include "comment.h"
    """
    config = '#ifdef _WIN32\n#define BACKEND "windows.h"\n#else\n#define BACKEND "posix.h"\n#endif\n'
    empty = dict.fromkeys(["unused.h", "posix.h", "extra.h", "comment.h"], "")
    text = "{headers: [m.h], defines: ['EXTRA=\"extra.h\"'], functions: [{name: f}]}"
    files = {"m.yaml": text, "m.h": header, "config.h": config, "windows.h": "static int count;", **empty}
    generation = Generation(write(tmp_path, files))
    assert {path.name for path in generation.inputs} == files.keys() - {"comment.h"}
    assert generation.plan.out.has_static_data


@pytest.mark.parametrize(("defines", "is_for_host"), [("[]", True), ("[ON_GPU=0]", True), ("[ON_GPU]", False)])
def test_defines_decide_whether_a_header_has_device_code(tmp_path, defines, is_for_host):
    write(tmp_path, {"m.h": "#if ON_GPU\n__global__ void fill(float* x) { x[threadIdx.x] = 1; }\n#endif\n"})
    text = f"{{headers: [m.h], defines: {defines}, cuda: {{optional: true}}, functions: [{{name: f}}]}}"
    assert ('#include "m.h"' in generated(tmp_path, text)) == is_for_host


def test_a_cpp_source_that_may_not_include_a_header_leaves_it_c(tmp_path):
    header = "#include <math.h>\nstatic inline double f(float x) { return exp(x); }\n"
    write(tmp_path, {"m.h": header, "other.cpp": '#ifdef SOMETIMES\n#include "m.h"\n#endif\n'})
    assert "#define exp(x)" in generated(tmp_path, "{headers: [m.h], sources: [other.cpp], functions: [{name: f}]}")


def test_an_ordinary_c_header_needs_no_preprocessing(tmp_path):
    header = '#include <math.h>\n#ifdef __cplusplus\nextern "C"\n#endif\ninline double f(float x) { return exp(x); }'
    path = write(tmp_path, {"m.yaml": "{headers: [m.h], functions: [{name: f}]}", "m.h": header})
    script = f"import sys, cwrap; cwrap.generate({str(path)!r}, {str(tmp_path)!r}); print('pcpp' in sys.modules)"
    assert python(script) == "False"
