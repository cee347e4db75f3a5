"""`cwrap import`."""

import re

import numpy as np
import pytest

import cwrap
from support import command, python, write

pytest.importorskip("clang.cindex", reason="needs the extra cwrap-codegen[import]")

HEADER = r"""
#ifndef TOY_H
#define TOY_H
#include <stddef.h>
#include <stdio.h>
#include <units.h>
#define LIMIT (1u << 31)
#define HALF 0.5
#define LETTER 'a'
#define NAME "toy" "box"
#define TWICE(x) (2 * (x))
#define API extern
#define OPEN {
#define NOW live()
enum { FIRST = 3, None };
typedef enum { RED, _GREEN, mro } color;
enum mode { READ = 1, WRITE = 2, RUN = 4 };
typedef struct { double x; count_t from; } point;
struct size { int width; };
typedef struct node node;
typedef double (*real_fn)(double x, void* data);

/** Adds: "a" # and {b}.
 *
 *     - indented, é
 */
API count_t add(count_t, count_t);
// Two lines
// of comment.
size_t length(const char* lambda);
int size(struct size s); /* note: beside */
point moved(point p, color c);
int from(int in, int in_);
int from_(void);
static inline double first(const double v[3]) { return v[0] * SCALE; }

int live();
double total(const double* x, size_t n);
int counted(const char* text, size_t len);
node* node_new(void);
void node_free(node* n);
double apply(real_fn f, void* data);
int say(const char* format, ...);
long double wide(long double x);
#endif
"""
SOURCE = """
#include <string.h>
#include "toy.h"
count_t add(count_t a, count_t b) { return a + b; }
size_t length(const char* s) { return strlen(s); }
int size(struct size s) { return s.width; }
point moved(point p, color c) { p.x += c; return p; }
int from(int a, int b) { return a - b; }
int from_(void) { return 9; }
double total(const double* x, size_t n) { return n ? *x + total(x + 1, n - 1) : 0; }
double apply(real_fn f, void* data) { return f(2, data); }
"""


def uncommented(text, start):
    """`text` with the template that begins with `start` made live."""
    template = re.search(rf"  # {re.escape(start)}\n(?:  #.*\n)*", text)[0]
    return text.replace(template, re.sub(r"(?m)^  # ?", "  ", template))


def test_a_local_header_builds_and_its_templates_need_only_answers(tmp_path):
    files = {
        "my café/toy.h": HEADER,
        "my café/toy.c": SOURCE,
        "more/units.h": "typedef long count_t;\nint other(void);",
    }
    write(tmp_path, files)
    result = command("import", "my café/toy.h", "-o", "out/2 toys.yaml", "-I", "more", "-D", "SCALE=2", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("", "toy.h: functions: 7 ready, 8 with questions\n")
    path = tmp_path / "out/2 toys.yaml"
    assert command("check", path).stderr == ""

    text = path.read_text()
    for start in ("- name: total", "- name: apply", "real_fn:"):
        text = uncommented(text, start)
    answers = {"x[?]": "x[n]", "userdata: ?": "userdata: data", "void data[?]": "CONSTANT userdata_f"}
    for blank, answer in answers.items():
        text = text.replace(blank, answer)
    path.write_text(text)
    toy = cwrap.load(path)

    assert toy.__name__ == "_2_toys"
    assert (toy.LIMIT, toy.HALF, toy.LETTER, toy.NAME, toy.FIRST, toy.None_) == (2**31, 0.5, 97, "toybox", 3, 4)
    assert toy.add(arg0=2**40, arg1=1) == 2**40 + 1
    assert toy.length(lambda_="four") == 4
    assert toy.size(toy.size_(5)) == 5
    assert toy.moved((1.0, 2), toy.color.GREEN) == toy.point(x=2.0, from_=2)
    assert (toy.from_(3, 1), toy.from__()) == (2, 9)
    assert (toy.first(np.ones(3)), toy.total(np.ones(3)), toy.apply(lambda x: x + 1)) == (2, 3, 3)
    assert 'Adds: "a" # and {b}.\n\n    - indented, é' in toy.add.__doc__
    assert "Two lines\nof comment." in toy.length.__doc__
    assert "note: beside" in toy.size.__doc__
    left_out = {"TWICE", "API", "OPEN", "NOW", "EOF", "other", "live", "counted", "node_new", "say", "wide"}
    assert not left_out & set(dir(toy))


@pytest.mark.parametrize(
    ("header", "package", "expected"),
    [
        ("zlib.h", "zlib1g-dev", "  - name: compressBound\n    doc: |\n      compressBound() returns an upper bound"),
        ("cblas.h", "libopenblas-dev", "  # - name: cblas_daxpy\n"),
        ("zstd.h", "libzstd-dev", "    return: size_t\n    arguments:\n      - size_t srcSize\n"),
    ],
)
def test_system_headers_pass_check(tmp_path, header, package, expected):
    result = command("import", header, cwd=tmp_path, check=False)
    if "was not found" in result.stderr:
        pytest.skip(f"needs the Debian package {package}")
    assert expected in result.stdout, result.stderr
    assert "\n# libraries: [" in result.stdout
    assert command("check", write(tmp_path, {"m.yaml": result.stdout})).stderr == ""


@pytest.mark.parametrize("text", [b"", b"void f(int* x);", b"/* caf\xe9 \x01\r\n\tb: | */\r\nint f(void);\r\n"])
def test_odd_headers_pass_check(tmp_path, text):
    command("import", write(tmp_path, {"class.h": text}), "-o", tmp_path / "class.yaml")
    assert command("check", tmp_path / "class.yaml").stderr == ""


def test_a_comment_that_is_not_utf8_is_kept_and_noted(tmp_path):
    for encoding, doc in (("utf-8", "Café."), ("latin-1", "Caf\ufffd.")):
        header = write(tmp_path, {"m.h": "/** Café. */\nint f(void);\n".encode(encoding)})
        draft = command("import", header).stdout
        assert f'doc: "{doc}"' in draft
        assert ("'m.h' is not UTF-8" in draft) == (encoding != "utf-8")


@pytest.mark.parametrize(
    ("header", "output", "message"),
    [
        ("good.h", "kept.yaml", "already exists"),
        ("good.h", "new.cwrap", "not a .yaml file"),
        ("bad.h", "new.yaml", "bad.h:1:1: unknown type name 'unknown_t'"),
        ("absent.h", "new.yaml", "'absent.h' was not found"),
    ],
)
def test_a_failure_writes_nothing(tmp_path, header, output, message):
    files = {"good.h": "int f(void);", "bad.h": "unknown_t f(void);", "kept.yaml": "mine"}
    write(tmp_path, files)
    result = command("import", header, "-o", output, cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert message in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_without_libclang_one_line_names_the_extra():
    code = """
        import sys
        from cwrap.cli import main
        sys.modules["clang"], sys.stderr = None, sys.stdout
        assert main(["import", "zlib.h"]) == 1
    """
    [line] = python(code).splitlines()
    assert "cwrap-codegen[import]" in line
