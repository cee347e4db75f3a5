"""Every fault in a declaration is an error at its line."""

import re

import pytest

from support import command, faults, generated, write

IN_FUNCTION = [  # the fault is on the last line
    ("befor_call: x;", "unknown function key 'befor_call'.*did you mean 'before_call'"),
    ("default: 1", "'default' is a key of arguments"),
    ("name: g", "duplicate key 'name'"),
    ("return: dubble", "unknown type 'dubble'.*did you mean 'double'"),
    ("return: unit8_t", "did you mean 'uint8_t'"),
    *(
        (f"return: {name}", "unknown type.*hint: declare it")
        for name in ("float6_e3m2fn", "std::vector<double>", "int128_t", "ulong", "wchar_t")
    ),
    ("dtypes: [float6_e3m2fn]", "unknown dtype.*hint: choose from"),
    ("dtypes: [flaot32]", "did you mean 'float32'"),
    *(
        (f"arguments: [int n, 'const double x[n]', const char* s, {argument}]", message)
        for argument, message in [
            ("'double y[x.size]'", "'x' is an array, and has no `.size`.*`view_x.size`"),
            ("'double y[view_x.shape]'", r"for each axis, where an integer is needed.*`view_x.shape\[0\]`"),
            ("'double y[view_x.sise]'", "a view has no `.sise`.*did you mean 'size'"),
            ("'double y[view_n.size]'", "there is no view_n"),
            ("'double y[x[0] + 1]'", r"'x\[0\]' is a real number"),
            ("'double y[n[0]]'", "has no items"),
            ("'double y[s]'", "'s' of 'y' is not an integer"),
            ("{arg: 'double y[view_y.size]', output: true}", "depends on itself"),
            ("{arg: 'double y[n]', output: true, trim: view_x}", "is a view, where a number is needed"),
            ("{arg: int k, value: x}", "is an array, where a number is needed"),
            ("{arg: int k, value: n // 2}", "`//` starts a comment.*divide with"),
            ("CONSTANT 1 // one", "`//` starts a comment"),
            ("{arg: int k, list: 2}, {arg: int j, value: k}", "'k' is a whole list"),
            ("{arg: int k, default: ''}", "'default' is empty"),
            ("{arg: int k, bounds: [0, view_x.shape]}", "where an integer is needed"),
        ]
    ),
    ("raises: {when: errno // why}", "`//` starts a comment"),
    ("return: 'double[view_x.size]'", "there is no view_x"),
    ("before_call: use($dtype);", "only in `cname`"),
    ("return: real", "needs `dtypes`"),
    ("return: self", "no argument named self"),
    ("return: argument 3", "past the 0 arguments"),
    ("return: double*", "how many values"),
    ("release_gil: ! arg_n", "tag"),
    ("release_gil: !arg_n", "tag"),
    ("may_alias: maybe", "must be true or false"),
    ("python_name: not-a-name", "not a name that Python can use"),
    ("cname: f_$dtype", "needs a list of `dtypes`"),
    ("dtypes: [float32, double]", "unknown dtype 'double'.*float64"),
    ("targets: [cython]", "unknown targets 'cython'.*cpython"),
    ("method_flags: METH_O", "need `only_register"),
    ("options: []", "one or more"),
    ('before_call: CWRAP_RAISE(ValueErorr, "x");', "unknown exception.*ValueError"),
    ("before_call: use($arg0);", r"\$arg0 is past"),
    ("before_call: x = a ? b : c;", "invalid YAML.*quotes"),
    ('before_call: CWRAP_CHECK(x, "item #1");', "cuts the value"),
    ("before_call: {x = 1;}", "must be text, got a mapping.*quotes"),
    ("before_call:", "has no value"),
    ("doc: Fails for item #1", "cuts the value"),
    ("arguments: [double* x]", "bare pointer.*shape"),
    ("arguments: [char* s]", "may write"),
    ("arguments: [const double x[n]]", "invalid YAML.*quote"),
    ("arguments: [CONSTANT f(1, 2)]", "split this value at a comma"),
    ("arguments: [{arg: int x, value: max(1, 2)}]", "split this value at a comma"),
    ("arguments: [{arg: int x, pass: &arg_x}]", "anchor"),
    ("arguments: [{arg: int x, pass: *arg_x}]", "alias"),
    ("arguments: [int]", "both a type and a name"),
    ("arguments: [int x y]", "not a declarator"),
    ("arguments: [int x, long x]", "declared twice"),
    ("arguments: [argument 1]", "names no declared argument"),
    ("arguments: [int from, int from_]", "one name in Python"),
    ("arguments: [{default: 1}]", "needs either `arg`"),
    ("arguments: [{arg: uint8_t x, default: 256}]", "does not fit uint8"),
    ("arguments: [{arg: int x, default: 1.5}]", "not an integer"),
    ("arguments: [{arg: float x, default: 1e40}]", "does not fit float32"),
    ("arguments: [{arg: char c, default: NT}]", "one ASCII character"),
    ("arguments: [{arg: int x, nullable: true}]", "not a pointer"),
    ("arguments: [{arg: int x, output: true}]", "not a pointer"),
    ("arguments: [{arg: int x, value: 1, default: 2}]", "`default` cannot apply"),
    ("arguments: [{arg: bool x, if_true: 1}]", "go together"),
    ("arguments: [{arg: int a, value: arg_b}, {arg: int b, value: arg_a}]", "cycle"),
    ("arguments: [{arg: int x, layout: F}]", "has no shape"),
    ("arguments: ['double x[]']", "dimension is empty"),
    ("arguments: ['double x[n +]']", "unexpected end"),
    ("arguments: ['double x[n][...]']", "must be the first"),
    ("arguments: ['double x[n / 2]']", "nothing gives the dimension 'n'"),
    ("arguments: ['double x[n]', double n]", "not an integer"),
    ("arguments: ['void x[m][n]']", "exactly one dimension"),
    ("arguments: [{arg: 'double x[n]', output: true}]", "nothing gives the dimension 'n'"),
    ("arguments: [{arg: 'double x[...]', output: true}]", "nothing gives the shape"),
    ("arguments: [{arg: 'double x[n]', convert: true}]", "would be lost"),
    ("arguments: [{arg: 'const double x[3]', output: true}]", "is const"),
    ("arguments: [{arg: 'double x[n]', layout: fortran}]", "unknown layout"),
    ("arguments: [{arg: 'double x[n]', trim: n}]", "needs an output"),
    ("arguments: [{arg: 'double x[3]', output: true, trim: result}]", "returns void"),
    ("arguments: [{arg: int axis, wrap_dim: x}]", "for an array x"),
    ("options: [{signature: (a), arguments: [int a, int b]}]", "leaves out the parameter 'b'"),
    ("options: [{signature: '(alpah)', arguments: [int alpha]}]", "lists 'alpah', which is no parameter.*'alpha'"),
    ("options: [{signature: '(n, x)', arguments: [int n, 'int x[n]']}]", "'n'.*comes from an array's shape"),
    ("options: [{signature: '(a, a)', arguments: [int a]}]", "has 'a' twice"),
    ("options: [{signature: '(a=1)', arguments: [int a]}]", "goes on the argument itself"),
    ("options: [{signature: '(a, b)', arguments: [{arg: int a, default: 1}, int b]}]", "'b' has no default"),
    ("options: [{signature: (a), arguments: [{arg: int a, kwarg_only: true}]}]", "after `\\*`"),
    ("options: [{signature: '-> (a)', return: int, arguments: [{arg: int* a, output: true}]}]", "result 'return'"),
    ("signature: -> return", "lists 'return', which is no result"),
    ("signature: (*, /)", "`/` goes before"),
    ("signature: a, b", "not a `signature`"),
    ("arguments: [{arg: double x, bounds: [0, 1]}]", "`bounds` is for integers"),
    ("arguments: [{arg: int x, bounds: [5]}]", "two items"),
    ("arguments: [{arg: int x, bounds: [0, n]}]", "nothing gives the bound 'n'"),
    ("arguments: [{arg: 'int x[2]', output: true, bounds: [0, 1]}]", "checked before the call"),
    ("options: [{device: cuda, arguments: [{arg: 'const int x[2]', bounds: [0, 1]}]}]", "on the host"),
    ("arguments: [{arg: 'int x[2]', align: 48}]", "power of two"),
    ("arguments: [{arg: int x, align: 8}]", "has no shape"),
    ("arguments: [{arg: 'char x[2]', output: true, align: 64}]", "`bytes`.*uint8_t"),
    ("arguments: [{arg: 'int x[2]', copy: if_needed}]", "add `output: true`"),
    ("arguments: [{arg: 'int x[2]', default: zeros}]", "nobody would get the zeros"),
    ("arguments: [{arg: 'int x[n]', default: zeros, copy: true, output: true}]", "nothing gives the dimension 'n'"),
    ("arguments: ['int x[>= n]']", "nothing gives the dimension 'n'"),
    ("options: [{vectorize: true, arguments: [{arg: 'int x[2]', copy: if_needed, output: true}]}]", "always copied"),
    ("options: [{convention: fortran, arguments: [{arg: bool ok, output: true}]}]", "LOGICAL has four bytes"),
    ("arguments: [{arg: int* x, output: true, free: free}]", "`free` is for memory that C allocates"),
    ("arguments: [{arg: 'int x[2]', list: 2, output: true}]", "which is a list"),
    ("arguments: [{arg: int x, list: true}]", "gives the number of items"),
    ("arguments: [{arg: int n, list: 2}, 'int x[n]']", r"whole list.*n\[0\]"),
    ("options: [{launch: {grid: 1, block: 1}, arguments: [{arg: int x, list: 2}]}]", "cannot reach the table"),
]


