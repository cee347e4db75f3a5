"""`cwrap import --rules`, and the questions that lead to rules."""

import re

import numpy as np
import pytest

import cwrap
from support import command, write

pytest.importorskip("clang.cindex", reason="needs the extra cwrap-codegen[import]")

FILES = {
    "lib/vec.h": """
        #include <stddef.h>
        #define VEC_LIMIT 7
        #define VEC_PRIVATE 1
        typedef enum { VEC_A = 1, VEC_B = 2, VEC_C = 4 } vec_mode;
        typedef struct vec_box vec_box;
        typedef struct { double low, high; } vec_span;
        double vec_sum(const double* x, size_t n);
        double vec_last(const double* x, size_t n);
        double vec_pick(const double* x, size_t count, int incx);
        int vec_twice(const double* x, double* y, size_t n);
        void vec_grow(int* value);
        double vec_width(const vec_span* span);
        int vec_letters(char** words, int count);
        int vec_take(const char* data, int size);
        void vec_fill(char* out, size_t* outLen);
        vec_box* vec_box_new(void);
        void vec_box_free(vec_box* box);
        void vec_box_set(vec_box* box, const double* x, size_t n);
        double vec_box_get(const vec_box* box);
        vec_box* vec_box_same(vec_box* box);
        int vec_absent(void);
        int vec_internal(void* anything);
    """,
    "lib/vec.c": """
        #include <stdlib.h>
        #include <string.h>
        #include "vec.h"
        struct vec_box { const double* x; };
        double vec_sum(const double* x, size_t n) { return n ? *x + vec_sum(x + 1, n - 1) : 0; }
        double vec_last(const double* x, size_t n) { return n ? x[n - 1] : 0; }
        double vec_pick(const double* x, size_t count, int incx) { return count ? x[(count - 1) * incx] : 0; }
        int vec_twice(const double* x, double* to, size_t n) { for (size_t i = 0; i < n; i++) to[i] = 2 * x[i]; return !n; }
        void vec_grow(int* value) { *value += 1; }
        double vec_width(const vec_span* span) { return span->high - span->low; }
        int vec_letters(char** words, int count) { return count ? (int)strlen(*words) + vec_letters(words + 1, count - 1) : 0; }
        int vec_take(const char* data, int size) { return size ? data[size - 1] : 0; }
        void vec_fill(char* out, size_t* outLen) { memset(out, 'x', *outLen /= 2); }
        vec_box* vec_box_new(void) { return calloc(1, sizeof(vec_box)); }
        void vec_box_free(vec_box* box) { free(box); }
        void vec_box_set(vec_box* box, const double* x, size_t n) { box->x = n ? x : 0; }
        double vec_box_get(const vec_box* box) { return box->x ? *box->x : 0; }
        vec_box* vec_box_same(vec_box* box) { return box; }
    """,
}
RULES = """
    sources: [{file: ../lib/vec.c, args: [-O1]}]
    strip: [vec_, VEC_]
    skip: ["*_internal", VEC_PRIVATE]
    code: |
      // Kept as it is: # and all.
      static int answer() { return 42; }
    types:
      vec_box*: {handle: Box, free: vec_box_free}
      vec_mode: {flags: true, python_name: Mode}
    functions:
      - {name: answer, return: int}
    rules:
      - {type: const double*, shape: "[n]", convert: true}
      - {argument: x, shape: "[count]", layout: strided}
      - {argument: incx, value: "view_x.stride[0]"}
      - {function: vec_last, argument: x, convert: ~}
      - {argument: y, shape: "[n]", output: true}
      - {function: "*_twice", result: int, raises: {when: result != 0, message: "it is empty,\\nsays {result}"}}
      - {argument: [value, span], shape: one}
      - {type: char**, list: count}
      - {argument: data, shape: "[size]"}
      - {argument: out, shape: "[room]", output: true, trim: outLen}
      - {argument: outLen, output: true, value: room}
      - {function: vec_box_set, argument: x, keep_alive: true}
      - {function: vec_box_same, return: {borrowed: true}}
      - {function: vec_box_get, argument: box, name: self}
      - {function: vec_box_get, python_name: get}
"""


def run_import(folder, rules, *more, header="lib/vec.h", **keywords):
    write(folder, {**FILES, "rules/vec.rules.yaml": rules})
    arguments = ("import", header, "--rules", "rules/vec.rules.yaml", *(more or ("-o", "out/vec.yaml")))
    return command(*arguments, cwd=folder, check=False, **keywords)


def test_the_draft_needs_no_editing(tmp_path):
    assert run_import(tmp_path, RULES).stderr.splitlines() == [
        "vec.h: note: left out 1 function that the library lacks: vec_absent",
        "vec.h: functions: 14 ready, 0 with questions",
    ]
    m, x = cwrap.load(tmp_path / "out/vec.yaml"), np.arange(6.0)
    assert (m.sum([1, 2]), m.last(x), m.pick(x[::2]), m.twice(x[:2]).tolist()) == (3, 5, 4, [0, 2])
    assert (m.grow(4), m.width((1, 3)), m.letters(["a", "bc"]), m.take(b"a\0b"), m.fill(6)) == (5, 2, 3, 98, b"xxx")
    assert (m.LIMIT, (m.Mode.A | m.Mode.C).value, m.answer()) == (7, 5, 42)
    assert not {"PRIVATE", "internal", "absent"} & set(dir(m))
    box = m.box_new()
    m.box_set(box, [8.0])
    assert m.box_same(box).get() == 8
    with pytest.raises(TypeError):
        m.last([1.0])
    with pytest.raises(RuntimeError, match=r"it is empty,\nsays 1\Z"):
        m.twice(x[:0])


