"""What `cwrap import` asks and suggests, what it refuses to overwrite, and how its work grows."""

import cProfile
import pstats
import shutil
from pathlib import Path

import pytest

import cwrap
from drafts import import_header, paste_all, ready

pytest.importorskip("clang.cindex", reason="needs the extra cwrap-codegen[import]")


@pytest.fixture
def imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return import_header


NUMERICAL = """
    #include <stddef.h>
    typedef struct opt_s* opt;
    typedef struct info info;
    typedef int (*residual)(void* p, int n, const double* x, double* fvec);
    typedef long (*source)(void*, float**);
    typedef void* (*allocator)(void* data, size_t size);
    typedef void (*on_info)(info* found, void* data);
    opt opt_create(int n);
    void opt_destroy(opt o);
    opt opt_copy(const opt);
    void opt_set_counter(opt o, size_t* size_written, char* buffer, size_t size);
    info* info_create(void);
    int solve(int n, double* x, double* wa, int lwa);
    int fit(int m, int n, double* fjac, int ldfjac, double* rwork, int lrw);
    int root(residual fcn, void* p, int n, double* x);
    int pull(source f, void* cb_data);
    int use(allocator f, void* data);
    int watch(on_info f, void* data);
    void sort(void* base, size_t n, size_t size, int (*cmp)(const void*, const void*, void*), void* arg);
    void look(size_t table[], const double* x, int n);
    void rotate(double in[3], double out[3]);
    void cross(double a[3], double b[3], double c[3]);
    void normalize(double v[3]);
    int cell(double lattice[3][3], double position[][3], int types[], int num_atom, double symprec);
    double norm(const double* a, int n);
    void product(const double* a, int m, int n);
"""


def test_every_whole_suggestion_works_and_ends_its_question(imported):
    paste_all(NUMERICAL)
    functions = ready()
    arguments = {name: function.get("arguments") for name, function in functions.items()}
    assert arguments["solve"] == ["int n", "double x[n]", "double wa[lwa]", "int lwa"]
    assert arguments["root"] == ["residual fcn", "CONSTANT userdata_fcn", "int n", "double x[n]"]
    assert arguments["look"][0] == "size_t table[n]"
    assert arguments["rotate"] == ["const double in[3]", {"arg": "double out[3]", "output": "true"}]
    assert arguments["cell"][1:3] == ["double position[num_atom][3]", "int types[num_atom]"]
    assert functions["opt_copy"]["return"] == "struct opt_s*"
    assert "normalize" in functions and "norm" in functions
    assert not {"fit", "pull", "use", "watch", "sort", "cross", "product"} & functions.keys()


def test_arrays_without_const_are_one_question(imported):
    said = imported(NUMERICAL)
    assert said.count("none of them `const`") == 1 and not {"rotate", "cross"} & ready().keys()
    assert "argument: arg, arg: CONSTANT userdata_cmp" in said and 'argument: base, shape: "[?]"' in said
    imported(NUMERICAL, "rules: [{argument: [out, c], output: false}]")
    assert ready()["rotate"]["arguments"] == ["double in[3]", "double out[3]"]


def test_work_lengths_and_leading_dimensions_must_be_accounted_for(imported):
    header = NUMERICAL + "    void solve_(const int* n, double* a, const int* lda, double* work, int* lwork);"
    rules = "rules:\n- {type: double*, shape: '[n]'}\n- {function: solve_, type: [int*, const int*], shape: one}\n"
    said = imported(header, rules)
    assert not {"solve", "fit", "solve_"} & ready().keys()
    for number in ("int lwa", "int ldfjac", "int lrw", "const int* lda", "int* lwork"):
        assert f"QUESTION: Is `{number}`" in said
    assert "view_fjac.ld" not in said  # which a vector does not have
    imported(header, rules + "- {argument: [lda, lwork], value: n}")
    assert ready()["solve_"]["arguments"][2] == {"arg": "int lda", "pass": "&arg_lda", "value": "n"}