@pytest.mark.parametrize(("line", "message"), IN_FUNCTION)
def test_a_fault_in_a_function(tmp_path, line, message):
    found = faults(tmp_path, f"functions:\n  - name: f\n    {line}\n")
    assert re.match(r"(?s).*m\.yaml:3:\d+: error: ", found), found
    assert re.search(f"(?s){message}", found), found
    assert line in found
    assert "\n  hint: " in found


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 1, "the file is empty"),
        ("- name: f", 1, "expected a mapping"),
        ("doc: a\nversion: 2\nnew_key: 1", 2, "format version 2 is not supported"),
        ("header: [a.h]", 1, "did you mean 'headers'"),
        ("module: my-module", 1, "not a valid module name"),
        ("functions: {name: f}", 1, "must be a list"),
        ("functions:\n  - cname: f", 2, "has no name"),
        ("functions:\n\t- name: f", 2, "tabs"),
        ("doc: a\n---\ndoc: b", 2, "second YAML document"),
        ("doc: a\x07", 1, "control character"),
        (b"doc: ok\ncode: caf\xe9", 2, "not UTF-8"),
        ("extends: [missing.yaml]", 1, "cannot read"),
        ("extends: [m.yaml]", 1, "cycle"),
        ("sources: [kernel.f90]", 1, "not a C, C.. or CUDA source"),
        ("types:\n  a: b\n  b: a", 3, "in terms of itself"),
        ("types:\n  T: {python_type: int}", 2, "nothing says what"),
        ("code:\n  int x; // one\n  int y;", 2, "folded the next line into a // comment"),
        ("code: >\n  #define X 1\n  int y;", 2, "folded the next line into a directive"),
        ("code:\n  #include <a.h>\n  int y;", 2, "directive as a comment"),
        ("code:\n  #include <a.h>", 2, "directive as a comment"),
        ("defaults: {doc: one, two}", 1, "split this value at a comma"),
        ("doc: " + "[" * 100_000, 1, "nested more than 100 deep"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 10}]\n" for i in range(30)),
            7,
            "aliases expand",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_in_a_module(tmp_path, text, line, message):
    assert re.search(rf"(?s)m\.yaml:{line}:\d+: error: .*{message}", faults(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("int x;\n[[\nname: f\n", 2, "never closed"),
        ("[[\nname: f\n[[\nname: g\n]]\n", 1, "never closed"),
        ("int x;\n]]\n", 2, "closes no block"),
        ("\x20\n//\n!!inc m.cwrap\n", 2, "cycle"),
        ("//\n!!inc missing.cwrap\n", 2, "cannot read"),
        ("//\n[[\n]]\n", 2, "empty"),
        ("//\n[[\n  name: f\n  befor_call: x;\n]]\n", 4, "befor_call"),
        ("[[\nmodule: a\n]]\n[[\nmodule: b\n]]\n", 5, "a second block"),
    ],
)
def test_a_fault_in_blocks(tmp_path, text, line, message):
    assert re.search(rf"(?s)m\.cwrap:{line}:\d+: error: .*{message}", faults(tmp_path, text, "m.cwrap"))