def test_the_same_input_gives_the_same_bytes_and_replaces_only_a_draft(tmp_path):
    run_import(tmp_path / "a", "", env={"PYTHONHASHSEED": "1"})
    run_import(tmp_path / "b", RULES)
    run_import(tmp_path / "b", "", "-o", tmp_path / "b/out/vec.yaml", env={"PYTHONHASHSEED": "2"})
    assert (tmp_path / "a/out/vec.yaml").read_bytes() == (tmp_path / "b/out/vec.yaml").read_bytes()
    result = run_import(tmp_path, "strip: [vec_]", "-o", "rules/vec.rules.yaml")
    assert "is no draft" in result.stderr and (tmp_path / "rules/vec.rules.yaml").read_text() == "strip: [vec_]"


def test_each_question_comes_once_and_its_rule_answers_it(tmp_path):
    said = run_import(tmp_path, "").stderr
    questions = re.findall(r"(?s)QUESTION: (.*?)\nCompletes (\d+) of.*?Under\s`(\w+)`:\n(.*?)\n\n", said)
    assert len({text for text, *_ in questions}) == len(questions)
    assert [frees for _, frees, _, _ in questions][:2] == ["3", "2"] and questions[0][0].startswith("Is `vec_box*`")
    assert '{type: double*, argument: y, shape: "[n]", output: true}' in said  # from what its source does
    pasted = {"types": [], "rules": []}
    for _, _, section, lines in questions:
        pasted[section] += [line for line in lines.splitlines() if "?" not in line]
    rules = "".join(f"{section}:\n" + "".join(f"{line}\n" for line in lines) for section, lines in pasted.items())
    said = run_import(tmp_path, rules).stderr
    assert "warning" not in said and said.endswith("13 ready, 1 with questions\n"), said
    assert "`char* out`" in said


@pytest.mark.parametrize(
    ("rules", "function", "question"),
    [
        ('{argument: x, shape: "[count]"}', "vec_pick", "Is `int incx` the stride"),
        ('{argument: x, shape: "[n]"}, {argument: incx, value: 1}', "vec_pick", "in `const double* x`"),
        ('{argument: x, shape: "[m]"}', "vec_sum", "vec_sum has no argument 'm'"),
        ('{argument: x, shape: "[m]"}, {argument: n, value: 3}', "vec_sum", "never told the length 'm'"),
        ("{argument: data, shape: text}", "vec_take", "Is `int size` a length"),
        ('{argument: x, shape: "[n]"}', "vec_box_set", "still use `const double* x`"),
        ("{argument: out, output: true}", "vec_fill", "bytes are in `char* out`"),
    ],
)
def test_half_an_answer_leaves_a_question(tmp_path, rules, function, question):
    said = run_import(tmp_path, f"types: {{vec_box*: {{handle: Box}}}}\nrules: [{rules}]").stderr
    draft = (tmp_path / "out/vec.yaml").read_text()
    assert question in said and f"  # - name: {function}\n" in draft
    assert "  # - name: vec_box_free\n" in draft  # it is not the handle's `free`, so it may leave one dangling


def test_what_matches_nothing_is_a_warning_at_its_line(tmp_path):
    rules = """
        strip: [vex_]
        skip: [vec_sun]
        rules:
          - {function: sum, release_gil: false}
          - {type: float*, output: true}
          - {argument: y, shape: "[count]"}
          - {function: [vec_sum, vec_lost], release_gil: false}
          - {function: vec_absent, release_gil: false}
    """
    result = run_import(tmp_path, rules)
    assert result.returncode == 0
    assert sorted(re.findall(r"vec.rules.yaml:(\d+):\d+: warning", result.stderr)) == list("124567")
    assert "vec_twice has no argument 'count'" in result.stderr and "did you mean 'vec_last'?" in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rules: [{argument: x, outptu: true}]", "did you mean 'output'?"),
        ("rule: []", "did you mean 'rules'?"),
        ("rules: [{function: f, output: true}]", "add `argument` or `type`"),
        ("rules: [{argument: x, shape: [n]}]", "put it in quotes"),
        ("rules: [{argument: x, shape: n}]", 'write "[n]"'),
        ('rules: [{argument: x, shape: "[?]"}]', "still to be answered"),
        ("rules: [{argument: x}]", "sets nothing"),
        ('rules: [{argument: x, shape: "[n]", trim: n}]', "in vec_sum, vec_last: `trim` needs an output"),
        ("types: {vec_box*: {free: vec_box_free}}", "add `handle: Name`"),
        ("libraries: [no_such_library]", "the library 'no_such_library' was not found"),
        ('rules: [{argument: x, arg: "[n]"}]', 'write `shape: "[n]"`'),
        ("rules: [{argument: out, shape: text}]", "a str cannot change"),
        ("sources: [nope.c]", "does not exist"),
        ("libraries: [m]", "has none of the functions"),
    ],
)
def test_a_fault_is_located_and_nothing_is_written(tmp_path, text, message):
    result = run_import(tmp_path, f"# Rules.\n{text}")
    assert result.returncode == 1 and not (tmp_path / "out").exists()
    assert re.match(r"rules/vec.rules.yaml:2:\d+: error", result.stderr) and "hint: " in result.stderr
    assert message in result.stderr
