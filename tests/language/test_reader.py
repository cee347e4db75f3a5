"""Both file forms, their encodings, includes, and fuzzing of the parsers."""

import codecs
import contextlib
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cwrap
from cwrap.model.ctype import parse_declarator
from cwrap.model.shapes import parse_dimension
from cwrap.workflow.generation import Generation
from support import KERNELS, MODULES, generated, write

YAML = "doc: é\nfunctions:\n  - name: f\n    before_call: |\n      arg_a++;\n      arg_a++;\n    arguments: [int a]\n"
BLOCKS = "// é\n[[\n  name: f\n  before_call: |\n    arg_a++;\n    arg_a++;\n  arguments: [int a]\n]]\nint after;\n"
SAVED_AS = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "trailing spaces": lambda text: text.replace("[[\n", "[[ \n").replace("]]\n", " ]]\t\n").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize(("name", "text"), [("m.yaml", YAML), ("m.cwrap", BLOCKS)], ids=["yaml", "cwrap"])
def test_however_it_was_saved(tmp_path, name, text, form):
    assert generated(tmp_path / "other", SAVED_AS[form](text), name) == generated(tmp_path / "clean", text, name)


def test_both_forms_give_one_model(tmp_path):
    from_yaml, from_blocks = (
        Generation(write(tmp_path, {name: text})).plan.module for name, text in (("m.yaml", YAML), ("m.cwrap", BLOCKS))
    )
    assert from_yaml.declarations[0].options == from_blocks.declarations[0].options
    option = from_blocks.declarations[0].options[0]
    assert (option.where("name")[1:], option.arguments[0].where()[1:]) == ((3, 9), (7, 15))
    with pytest.raises(AttributeError):
        option.name = "g"
    with pytest.raises(TypeError):
        option.values["name"] = "g"


def test_wrappers_stand_where_their_blocks_stood(tmp_path):
    write(tmp_path, {"sub/a.cwrap": "int second;\n!!inc deep/b.cwrap\n", "sub/deep/b.cwrap": "[[\nname: inner\n]]\n"})
    text = generated(
        tmp_path, "int first;\n[[\nname: outer\n]]\n!!inc sub/a.cwrap\n[[nodiscard]] int last();\n", "m.cwrap"
    )
    marks = ["int first;", "wrap_outer(", "int second;", "wrap_inner(", "[[nodiscard]] int last();", "PyInit_m"]
    assert sorted(marks, key=text.index) == marks


def test_extends_merges_and_keeps_paths_relative(tmp_path):
    files = {
        "m.yaml": "extends: [base/a.yaml, base/b.yaml]\nfunctions: [{name: own, cname: triple, arguments: [number x]}]",
        "base/a.yaml": "extends: common.yaml\nmodule: other\ncode: static int one() { return 1; }\nfunctions: [{name: one}]",
        "base/b.yaml": "extends: common.yaml\ncode: static int two() { return 2; }\nfunctions: [{name: two}]",
        "base/common.yaml": "headers: [k.h]\nsources: [k.c]\ntypes: {number: int}\ndefaults: {return: int}",
        "base/k.h": "typedef int number;\nint triple(number x);\nvoid unused(int* restrict p);\n",
        "base/k.c": '#include "k.h"\nint triple(number x) { return 3 * x; }\n',
    }
    m = cwrap.load(write(tmp_path, files))
    assert (m.__name__, m.own(2), m.one(), m.two()) == ("m", 6, 1, 2)


@pytest.mark.parametrize(
    ("text", "ctype", "name"),
    [
        ("long unsigned int n", "unsigned long", "n"),
        ("unsigned n", "unsigned int", "n"),
        ("const char *s", "const char*", "s"),
        ("char const* const s", "const char*", "s"),
        ("const int n", "int", "n"),
        ("const float * restrict x", "const float*", "x"),
        ("struct  point **out", "struct point**", "out"),
        ("std::vector< int > pad ", "std::vector<int>", "pad"),
        ("const std::map<int,std::pair<int, int>>& m", "const std::map<int, std::pair<int, int>>&", "m"),
        ("double complex z", "double _Complex", "z"),
        ("const double a[m][n]", "const double*", "a"),
    ],
)
def test_declarators(text, ctype, name):
    parsed = parse_declarator(text)
    assert (parsed.ctype.name, parsed.name) == (ctype, name)


def soup(*words):
    return st.lists(st.sampled_from(words) | st.text(max_size=2), max_size=12).map("".join)


DECLARATORS = soup(
    *[
        "const ",
        "int ",
        "unsigned ",
        "struct ",
        "real ",
        "T",
        "*",
        "&",
        "<",
        ">",
        "::",
        ",",
        "x",
        " ",
        "[",
        "]",
        "n",
        "...",
        "void ",
        "CONSTANT ",
        "argument ",
        "0",
    ]
)
DIMENSIONS = soup(
    *[
        "n",
        "m",
        "1",
        "0x",
        "08",
        "+",
        "-",
        "*",
        "/",
        "%",
        "(",
        ")",
        ",",
        "?",
        ":",
        "min",
        "abs",
        "f",
        ".",
        "->",
        "[",
        "]",
        "<<",
        "&&",
        "!",
        "'a'",
        "sizeof",
        "view_x",
        "shape",
    ]
)


def expect_a_module_or_a_located_error(folder, name, text):
    path = folder / name
    path.write_bytes(text.encode(errors="surrogatepass"))
    try:
        with warnings.catch_warnings(action="ignore"):
            assert Generation(path).files
    except cwrap.Error as error:
        assert all(fault.at and fault.at.source.path == path for fault in error.faults), error
        assert " raised " not in str(error)  # no built-in plugin may crash


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@given(
    text=soup(
        "[[\n", "]]\n", "[[", "name: f\n", "module: m\n", "!!inc ", "\n", "  ", "- ", ": ", "&a ", "*a", "{", "#if\n"
    )
)
def test_fuzzed_blocks(folder, text):
    expect_a_module_or_a_located_error(folder, "m.cwrap", text)


@given(text=DECLARATORS)
def test_fuzzed_declarators(folder, text):
    with contextlib.suppress(cwrap.Error):
        ctype = parse_declarator(text).ctype
        assert parse_declarator(ctype.name).ctype.name == ctype.name
    expect_a_module_or_a_located_error(folder, "m.yaml", f"functions: [{{name: f, arguments: [{text!r}]}}]")


@given(text=DIMENSIONS)
def test_fuzzed_dimensions(folder, text):
    with contextlib.suppress(cwrap.Error):
        parse_dimension(text)
    arguments = ["const double x[n]", f"double y[{text}]"]
    expect_a_module_or_a_located_error(folder, "m.yaml", f"functions: [{{name: f, arguments: {arguments!r}}}]")


def test_a_very_deep_dimension_is_refused():
    with pytest.raises(cwrap.Error, match="more than 200 tokens"):
        parse_dimension("(" * 5000 + "n" + ")" * 5000)


@given(data=st.data(), path=st.sampled_from([KERNELS, *sorted(MODULES.rglob("*.yaml"))]))
def test_mutated_real_files(folder, data, path):
    lines = path.read_text().splitlines()
    for _ in range(data.draw(st.integers(1, 3))):
        target, source = (data.draw(st.integers(0, len(lines) - 1)) for _ in range(2))
        words, donor = lines[target].split(" "), lines[source].split(" ")
        words[data.draw(st.integers(-min(4, len(words)), -1))] = data.draw(st.sampled_from(donor))
        lines[target] = " ".join(words)
    expect_a_module_or_a_located_error(folder, "m.yaml", "\n".join(lines))