def test_rules_answer_what_cwrap_has_no_default_for(imported, tmp_path):
    header = """
        #include <stdlib.h>
        typedef struct { int live; } tree;
        static int live;
        static inline tree* tree_new(void) { live++; return (tree*)malloc(sizeof(tree)); }
        static inline void tree_free(tree* t) { live--; free(t); }
        static inline tree* tree_copy(tree* t) { (void)t; return tree_new(); }
        static inline tree* tree_clone(const tree* t) { (void)t; return tree_new(); }
        static inline int trees(void) { return live; }
        static inline int is_given(const double* x) { return x != 0; }
        static inline void byte(unsigned char* b) { *b = 200; }
    """
    rules = """
        types: {tree*: {handle: Tree, free: tree_free, raises: []}}
        rules:
          - {function: tree_clone, argument: t, keep_alive: false}
          - {argument: b, shape: one, output: true}
          - {argument: x, shape: "[m]", convert: true%s}
    """
    assert '- {type: const double*, argument: x, any_length: "?"}' in imported(header, rules % "")
    imported(header, rules % ", any_length: true")
    m = cwrap.load(tmp_path / "lib.yaml")
    assert (m.is_given([1.0]), m.byte()) == (1, 200)
    clone = m.tree_clone(m.tree_new())
    assert m.trees() == 1
    copy = m.tree_copy(clone)
    del clone
    assert m.trees() == 2
    del copy
    assert m.trees() == 0


def test_comments_clashes_and_attributes(imported):
    header = """
        enum __attribute__((flag_enum)) E { A = 1, B = 2 };
        enum __attribute__((flag_enum)) { LOOSE = 4 };
        /* Arithmetic functions */
        /* Adds one to x, */
        /*   as do the */
        /* other functions */
        int lib_next(enum E x);

        /* ===== Others ===== */
        /* Doubles it. */
        int next(int x);
    """
    said = imported(header, "strip: [lib_]")
    docs = [function["doc"] for function in ready().values()]
    assert docs == ["Adds one to x,\n  as do the\nother functions\n", "Doubles it."]
    assert "note: 1 name would clash, so Python has lib_next for next\n" in said
    assert "- int LOOSE\n" in Path("lib.yaml").read_text()


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs GCC")
def test_bool_where_the_compiler_has_it_as_a_keyword(imported, monkeypatch):
    monkeypatch.setenv("CC", "gcc -include stdbool.h")  # what a default of C23 amounts to, on any GCC
    imported("bool is_odd(int x, bool really);")
    assert (ready()["is_odd"]["return"], ready()["is_odd"]["arguments"]) == ("bool", ["int x", "bool really"])


def test_an_edited_draft_is_never_replaced(imported):
    header, draft = "int twice(int x);", Path("lib.yaml")
    imported(header)
    first = draft.read_text()
    without_checksum = first[: first.rindex("\n#")]
    for edited in (first.replace("int x", "int y"), first + "doc: mine\n", first + "# A note.\n", without_checksum):
        draft.write_text(edited)
        assert "may have been edited" in imported(header, "strip: [tw]", status=1)
        assert draft.read_text() == edited
    draft.write_bytes(first.replace("\n", "\r\n").encode())
    imported(header, "strip: [tw]")
    assert ready()["twice"]["python_name"] == "ice"


GROWING = {
    "rules": ("double f#(const double* x, int n);", "rules:", '- {function: f#, argument: x, shape: "[n]"}'),
    "globs": (
        "double f#_(const double* x, int n);",
        "rules:",
        '- {function: "f#_*", type: const double*, shape: "[n]"}',
    ),
    "skips": ("void f#_(void);", "skip:", '- "f#_*"'),
    "questions": ("double f#(const double* x, int len#); typedef struct h# h#; h#* h#_new(void);", "rules:", ""),
    "handles": (
        "typedef struct h# h#; h#* h#_new(void); void h#_free(h#*);",
        "types:",
        "  h#*: {handle: H#, free: h#_free}",
    ),
}


@pytest.mark.parametrize("kind", GROWING)
def test_the_work_grows_linearly(imported, kind):
    declaration, section, rule = GROWING[kind]

    def calls(count):
        numbers = [f"{count}{number:03}" for number in range(count)]
        header, rules = ("\n".join(text.replace("#", number) for number in numbers) for text in (declaration, rule))
        with cProfile.Profile() as profile:
            imported(header, f"{section}\n{rules}" if rule else "")
        return pstats.Stats(profile).total_calls

    imported("")  # so that no run pays for the first imports
    small, middle, large = calls(10), calls(40), calls(70)
    assert large - middle < 1.1 * (middle - small)