def test_limits_on_files(tmp_path):
    write(tmp_path, {f"{i}.cwrap": f"!!inc {i + 1}.cwrap\n" for i in range(100)})
    assert "more than 64 deep" in faults(tmp_path, "!!inc 0.cwrap\n", "m.cwrap")
    write(tmp_path, {f"{i}.cwrap": f"!!inc {i + 1}.cwrap\n" * 11 * (i < 4) for i in range(5)})
    assert "more than 10000 files" in faults(tmp_path, "!!inc 0.cwrap\n", "m.cwrap")
    assert "limit of 64 MiB" in faults(tmp_path, b"#" * (64 * 2**20 + 1))


def test_ordinary_comments_are_no_fault(tmp_path):
    text = """
        functions:
          - name: f   # the name
            # if this were C++ it would be a directive
            before_call: arg_a += 1; # a comment (unbalanced
            arguments:
              - int a #first
    """
    assert "arg_a += 1;\n" in generated(tmp_path, text)


def test_the_command_reports_every_fault_and_keeps_the_output(tmp_path):
    path = write(tmp_path, {"m.yaml": "functions: [{name: f}]"})
    command("generate", path, "-o", tmp_path / "out")
    before = {file: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    path.write_text(
        "functions:\n- {name: f, retrun: int}\n- {name: g, arguments: [flaot x, int* y]}\n- {name: h, doc: [1]}\n"
    )
    result = command("generate", "m.yaml", "-o", "out", cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert re.findall(r"^m\.yaml:(\d+:\d+): error", result.stderr, re.MULTILINE) == ["2:13", "3:25", "3:34", "4:18"]
    assert "Traceback" not in result.stderr
    assert {file: file.read_bytes() for file in (tmp_path / "out").iterdir()} == before


def test_a_function_written_by_hand_cannot_share_its_name(tmp_path):
    said = faults(tmp_path, "functions:\n- {name: f, arguments: [int x]}\n- {name: f, only_register: true}")
    assert re.search(r"m.yaml:3:\d+: error: this 'f' hides the one at .*m.yaml:2", said)
    by_hand = "[[\nname: f\nonly_register: true\n]]\n"
    generated(tmp_path, f"#ifdef FAST\n[[\nname: f\n]]\n#else\n{by_hand}#endif\n", name="m.cwrap")


def test_a_misspelt_placeholder(tmp_path):
    said = faults(tmp_path, "types:\n  T: {via: int, unpack: $agr}\nfunctions: [{name: f, arguments: [T x]}]")
    assert re.search(r"(?s)m.yaml:2:\d+: error: `unpack` has no \$agr.*write \$arg", said)
